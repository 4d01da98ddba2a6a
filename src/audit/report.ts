import type { NotChecked } from '../checks/finding.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import type { Origin } from '../report/origin.js';
import type { Page } from '../report/page/page.js';
import { type FailOn, reachesThreshold } from '../report/threshold.js';
import type { AuditFinding, OwnerAudit, When } from './types.js';

export interface ReportedAuditFinding extends AuditFinding {
  /** The finding makes the run fail. */
  fails: boolean;
}

export interface OwnerReport {
  owner: ObjectRef & { uid?: string };
  findings: ReportedAuditFinding[];
  notChecked: NotChecked[];
}

/** Each field counts owners, except `excused`, which counts findings. */
export interface AuditSummary {
  workloads: number;
  stuckNow: number;
  stuckNextTime: number;
  breakingRules: number;
  deniedAtAdmission: number;
  excused: number;
}

/** What a report says about the run as a whole. */
export interface AuditRun {
  origin: Origin;
  /** When the facts were read, in epoch milliseconds. */
  asOf: number;
  /** The entries that are not about a single owner. */
  notChecked: NotChecked[];
  /** The cluster has a podflight webhook, and the audit did not use its policy. */
  hasOtherWebhook: boolean;
  /** Only for the HTML page. */
  map?: Pick<Page, 'nodes' | 'zoneStrands'>;
}

export interface AuditReport extends AuditRun {
  /** Every owner that was audited, including the healthy ones. */
  owners: OwnerReport[];
  summary: AuditSummary;
}

export interface ReportSettings {
  failOn: FailOn;
  showExcused?: boolean;
}

export function auditReport(
  audits: readonly OwnerAudit[],
  run: AuditRun,
  { failOn, showExcused }: ReportSettings,
): AuditReport {
  const ownersWith = (test: (finding: AuditFinding) => boolean): number =>
    audits.filter(({ findings }) => findings.some((finding) => finding.action !== 'off' && test(finding))).length;
  const ownersStuck = (wanted: When): number => ownersWith(({ when }) => when === wanted);
  return {
    ...run,
    owners: audits.map(({ owner: { kind, namespace, name, uid }, findings, notChecked }) => ({
      owner: { kind, namespace, name, uid },
      findings: findings
        .filter(({ action, excused }) => action !== 'off' || (showExcused && excused !== undefined))
        .map((finding) => ({ ...finding, fails: reachesThreshold(finding, failOn) })),
      notChecked,
    })),
    summary: {
      workloads: audits.length,
      stuckNow: ownersStuck('now'),
      stuckNextTime: ownersStuck('next'),
      breakingRules: ownersStuck('rule'),
      deniedAtAdmission: ownersWith(({ atAdmission }) => atAdmission === 'deny'),
      excused: audits.flatMap(({ findings }) => findings).filter(({ excused }) => excused !== undefined).length,
    },
  };
}

export function failsRun({ owners }: AuditReport): boolean {
  return owners.some(({ findings }) => findings.some(({ fails }) => fails));
}

export function allGaps({ owners, notChecked }: AuditReport): NotChecked[] {
  return [...owners.flatMap((each) => each.notChecked), ...notChecked];
}
