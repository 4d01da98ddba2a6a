import { auditOwner } from '../audit/audit.js';
import { stuckByNode } from '../audit/map.js';
import type { ObjectName } from '../audit/owners.js';
import { answersTo, ownersIn } from '../audit/owners.js';
import type { AuditReport, ReportSettings } from '../audit/report.js';
import { auditReport } from '../audit/report.js';
import type { AuditContext, Owner, OwnerAudit } from '../audit/types.js';
import type { NotChecked } from '../checks/finding.js';
import { isOwnWebhook } from '../cluster/admission-match.js';
import type { Fact } from '../cluster/facts/fact.js';
import { isWorkload } from '../cluster/facts/fact.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import { refKey } from '../cluster/facts/meta.js';
import { gapAbout, gapOf } from '../cluster/gap.js';
import { addTo } from '../cluster/indexes/definition.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import type { WorkloadKind } from '../cluster/kind-names.js';
import { WORKLOAD_KINDS } from '../cluster/kind-names.js';
import { POD_AND_WORKLOAD_KINDS } from '../cluster/pod-or-workload.js';
import type { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import { OWN_REASONS } from '../cluster/warnings.js';
import { ZONE } from '../kube/node-requirements.js';
import type { KubeObject } from '../kube/types.js';
import type { Policy } from '../policy/policy.js';
import { changesPodSpecs } from '../policy/policy.js';
import { InputError } from '../util/errors.js';
import { mapOf } from '../what-if/map.js';
import { scenariosOf } from '../what-if/scenarios.js';
import type { ScenarioResult } from '../what-if/simulate.js';
import type { OpenCluster } from './cluster-source.js';
import type { Runtime, RuntimeSettings } from './runtime.js';
import { NOT_PROBED, openRuntime } from './runtime.js';
import { simulateAll } from './what-if.js';

/** The images of this many owners are probed together. */
const BATCH = 50;
const OBJECTS_PER_PROGRESS_STEP = 100;
const MOST_NODE_OUTAGES = 500;

const OTHER_WEBHOOK: NotChecked = {
  cause: 'not-in-view',
  reason: 'what the installed webhook would deny, since it may have another policy',
  flag: '--policy installed',
};

/** The options of `podflight audit`, each named after its flag. */
export interface AuditSettings extends ReportSettings, RuntimeSettings {
  ignoreModeLabels?: boolean;
  /** In milliseconds. */
  stuckAfter: number;
  allowEmpty?: boolean;
  /** Also work out the nodes for the HTML page. */
  drawsNodes?: boolean;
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
    const context = auditContextOf(runtime, settings, raws);
    const owners = chosenOwners(cluster.view, objects, settings);
    const audits: OwnerAudit[] = [];
    for (let done = 0; done < owners.length; done += BATCH) {
      onProgress(`auditing: ${done} of ${owners.length} workloads`);
      const batch = owners.slice(done, done + BATCH);
      audits.push(
        ...(await runtime.resolve((images) => batch.map((owner) => auditOwner(owner, { ...context, images })))),
      );
    }
    const hasOtherWebhook = !context.policy.webhookNamespaces && hasOwnWebhook(cluster.view);
    const notChecked = [...gapsOfRun(cluster, settings), ...(hasOtherWebhook && cluster.client ? [OTHER_WEBHOOK] : [])];
    const map = settings.drawsNodes
      ? mapOf(cluster.view, await outagesOf(runtime, namespace, onProgress), stuckByNode(audits, cluster.view))
      : undefined;
    return auditReport(
      audits,
      { origin: runtime.origin, asOf: cluster.asOf, notChecked, hasOtherWebhook, map },
      settings,
    );
  } finally {
    runtime.close();
  }
}

/** The outage of each zone, and of each node unless there are very many. */
async function outagesOf(
  runtime: Runtime,
  namespace: string | undefined,
  onProgress: OnProgress,
): Promise<ScenarioResult[]> {
  const { view } = runtime.cluster;
  const { nodes, byLabel } = view.index(nodeTable);
  const scenarios = [
    ...((byLabel.get(ZONE)?.byValue.size ?? 0) > 1 ? scenariosOf(view, { each: ZONE }) : []),
    ...(nodes.size > 1 && nodes.size <= MOST_NODE_OUTAGES ? scenariosOf(view, { each: 'node' }) : []),
  ];
  return simulateAll(runtime, 'outage', scenarios, { namespace, onProgress });
}

function hasOwnWebhook(view: ClusterView): boolean {
  return view.list('MutatingWebhookConfiguration').some(({ webhooks }) => webhooks.some(isOwnWebhook));
}

export function auditContextOf(
  { cluster, policy }: Runtime,
  { ignoreModeLabels, stuckAfter }: Pick<AuditSettings, 'ignoreModeLabels' | 'stuckAfter'>,
  raws?: ReadonlyMap<string, KubeObject>,
): AuditContext {
  const warnings = new Map<string, Set<Warning>>();
  for (const warning of cluster.warnings ?? []) addTo(warnings, refKey(warning), warning);
  const about = (object: ObjectRef, isOwn: boolean): Warning[] =>
    [...(warnings.get(refKey(object)) ?? [])].filter(({ reason }) => OWN_REASONS.includes(reason) === isOwn);
  return {
    view: cluster.view,
    policy: ignoreModeLabels ? { ...policy(), namespaceModes: [] } : policy(),
    now: Date.now(),
    graceCutoff: cluster.asOf - stuckAfter,
    warningsAbout: (object) => about(object, false),
    predictionsAbout: (owner) => about(owner, true),
    rawOf: (object) => raws?.get(refKey(object)),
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
