import { describeRef } from '../../cluster/facts/meta.js';
import { block, code, fitting, listSection, originLine, ROOM_FOR_FINDINGS } from '../../report/markdown.js';
import type { RenderOptions } from '../../report/report.js';
import { gapLines } from '../../report/wording.js';
import { type AuditReport, allGaps } from '../report.js';
import type { AuditFinding } from '../types.js';
import { auditLabel, auditNotes, auditTally, whereOf } from './wording.js';

const WORST_FIRST = ['stuck now', 'stuck next time', 'may be stuck next time', 'breaks rule', 'excused'];
const rank = (finding: AuditFinding): number => WORST_FIRST.indexOf(auditLabel(finding));

/** For a ticket, a chat message or a job summary. The worst findings come first, because a long list is cut. */
export function renderMarkdown(report: AuditReport, { verbose }: RenderOptions): string {
  const findings = report.owners
    .flatMap(({ owner, findings }) => findings.map((finding) => ({ owner, finding })))
    .sort((a, b) => rank(a.finding) - rank(b.finding))
    .map(({ owner, finding }) => {
      const where = whereOf(finding, owner);
      const details = [finding.message, ...auditNotes(finding, report).map(([label, text]) => `${label}: ${text}`)];
      const headline = `**${auditLabel(finding)}** ${code(describeRef(owner))} ${code(finding.check)}`;
      return `${headline}${where && `  \n${code(where)}`}\n\n${block(details)}`;
    });
  const sections = [
    '### podflight audit',
    auditTally(report),
    originLine(report.origin),
    ...fitting(findings, ROOM_FOR_FINDINGS, 'finding'),
    ...listSection('Not checked', gapLines({ notChecked: allGaps(report) }, verbose)),
  ];
  return `${sections.join('\n\n')}\n`;
}
