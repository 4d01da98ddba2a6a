import { describeRef, type ObjectRef } from '../../cluster/facts/meta.js';
import { describeOrigin } from '../../report/origin.js';
import type { RenderOptions } from '../../report/report.js';
import { type Paint, painter } from '../../report/text.js';
import { gapLines } from '../../report/wording.js';
import { type AuditReport, allGaps, failsRun, type ReportedAuditFinding } from '../report.js';
import { auditLabel, auditNotes, auditTally, whereOf } from './wording.js';

function findingLines(finding: ReportedAuditFinding, owner: ObjectRef, report: AuditReport, paint: Paint): string[] {
  const verdict = paint(finding.action === 'off' ? 'dim' : finding.fails ? 'red' : 'yellow', auditLabel(finding));
  const where = whereOf(finding, owner);
  return [
    `  ${verdict}  ${paint('dim', `[${finding.check}]`)}`,
    ...(where ? [`    ${paint('blue', '-->')} ${paint('plain', where)}`] : []),
    // GitHub's runner treats a line that starts with `::` as a command.
    `    ${paint('plain', finding.message.replace(/^\s*::/, '\\::'))}`,
    ...auditNotes(finding, report).map(([label, text]) => `    ${paint('dim', `${label}:`)} ${paint('plain', text)}`),
  ];
}

export function renderText(report: AuditReport, { colour, verbose }: RenderOptions): string {
  const paint = painter(colour);
  const troubled = report.owners.filter(({ findings }) => findings.length > 0);
  const gaps = gapLines({ notChecked: allGaps(report) }, verbose);
  const lines = [
    ...troubled.flatMap(({ owner, findings }) => [
      paint('bold', describeRef(owner)),
      ...findings.flatMap((finding) => findingLines(finding, owner, report, paint)),
      '',
    ]),
    ...(gaps.length > 0 ? [paint('dim', 'not checked:'), ...gaps.map((line) => `  ${paint('plain', line)}`)] : []),
    paint('dim', describeOrigin(report.origin)),
    paint(failsRun(report) ? 'red' : troubled.length > 0 ? 'yellow' : 'green', auditTally(report)),
  ];
  return `${lines.join('\n')}\n`;
}
