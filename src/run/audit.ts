import { auditOwner } from '../audit/audit.js';
import type { ObjectName } from '../audit/owners.js';
import { answersTo, ownersIn } from '../audit/owners.js';
import type { AuditReport, ReportSettings } from '../audit/report.js';
import { auditReport } from '../audit/report.js';
import type { AuditContext, Owner, OwnerAudit } from '../audit/types.js';
import type { NotChecked } from '../checks/finding.js';
import type { Fact } from '../cluster/facts/fact.js';
import { isWorkload } from '../cluster/facts/fact.js';
import { refKey } from '../cluster/facts/meta.js';
import { gapAbout, gapOf } from '../cluster/gap.js';
import { addTo } from '../cluster/indexes/definition.js';
import type { WorkloadKind } from '../cluster/kind-names.js';
import { WORKLOAD_KINDS } from '../cluster/kind-names.js';
import { POD_AND_WORKLOAD_KINDS } from '../cluster/pod-or-workload.js';
import type { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import type { KubeObject } from '../kube/types.js';
import type { Policy } from '../policy/policy.js';
import { changesPodSpecs } from '../policy/policy.js';
import { InputError } from '../util/errors.js';
import type { OpenCluster } from './cluster-source.js';
import type { Runtime, RuntimeSettings } from './runtime.js';
import { NOT_PROBED, openRuntime } from './runtime.js';

/** The images of this many owners are probed together. */
const BATCH = 50;
const OBJECTS_PER_PROGRESS_STEP = 100;

/** The options of `podflight audit`, each named after its flag. */
export interface AuditSettings extends ReportSettings, RuntimeSettings {
  ignoreModeLabels?: boolean;
  /** In milliseconds. */
  stuckAfter: number;
  allowEmpty?: boolean;
}

export type OnProgress = (status: string) => void;

/** Audits the named objects, or all Pods and workloads if none is named. */
export async function runAudit(
  objects: readonly ObjectName[],
  settings: AuditSettings,
  onProgress: OnProgress,
): Promise<AuditReport> {
  const { namespace } = settings;
  const raws = new Map<string, KubeObject>();
  let count = 0;
  onProgress('reading the cluster');
  const runtime = await openRuntime(
    { ...settings, live: !settings.cluster },
    {
      readsWarnings: true,
      observer(policy) {
        const keeps = rawObjectFilter(policy, namespace);
        return (fact, raw) => {
          if (keeps(fact)) raws.set(refKey(fact), raw);
          if (++count % OBJECTS_PER_PROGRESS_STEP === 0) onProgress(`reading the cluster: ${count} objects`);
        };
      },
    },
  );
  try {
    const { cluster } = runtime;
    // All namespaces are read even for the audit of one: their pods use ports and capacity on the same nodes.
    await cluster.read({ fallbackNamespaces: [namespace ?? cluster.client?.namespace ?? 'default'] });
    const context = contextOf(runtime, raws, settings);
    const owners = chosenOwners(cluster.view, objects, settings);
    const audits: OwnerAudit[] = [];
    for (let done = 0; done < owners.length; done += BATCH) {
      onProgress(`auditing: ${done} of ${owners.length} workloads`);
      const batch = owners.slice(done, done + BATCH);
      audits.push(
        ...(await runtime.resolve((images) => batch.map((owner) => auditOwner(owner, { ...context, images })))),
      );
    }
    return auditReport(audits, gapsOfRun(cluster, settings), cluster.asOf, settings);
  } finally {
    runtime.close();
  }
}

function contextOf(
  { cluster, policy }: Runtime,
  raws: ReadonlyMap<string, KubeObject>,
  { ignoreModeLabels, stuckAfter }: AuditSettings,
): AuditContext {
  const warnings = new Map<string, Set<Warning>>();
  for (const warning of cluster.warnings ?? []) addTo(warnings, refKey(warning), warning);
  return {
    view: cluster.view,
    policy: ignoreModeLabels ? { ...policy(), namespaceModes: [] } : policy(),
    now: Date.now(),
    graceCutoff: cluster.asOf - stuckAfter,
    warningsAbout: (object) => [...(warnings.get(refKey(object)) ?? [])],
    rawOf: (object) => raws.get(refKey(object)),
  };
}

function chosenOwners(view: ClusterView, objects: readonly ObjectName[], settings: AuditSettings): Owner[] {
  const { namespace, allowEmpty } = settings;
  const owners = ownersIn(view, namespace);
  const where = namespace === undefined ? '' : ` in namespace ${namespace}`;
  const reason = view.coverage.gap('Pod', namespace)?.reason;
  const unmatched = objects.find((object) => !owners.some((owner) => answersTo(owner, object)));
  if (unmatched) {
    const { kind, name } = unmatched;
    throw new InputError(
      `found no Pod, workload or owner of pods ${kind}/${name}${where}${reason ? `: ${reason}` : ''}`,
    );
  }
  if (owners.length === 0 && (reason || !allowEmpty)) {
    const hint = reason ? `: ${reason}` : ' (pass --allow-empty if that is expected)';
    throw new InputError(`found no Pod or workload to audit${where}${hint}`);
  }
  return objects.length ? owners.filter((owner) => objects.some((object) => answersTo(owner, object))) : owners;
}

/** What the audit as a whole did not check. No check can report that a workload is missing from the view. */
function gapsOfRun({ view, warnings, client, notChecked }: OpenCluster, settings: AuditSettings): NotChecked[] {
  const unseenKinds = POD_AND_WORKLOAD_KINDS.flatMap((kind): NotChecked[] => {
    const gap = view.coverage.gap(kind, settings.namespace);
    // One sentence for all kinds, so that the report folds them into one line.
    const shared = gap?.cause === 'not-in-view' ? gapOf(gap.cause, 'the cluster view does not cover all of them') : gap;
    return shared ? [{ check: `${kind}s`, ...gapAbout('some may be missing', shared) }] : [];
  });
  const [cause, why] = client
    ? (['hidden', 'RBAC does not allow reading them'] as const)
    : (['not-in-view', 'the cluster view has none'] as const);
  const noEvents = gapOf(cause, `Events, where some controllers and the kubelet say what failed, since ${why}`);
  return [
    ...unseenKinds,
    ...(settings.probeRegistries ? [] : [NOT_PROBED]),
    ...notChecked,
    ...(warnings ? [] : [noEvents]),
  ];
}

/**
 * Chooses the objects to keep whole, for a policy that reads more than facts hold. Whole objects are large. Of those
 * that one controller owns, only the first is kept, and only if a rule names its kind.
 */
function rawObjectFilter(policy: Policy, namespace: string | undefined): (fact: Fact) => boolean {
  if (policy.rules.size === 0 && !changesPodSpecs(policy)) return () => false;
  const namedKinds = new Set([...policy.rules.values()].flatMap(({ match }) => match?.kinds ?? []));
  const sampled = new Set<string | undefined>();
  return (fact) => {
    const hasPodSpec = fact.kind === 'Pod' || (isWorkload(fact) && fact.template !== undefined);
    if (!hasPodSpec || (namespace !== undefined && fact.namespace !== namespace)) return false;
    if (!WORKLOAD_KINDS.includes(fact.controller?.kind as WorkloadKind)) return true;
    if (!namedKinds.has(fact.kind) || sampled.has(fact.controller?.uid)) return false;
    sampled.add(fact.controller?.uid);
    return true;
  };
}
