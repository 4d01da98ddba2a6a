import { refKey } from '../cluster/facts/meta.js';
import { jsonText } from '../report/json.js';
import { code, findingSection, fitting, listSection, originLine, ROOM_FOR_FINDINGS } from '../report/markdown.js';
import { describeOrigin } from '../report/origin.js';
import type { PageFinding, Verdict } from '../report/page/page.js';
import { renderPage } from '../report/page/render.js';
import type { RenderOptions } from '../report/report.js';
import { findingLines, painter } from '../report/text.js';
import { gapLines, notesOf } from '../report/wording.js';
import type { ReportedScenario, WhatIfReport } from './report.js';
import { answerOf, describeRemaining, describeVerdict, jsonWhatIfReport } from './report.js';
import type { ScenarioVerdict } from './simulate.js';

const WORST_FIRST: readonly ScenarioVerdict[] = ['unsafe', 'possibly-unsafe', 'unknown', 'safe'];
const COLOURS = { unsafe: 'red', 'possibly-unsafe': 'yellow', unknown: 'yellow', safe: 'green' } as const;
const MOST_SAFE_ROWS = 20;

const worstFirst = ({ scenarios }: WhatIfReport): ReportedScenario[] =>
  scenarios.toSorted((a, b) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict));

/** A row for each scenario. A long run of safe ones is counted. */
function tableLines(report: WhatIfReport, verbose = false): string[] {
  if (report.each === undefined) return [];
  const all = worstFirst(report);
  const safe = all.filter(({ verdict }) => verdict === 'safe');
  const shown = verbose || safe.length <= MOST_SAFE_ROWS ? all : all.slice(0, all.length - safe.length);
  const width = shown.reduce((most, { name }) => Math.max(most, name.length), 0);
  const rows = shown.map((scenario) => `${scenario.name.padEnd(width)}  ${describeVerdict(report.kind, scenario)}`);
  return shown === all ? rows : [...rows, `${safe.length} others are safe (use --verbose)`];
}

function renderText(report: WhatIfReport, { colour, verbose }: RenderOptions): string {
  const paint = painter(colour);
  const scenarios = worstFirst(report);
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint('dim', title), ...lines.map((line) => `  ${paint('plain', line)}`), ''] : [];
  const lines = [
    ...scenarios.flatMap(({ name, findings, workloads }) => [
      ...(findings.length > 0 && report.each !== undefined ? [paint('bold', `== ${name}`), ''] : []),
      ...findings.flatMap((finding) => [...findingLines(finding, paint), '']),
      ...section('afterwards:', workloads.map(describeRemaining)),
    ]),
    ...section('not checked:', gapLines(report, verbose)),
    ...section('scenarios:', tableLines(report, verbose)),
    paint('dim', describeOrigin(report.origin)),
    paint(COLOURS[scenarios[0]?.verdict ?? 'safe'], answerOf(report)),
  ];
  return `${lines.join('\n')}\n`;
}

function renderMarkdown(report: WhatIfReport, { verbose }: RenderOptions): string {
  const parts = worstFirst(report).flatMap(({ name, findings, workloads }) => [
    ...listSection('Afterwards', workloads.length > 0 ? [name, ...workloads.map(describeRemaining)] : []),
    ...findings.map(findingSection),
  ]);
  const sections = [
    `### podflight what-if ${report.kind}`,
    originLine(report.origin),
    ...fitting(parts, ROOM_FOR_FINDINGS, 'section'),
    ...listSection('Not checked', gapLines(report, verbose)),
    ...listSection('Scenarios', tableLines(report, verbose)),
    code(answerOf(report)),
  ];
  return `${sections.join('\n\n')}\n`;
}

const WILL: Verdict = { label: 'will be stranded', severity: 'certain' };
const MAY: Verdict = { label: 'may be stranded', severity: 'possible' };

function renderHtml(report: WhatIfReport, options: RenderOptions): string {
  const { kind, origin, asOf, map } = report;
  const findings = report.scenarios.flatMap(({ name, findings, workloads }) =>
    findings.map((finding): PageFinding => {
      const remaining = workloads.find(({ workload }) => refKey(workload) === refKey(finding.object));
      return {
        verdict:
          finding.action === 'off'
            ? { label: 'excused', severity: 'note' }
            : finding.certainty === 'certain'
              ? WILL
              : MAY,
        owner: finding.object,
        check: finding.check,
        pods: finding.pods.stuck,
        message: finding.message,
        where: name,
        notes: [...(remaining ? [['afterwards', describeRemaining(remaining)] as const] : []), ...notesOf(finding)],
      };
    }),
  );
  const page = {
    title: `podflight what-if ${kind}`,
    answer: answerOf(report),
    origin,
    asOf,
    verdicts: [WILL, MAY],
    findings,
    nodes: map?.nodes ?? [],
    zoneStrands: map?.zoneStrands ?? new Map(),
    lossMeans: 'this scenario strands a workload',
    notChecked: gapLines(report, options.verbose),
  };
  return renderPage(page, options);
}

export const WHAT_IF_FORMATS = {
  text: renderText,
  json: (report: WhatIfReport): string => jsonText(jsonWhatIfReport(report)),
  markdown: renderMarkdown,
  html: renderHtml,
};
