import type { NotChecked } from '../../checks/finding.js';
import { UNEXPLAINED } from '../../checks/finding.js';
import { describeRef } from '../../cluster/facts/meta.js';
import { jsonFinding, jsonNotChecked, jsonText } from '../../report/json.js';
import type { Origin } from '../../report/origin.js';
import { describeOrigin } from '../../report/origin.js';
import type { RenderOptions } from '../../report/report.js';
import { painter } from '../../report/text.js';
import { gapLines } from '../../report/wording.js';
import { counted, listed } from '../../util/phrases.js';
import type { AuditFinding } from '../types.js';
import type { Explanation } from '../why.js';

export interface WhyReport {
  origin: Origin;
  explanations: Explanation[];
  notChecked: NotChecked[];
}

const MOST_NODE_ROWS = 8;

function findingLines({ when, check, message, clusterSays, doubts, fix }: AuditFinding, hasRecord: boolean): string[] {
  const said = clusterSays ? [`the cluster says: ${clusterSays}`] : [];
  if (check === UNEXPLAINED && hasRecord) return said;
  return [
    `${when === 'now' ? 'cause' : 'at its next restart'}: ${message} [${check}]`,
    ...doubts.map(({ text }) => `doubt: ${text}`),
    ...said,
    `fix: ${fix}`,
  ];
}

function nodeLines({ nodes }: Explanation): string[] {
  const rows = nodes
    .slice(0, MOST_NODE_ROWS)
    .map((row) => [listed(row.nodes), row.reasons.join('; ') || 'able to take it'] as const);
  const width = Math.max(...rows.map(([names]) => names.length));
  const more = nodes.length > rows.length ? [`  and ${counted(nodes.length - rows.length, 'other group')}`] : [];
  return rows.length > 0
    ? ['nodes:', ...rows.map(([names, reasons]) => `  ${names.padEnd(width)}  ${reasons}`), ...more]
    : [];
}

function explanationLines(explanation: Explanation): string[] {
  const { groups, findings, recorded } = explanation;
  return [
    ...groups.flatMap(({ pods, state, description, hint }) => [
      `${state}: ${listed(pods)}: ${pods.length > 1 ? 'each' : 'it'} ${description}`,
      ...(hint ? [`see: ${hint}`] : []),
    ]),
    ...(groups.length === 0 ? ['it has no pod'] : []),
    ...findings.flatMap((finding) => findingLines(finding, recorded.length > 0)),
    ...recorded.map((line) => `recorded earlier: ${line}`),
    ...nodeLines(explanation),
  ];
}

const gapsOf = ({ explanations, notChecked }: WhyReport): NotChecked[] => [
  ...explanations.flatMap((one) => one.notChecked),
  ...notChecked,
];

function renderText(report: WhyReport, { colour, verbose }: RenderOptions): string {
  const paint = painter(colour);
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${paint('plain', line)}`);
  const gaps = gapLines({ notChecked: gapsOf(report) }, verbose);
  const lines = [
    ...report.explanations.flatMap((one) => [
      paint('bold', describeRef(one.owner)),
      ...indented(explanationLines(one)),
      '',
    ]),
    ...(gaps.length > 0 ? [paint('dim', 'not checked:'), ...indented(gaps)] : []),
    paint('dim', describeOrigin(report.origin)),
  ];
  return `${lines.join('\n')}\n`;
}

function renderJson(report: WhyReport): string {
  const explanations = report.explanations.map(({ notChecked: _, findings, ...rest }) => ({
    ...rest,
    findings: findings.map((finding) => {
      const { when, stuckPods, clusterSays } = finding;
      return { ...jsonFinding({ ...finding, fails: when === 'now' }), when, stuckPods, clusterSays };
    }),
  }));
  return jsonText({ version: 1, ...report.origin, explanations, notChecked: gapsOf(report).map(jsonNotChecked) });
}

export const WHY_FORMATS = { text: renderText, json: renderJson };
