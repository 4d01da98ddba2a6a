import { describeRef, type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import type { RenderOptions } from '../../report/report.js';
import { type Paint, painter } from '../../report/text.js';
import { gapLines } from '../../report/wording.js';
import { counted, listed } from '../../util/phrases.js';
import { type AuditReport, type AuditSummary, allGaps, failsRun, type ReportedAuditFinding } from '../report.js';
import type { AuditFinding } from '../types.js';

export function auditLabel({ when, certainty, action }: AuditFinding): string {
  if (action === 'off') return 'excused';
  if (when === 'rule') return 'breaks rule';
  if (when === 'now') return 'stuck now';
  return certainty === 'certain' ? 'stuck next time' : 'may be stuck next time';
}

function whereOf({ object, stuckPods, field }: AuditFinding, owner: ObjectRef): string {
  const isOwner = refKey(object) === refKey(owner);
  const pods = stuckPods && `${stuckPods.length === 1 ? 'Pod' : 'Pods'} ${listed(stuckPods, 2)}`;
  const who = isOwner ? undefined : object.kind === 'Pod' && pods ? pods : `${object.kind} ${object.name}`;
  return [who, field].filter(Boolean).join('  ');
}

function notesOf(finding: AuditFinding): [string, string | undefined][] {
  const { when, doubts, clusterSays, symptom, fix, atAdmission, excused } = finding;
  return [
    ['the cluster says', clusterSays],
    ['you would see', when === 'now' ? undefined : symptom],
    ...doubts.map(({ text }): [string, string] => ['doubt', text]),
    ['fix', fix],
    ['policy', atAdmission === 'deny' ? 'the webhook would deny it' : undefined],
    ['excused', excused],
  ];
}

function findingLines(finding: ReportedAuditFinding, owner: ObjectRef, paint: Paint): string[] {
  const verdict = paint(finding.action === 'off' ? 'dim' : finding.fails ? 'red' : 'yellow', auditLabel(finding));
  const where = whereOf(finding, owner);
  return [
    `  ${verdict}  ${paint('dim', `[${finding.check}]`)}`,
    ...(where ? [`    ${paint('blue', '-->')} ${paint('plain', where)}`] : []),
    // GitHub's runner treats a line that starts with `::` as a command.
    `    ${paint('plain', finding.message.replace(/^\s*::/, '\\::'))}`,
    ...notesOf(finding).flatMap(([label, text]) =>
      text ? `    ${paint('dim', `${label}:`)} ${paint('plain', text)}` : [],
    ),
  ];
}

function tallyOf(summary: AuditSummary): string {
  const { workloads, stuckNow, stuckNextTime, breakingRules, deniedAtAdmission, excused } = summary;
  const parts = [
    `${stuckNow} stuck now`,
    `${stuckNextTime} stuck next time`,
    breakingRules > 0 && `${breakingRules} breaking a rule`,
    `${deniedAtAdmission} that the webhook would deny`,
    excused > 0 && `${counted(excused, 'finding')} excused`,
  ];
  return `${counted(workloads, 'workload')} audited: ${parts.filter(Boolean).join(', ')}`;
}

export function renderText(report: AuditReport, { colour, verbose }: RenderOptions): string {
  const paint = painter(colour);
  const troubled = report.owners.filter(({ findings }) => findings.length > 0);
  const gaps = gapLines({ notChecked: allGaps(report) }, verbose);
  const lines = [
    ...troubled.flatMap(({ owner, findings }) => [
      paint('bold', describeRef(owner)),
      ...findings.flatMap((finding) => findingLines(finding, owner, paint)),
      '',
    ]),
    ...(gaps.length > 0 ? [paint('dim', 'not checked:'), ...gaps.map((line) => `  ${paint('plain', line)}`)] : []),
    paint(failsRun(report) ? 'red' : troubled.length > 0 ? 'yellow' : 'green', tallyOf(report.summary)),
  ];
  return `${lines.join('\n')}\n`;
}
