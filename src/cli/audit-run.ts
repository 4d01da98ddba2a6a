import { renderHtml } from '../audit/formats/html.js';
import { renderJson } from '../audit/formats/json.js';
import { renderMarkdown } from '../audit/formats/markdown.js';
import { renderOpenReports } from '../audit/formats/open-reports.js';
import { renderText } from '../audit/formats/text.js';
import type { ObjectName } from '../audit/owners.js';
import { failsRun } from '../audit/report.js';
import type { AuditSettings } from '../run/audit.js';
import { runAudit } from '../run/audit.js';
import { VERSION } from '../util/version.js';
import { startProgress } from './audit-progress.js';
import { EXIT } from './exit.js';
import { print, usesColour } from './output.js';

const RENDERERS = {
  text: renderText,
  json: renderJson,
  openreports: renderOpenReports,
  markdown: renderMarkdown,
  html: renderHtml,
};

export interface AuditFlags extends AuditSettings {
  output: keyof typeof RENDERERS;
  verbose?: boolean;
  progress: boolean;
}

/** Prints the report, and returns the exit status. */
export async function printAudit(objects: readonly ObjectName[], flags: AuditFlags): Promise<number> {
  const progress = startProgress(flags.progress ? process.stderr : undefined);
  const settings = { ...flags, drawsNodes: flags.output === 'html' };
  const report = await runAudit(objects, settings, progress.at).finally(progress.end);
  print(RENDERERS[flags.output](report, { version: VERSION, colour: usesColour(), verbose: flags.verbose }));
  return failsRun(report) ? EXIT.failed : EXIT.passed;
}
