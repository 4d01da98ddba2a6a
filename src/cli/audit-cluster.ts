import { producerKindsOf } from '../checks/declared.js';
import { type Fact, isWorkload } from '../cluster/facts/fact.js';
import { refKey } from '../cluster/facts/meta.js';
import { WORKLOAD_KINDS, type WorkloadKind } from '../cluster/kinds.js';
import { ClusterView } from '../cluster/view.js';
import { type Warning, WarningLog } from '../cluster/warnings.js';
import type { KubeObject } from '../kube/types.js';
import { changesPodSpecs, type Policy } from '../policy/policy.js';
import type { Gap } from '../report/report.js';
import { connect } from '../sources/api/connect.js';
import { objectReader } from '../sources/api/object-reader.js';
import { readCluster } from '../sources/api/read-cluster.js';
import { readWarnings } from '../sources/api/warnings.js';
import { readClusterFiles } from '../sources/files/cluster-files.js';
import { listedObjects } from '../sources/files/listed-objects.js';
import type { ObjectReader } from '../sources/registry/prober.js';
import { ageNote } from '../sources/snapshot/read.js';
import type { AuditFlags } from './audit.js';
import type { Progress } from './audit-progress.js';

/** Where an audit's facts come from. It is only ever read. */
export interface AuditedCluster {
  view: ClusterView;
  /** When the facts were read, in epoch milliseconds. */
  asOf: number;
  warnings: readonly Warning[];
  /** Whole objects by `refKey`, where the policy reads more than facts hold. */
  raws: ReadonlyMap<string, KubeObject>;
  notChecked: Gap[];
  readObject?: ObjectReader;
  close(): void;
}

const EVENT = 'Event.core';

const withoutEvents = (why: string): Gap => ({
  reason: `Events, where some controllers and the kubelet say what failed, since ${why}`,
});

export async function readSavedCluster(flags: AuditFlags, policy: Policy): Promise<AuditedCluster> {
  const { cluster = [], assumeComplete = false, namespace } = flags;
  const view = new ClusterView();
  view.coverage.assumeComplete = assumeComplete;
  const raws = new Map<string, KubeObject>();
  const keeps = rawKeeper(policy, namespace);
  const listed = flags.probeRegistries && flags.readSecrets ? listedObjects() : undefined;
  const events = new WarningLog();
  const snapshots = await readClusterFiles(cluster, view, namespace, (fact, raw) => {
    if (keeps(fact)) raws.set(refKey(fact), raw);
    if (fact.kind === EVENT) events.add(raw);
    listed?.keep(fact, raw);
  });
  const now = Date.now();
  const notChecked = snapshots.map(({ file, takenAt }): Gap => ageNote(file, takenAt, now));
  const hasEvents = view.kinds().includes(EVENT) || snapshots.some(({ warnings }) => warnings);
  if (!hasEvents) notChecked.push(withoutEvents('the cluster view has none'));
  return {
    view,
    asOf: Math.min(now, ...snapshots.map(({ takenAt }) => takenAt)),
    warnings: [...snapshots.flatMap(({ warnings = [] }) => warnings), ...events.current(view)],
    raws,
    notChecked,
    readObject: listed?.read,
    close: () => {},
  };
}

/** All namespaces are read even for the audit of one, since their pods hold ports and room on the same nodes. */
export async function readLiveCluster(flags: AuditFlags, policy: Policy, progress: Progress): Promise<AuditedCluster> {
  const { namespace, readSecrets } = flags;
  const view = new ClusterView();
  const asOf = Date.now();
  const raws = new Map<string, KubeObject>();
  const keeps = rawKeeper(policy, namespace);
  const client = await connect(flags);
  try {
    let count = 0;
    const fallbackNamespaces = [namespace ?? client.namespace ?? 'default'];
    await readCluster(client, view, {
      customKinds: producerKindsOf(policy.declared),
      readSecrets,
      fallbackNamespaces,
      onObject(fact, raw) {
        if (keeps(fact)) raws.set(refKey(fact), raw);
        if (++count % 100 === 0) progress.at(`reading the cluster: ${count} objects`);
      },
    });
    const namespaces = namespace === undefined ? undefined : [namespace];
    const warnings = await readWarnings(client, view, { namespaces, fallbackNamespaces });
    return {
      view,
      asOf,
      warnings: warnings ?? [],
      raws,
      notChecked: warnings ? [] : [withoutEvents('RBAC does not allow reading them')],
      readObject: objectReader(client, { readSecrets }),
      close: () => client.close(),
    };
  } catch (error) {
    client.close();
    throw error;
  }
}

/** Whole objects are large, so of a controller's own only the first is kept, and only if a rule names its kind. */
function rawKeeper(policy: Policy, namespace: string | undefined): (fact: Fact) => boolean {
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
