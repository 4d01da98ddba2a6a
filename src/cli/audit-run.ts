import { auditOwner } from '../audit/audit.js';
import { renderJson } from '../audit/formats/json.js';
import { renderOpenReports } from '../audit/formats/open-reports.js';
import { renderText } from '../audit/formats/text.js';
import { answersTo, type ObjectName, ownersIn } from '../audit/owners.js';
import { type AuditReport, auditReport, failsRun } from '../audit/report.js';
import type { AuditContext, Owner, OwnerAudit } from '../audit/types.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import { refKey } from '../cluster/facts/meta.js';
import { WORKLOAD_KINDS } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import type { Gap } from '../report/report.js';
import { policyOf } from '../run/check-reviewer.js';
import { NOT_PROBED, PROBE_DEADLINE_MS } from '../run/probing.js';
import type { LoadedPolicy } from '../sources/policy-file/load.js';
import { createProber } from '../sources/registry/prober.js';
import { InputError } from '../util/errors.js';
import type { AuditFlags } from './audit.js';
import { type AuditedCluster, readLiveCluster, readSavedCluster } from './audit-cluster.js';
import { type Progress, startProgress } from './audit-progress.js';
import { EXIT } from './exit.js';
import { print, usesColour, VERSION } from './output.js';

const RENDERERS = { text: renderText, json: renderJson, openreports: renderOpenReports };
/** The images of this many owners are probed together. */
const BATCH = 50;

/** Prints the report, and gives the exit status. */
export async function runAudit(objects: readonly ObjectName[], flags: AuditFlags): Promise<number> {
  const loaded = await policyOf(flags);
  const policy = flags.ignoreModeLabels ? { ...loaded, namespaceModes: [] } : loaded;
  const progress = startProgress(flags.progress ? process.stderr : undefined);
  let report: AuditReport;
  let cluster: AuditedCluster | undefined;
  try {
    progress.at('reading the cluster');
    cluster = flags.cluster ? await readSavedCluster(flags, policy) : await readLiveCluster(flags, policy, progress);
    const audits = await auditAll(chosenOwners(cluster.view, objects, flags), cluster, policy, flags, progress);
    const gaps = [...unseenKinds(cluster.view, flags), ...(flags.probeRegistries ? [] : [NOT_PROBED])];
    report = auditReport(audits, [...gaps, ...cluster.notChecked], cluster.asOf, flags);
  } finally {
    progress.end();
    cluster?.close();
  }
  print(RENDERERS[flags.output](report, { version: VERSION, colour: usesColour(), verbose: flags.verbose }));
  return failsRun(report) ? EXIT.failed : EXIT.passed;
}

function chosenOwners(view: ClusterView, objects: readonly ObjectName[], flags: AuditFlags): Owner[] {
  const owners = ownersIn(view, flags.namespace);
  const where = flags.namespace === undefined ? '' : ` in namespace ${flags.namespace}`;
  const gap = view.coverage.gap('Pod', flags.namespace);
  const unmatched = objects.find((object) => !owners.some((owner) => answersTo(owner, object)));
  if (unmatched) {
    const { kind, name } = unmatched;
    throw new InputError(`found no Pod, workload or owner of pods ${kind}/${name}${where}${gap ? `: ${gap}` : ''}`);
  }
  if (owners.length === 0 && (gap || !flags.allowEmpty)) {
    const hint = gap ? `: ${gap}` : ' (pass --allow-empty if that is expected)';
    throw new InputError(`found no Pod or workload to audit${where}${hint}`);
  }
  return objects.length ? owners.filter((owner) => objects.some((object) => answersTo(owner, object))) : owners;
}

/** What the view lacks is not audited, and no check would say so. */
function unseenKinds({ coverage }: ClusterView, { namespace }: AuditFlags): Gap[] {
  return (['Pod', ...WORKLOAD_KINDS] as const).flatMap((kind) => {
    const gap = coverage.gap(kind, namespace);
    return gap
      ? [{ check: `${kind}s`, reason: `some may be missing: ${gap.replace(`the kind ${kind}`, 'them')}` }]
      : [];
  });
}

async function auditAll(
  owners: readonly Owner[],
  { view, asOf, warnings, raws, readObject }: AuditedCluster,
  policy: LoadedPolicy,
  { stuckAfter, probeRegistries }: AuditFlags,
  progress: Progress,
): Promise<OwnerAudit[]> {
  const warningsByObject = new Map<string, Warning[]>();
  for (const warning of warnings) {
    warningsByObject.set(refKey(warning), [...(warningsByObject.get(refKey(warning)) ?? []), warning]);
  }
  const context: AuditContext = {
    view,
    policy,
    now: Date.now(),
    graceCutoff: asOf - stuckAfter,
    warningsAbout: (object) => warningsByObject.get(refKey(object)) ?? [],
    rawOf: (object) => raws.get(refKey(object)),
  };
  // Pod authors chose these hosts, so the guard is that of admission.
  const prober = probeRegistries ? createProber({ guard: policy.probes }) : undefined;
  const audits: OwnerAudit[] = [];
  try {
    for (let done = 0; done < owners.length; done += BATCH) {
      progress.at(`auditing: ${done} of ${owners.length} workloads`);
      const work = (images?: ImageLookup): OwnerAudit[] =>
        owners.slice(done, done + BATCH).map((owner) => auditOwner(owner, { ...context, images }));
      audits.push(...(prober ? await prober.withImages(work, { deadlineMs: PROBE_DEADLINE_MS, readObject }) : work()));
    }
  } finally {
    prober?.close();
  }
  return audits;
}
