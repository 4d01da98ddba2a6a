import { findingKey } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import { describeRef } from '../cluster/facts/meta.js';
import { shortHash } from '../util/hash.js';
import { jsonText } from './json.js';
import type { Position, RenderOptions, Report, ReportedFinding } from './report.js';
import { changedGapLines, detailsOf, gapLines, printable, skippedLines, tallyOf } from './wording.js';

// In a SARIF message, brackets make links and braces make placeholders.
function message(...lines: readonly string[]): { text: string } {
  const text = lines.map(printable).join('\n');
  return { text: text.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function uriOf(file: string): string {
  const path = file.replaceAll('\\', '/').replace(/^\.\//, '');
  const [, drive = '', rest = ''] = /^([A-Za-z]:(?=\/))?(.*)$/s.exec(path) ?? [];
  const encoded = rest
    .replace(/\p{Cs}/gu, '\ufffd')
    .split('/')
    .map(encodeURIComponent)
    .join('/');
  return rest.startsWith('/') ? `file://${drive && `/${drive}`}${encoded}` : encoded;
}

function physicalLocation({ file, line }: Position): object | undefined {
  if (file === undefined) return undefined;
  return { artifactLocation: { uri: uriOf(file) }, region: { startLine: line ?? 1 } };
}

function rule(id: string): object {
  const check = builtInCheck(id);
  if (!check) return { id, shortDescription: { text: `The policy's rule ${id}` } };
  const { summary, cause, fix } = check.doc;
  return {
    id,
    shortDescription: { text: summary },
    fullDescription: { text: cause },
    help: { text: fix },
    properties: { tags: [check.family] },
  };
}

function result(finding: ReportedFinding, ruleIds: readonly string[]): object {
  const { check, fails, action, certainty, object, field, excused, change = '' } = finding;
  return {
    ruleId: check,
    ruleIndex: ruleIds.indexOf(check),
    level: fails ? 'error' : action === 'deny' || action === 'warn' ? 'warning' : 'note',
    message: message(`${describeRef(object)}: ${finding.message}`, ...detailsOf(finding).slice(1)),
    locations: [
      {
        physicalLocation: physicalLocation(finding),
        logicalLocations: [{ fullyQualifiedName: describeRef(object), kind: 'resource' }],
      },
    ],
    partialFingerprints: { 'podflight/v1': shortHash(`${findingKey(finding)} ${change}`) },
    suppressions: excused === undefined ? undefined : [{ kind: 'external', justification: excused }],
    properties: { certainty, doubts: finding.doubts, action, field },
  };
}

function notifications(report: Report, verbose?: boolean): object[] {
  const note = (text: string): object => ({ level: 'note', message: message(text) });
  return [
    ...report.errors.map((error) => ({
      level: 'error',
      message: message(error.reason),
      locations: error.file === undefined ? undefined : [{ physicalLocation: physicalLocation(error) }],
    })),
    ...changedGapLines(report).map((line) => ({
      level: 'warning',
      message: message(`changed, and not checked: ${line}`),
    })),
    ...skippedLines(report, verbose).map((line) => note(`skipped: ${line}`)),
    ...gapLines(report, verbose).map((line) => note(`not checked: ${line}`)),
    note(tallyOf(report)),
  ];
}

export function renderSarif(report: Report, { version, verbose }: RenderOptions): string {
  const ruleIds = [...new Set(report.findings.map(({ check }) => check))].sort();
  const run = {
    tool: { driver: { name: 'podflight', version, rules: ruleIds.map(rule) } },
    invocations: [
      { executionSuccessful: report.errors.length === 0, toolExecutionNotifications: notifications(report, verbose) },
    ],
    results: report.findings.map((finding) => result(finding, ruleIds)),
  };
  return jsonText({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}
