// The wording that the formats of `audit` and `why` share.

import { type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import { counted, listed } from '../../util/phrases.js';
import type { AuditReport } from '../report.js';
import type { AuditFinding } from '../types.js';

export function auditLabel({ when, certainty, action }: AuditFinding): string {
  if (action === 'off') return 'excused';
  if (when === 'rule') return 'breaks rule';
  if (when === 'now') return 'stuck now';
  return certainty === 'certain' ? 'stuck next time' : 'may be stuck next time';
}

export function whereOf({ object, stuckPods, field }: AuditFinding, owner: ObjectRef): string {
  const isOwner = refKey(object) === refKey(owner);
  const pods = stuckPods && `${stuckPods.length === 1 ? 'Pod' : 'Pods'} ${listed(stuckPods, 2)}`;
  const who = isOwner ? undefined : object.kind === 'Pod' && pods ? pods : `${object.kind} ${object.name}`;
  return [who, field].filter(Boolean).join('  ');
}

/** If the cluster's webhook may have another policy, the report cannot speak for it. */
const denier = ({ hasOtherWebhook }: AuditReport): string =>
  hasOtherWebhook ? 'a webhook with this policy' : 'the webhook';

/** The lines that follow a finding's message, each as a label and its text. */
export function auditNotes(finding: AuditFinding, report: AuditReport): [string, string][] {
  const { when, doubts, clusterSays, symptom, fix, atAdmission, excused } = finding;
  const notes: [string, string | undefined][] = [
    ['the cluster says', clusterSays],
    ['you would see', when === 'now' ? undefined : symptom],
    ...doubts.map(({ text }): [string, string] => ['doubt', text]),
    ['fix', fix],
    ['policy', atAdmission === 'deny' ? `${denier(report)} would deny it` : undefined],
    ['excused', excused],
  ];
  return notes.filter((note): note is [string, string] => Boolean(note[1]));
}

export function auditTally(report: AuditReport): string {
  const { workloads, stuckNow, stuckNextTime, breakingRules, deniedAtAdmission, excused } = report.summary;
  const parts = [
    `${stuckNow} stuck now`,
    `${stuckNextTime} stuck next time`,
    breakingRules > 0 && `${breakingRules} breaking a rule`,
    `${deniedAtAdmission} that ${denier(report)} would deny`,
    excused > 0 && `${counted(excused, 'finding')} excused`,
  ];
  return `${counted(workloads, 'workload')} audited: ${parts.filter(Boolean).join(', ')}`;
}
