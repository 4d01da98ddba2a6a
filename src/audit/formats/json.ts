import { refOf } from '../../cluster/facts/meta.js';
import { jsonFinding, jsonNotChecked, jsonText } from '../../report/json.js';
import { type AuditReport, allGaps } from '../report.js';

/** Findings have the same fields as in `check`, and also their owner and when they apply. */
export function renderJson(report: AuditReport): string {
  return jsonText({
    version: 1,
    asOf: new Date(report.asOf).toISOString(),
    ...report.origin,
    findings: report.owners.flatMap(({ owner, findings }) =>
      findings.map((finding) => {
        const { when, stuckPods, clusterSays, atAdmission } = finding;
        return { owner: refOf(owner), when, ...jsonFinding(finding), stuckPods, clusterSays, atAdmission };
      }),
    ),
    notChecked: allGaps(report).map(jsonNotChecked),
    summary: report.summary,
  });
}
