import { type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import { shortKind } from '../../cluster/kind-names.js';
import { jsonText } from '../../report/json.js';
import { shortHash } from '../../util/hash.js';
import { apiVersionOf } from '../owners.js';
import type { AuditReport, OwnerReport } from '../report.js';
import type { AuditFinding, When } from '../types.js';

const SOURCE = 'podflight';
const OUTCOMES = ['pass', 'fail', 'warn', 'error', 'skip'] as const;
const CATEGORIES: Record<When, string> = { now: 'Stuck now', next: 'Stuck next time', rule: 'Policy rules' };
const LONGEST_STEM = 200;

interface Result {
  policy: string;
  result: (typeof OUTCOMES)[number];
  message: string;
  category?: string;
  severity?: 'critical' | 'high' | 'medium' | 'low';
  properties?: Record<string, string | undefined>;
}

function resultOf(finding: AuditFinding): Result {
  const { check, when, action, certainty, message, object, stuckPods } = finding;
  const { field, fix, clusterSays, atAdmission, excused } = finding;
  const isCertain = certainty === 'certain';
  return {
    policy: check,
    result: action === 'deny' ? 'fail' : action === 'off' ? 'skip' : 'warn',
    message,
    category: CATEGORIES[when],
    severity:
      when === 'now' ? (isCertain ? 'critical' : 'high') : isCertain ? (when === 'next' ? 'high' : 'medium') : 'low',
    properties: {
      certainty,
      doubts: finding.doubts.map(({ text }) => text).join('; ') || undefined,
      object: `${object.kind}/${object.name}`,
      field: field || undefined,
      fix,
      stuckPods: stuckPods && String(stuckPods.length),
      clusterSays,
      atAdmission,
      excused,
    },
  };
}

/** The name is the same in every run, so that applying a report replaces the previous one. */
function reportName(owner: ObjectRef): string {
  const stem = `${SOURCE}-${shortKind(owner.kind)}-${owner.name}`.toLowerCase().replace(/[^a-z\d]+/g, '-');
  return `${stem.slice(0, LONGEST_STEM)}-${shortHash(refKey(owner)).slice(-6)}`;
}

function reportOf({ owner, findings, notChecked }: OwnerReport, run: AuditReport): object {
  const results = findings.map(resultOf);
  if (results.every(({ result }) => result === 'skip')) {
    results.push({ policy: SOURCE, result: 'pass', message: 'no findings' });
  }
  for (const { check = SOURCE, reason } of [...notChecked, ...run.notChecked]) {
    results.push({ policy: check, result: 'skip', message: `not checked: ${reason}` });
  }
  const { namespace, name, uid } = owner;
  const reference = { apiVersion: apiVersionOf(owner), kind: shortKind(owner.kind), name, uid };
  const timestamp = { seconds: Math.floor(run.asOf / 1000), nanos: 0 };
  return {
    apiVersion: 'openreports.io/v1alpha1',
    kind: 'Report',
    metadata: {
      name: reportName(owner),
      namespace,
      labels: { 'app.kubernetes.io/managed-by': SOURCE },
      annotations: { 'podflight.io/cluster': run.origin.cluster, 'podflight.io/policy': run.origin.policy },
      // The report is deleted with its workload.
      ownerReferences: reference.apiVersion && uid ? [reference] : undefined,
    },
    source: SOURCE,
    scope: { ...reference, namespace },
    summary: Object.fromEntries(
      OUTCOMES.map((outcome) => [outcome, results.filter(({ result }) => result === outcome).length]),
    ),
    results: results.map((result) => ({ source: SOURCE, ...result, timestamp })),
  };
}

/** A List for `kubectl apply`, with a Report for each owner. A healthy owner's Report clears earlier findings. */
export function renderOpenReports(report: AuditReport): string {
  return jsonText({ apiVersion: 'v1', kind: 'List', items: report.owners.map((owner) => reportOf(owner, report)) });
}
