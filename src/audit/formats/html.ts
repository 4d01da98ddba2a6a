import type { PageFinding, Severity, Verdict } from '../../report/page/page.js';
import { renderPage } from '../../report/page/render.js';
import type { RenderOptions } from '../../report/report.js';
import { gapLines } from '../../report/wording.js';
import { counted } from '../../util/phrases.js';
import { type AuditReport, allGaps } from '../report.js';
import type { AuditFinding } from '../types.js';
import { auditLabel, auditNotes, whereOf } from './wording.js';

const VERDICTS: readonly Verdict[] = [
  { label: 'stuck now', severity: 'broken' },
  { label: 'stuck next time', severity: 'certain' },
  { label: 'may be stuck next time', severity: 'possible' },
];

function verdictOf(finding: AuditFinding): Verdict {
  const label = auditLabel(finding);
  const severity: Severity = VERDICTS.find((verdict) => verdict.label === label)?.severity ?? 'note';
  return { label, severity };
}

function answerOf({ summary, owners }: AuditReport): string {
  const having = (label: string): number =>
    owners.filter(({ findings }) => findings.some((finding) => auditLabel(finding) === label)).length;
  const [now = 0, next = 0, maybe = 0] = VERDICTS.map(({ label }) => having(label));
  const all = counted(summary.workloads, 'workload');
  const present =
    now === 0 ? `Nothing is stuck now among ${all}.` : `${now} of ${all} ${now === 1 ? 'is' : 'are'} stuck now.`;
  if (next + maybe === 0) return `${present} No restart was found that will stall.`;
  if (next === 0) return `${present} ${maybe} may be stuck at the next restart.`;
  return `${present} ${next} will be stuck at the next restart${maybe > 0 ? `, and ${maybe} may be` : ''}.`;
}

export function renderHtml(report: AuditReport, options: RenderOptions): string {
  const findings = report.owners.flatMap(({ owner, findings }) =>
    findings.map(
      (finding): PageFinding => ({
        verdict: verdictOf(finding),
        owner,
        check: finding.check,
        pods: finding.stuckPods?.length ?? finding.pods.stuck,
        message: finding.message,
        where: whereOf(finding, owner),
        notes: auditNotes(finding, report),
      }),
    ),
  );
  const page = {
    title: 'podflight audit',
    answer: answerOf(report),
    origin: report.origin,
    asOf: report.asOf,
    verdicts: VERDICTS,
    findings,
    nodes: report.map?.nodes ?? [],
    zoneStrands: report.map?.zoneStrands ?? new Map(),
    lossMeans: 'an outage of it would strand a workload',
    notChecked: gapLines({ notChecked: allGaps(report) }, options.verbose),
  };
  return renderPage(page, options);
}
