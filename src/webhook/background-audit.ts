import { auditOwner } from '../audit/audit.js';
import { addToOwner } from '../audit/owners.js';
import type { Owner, When } from '../audit/types.js';
import type { Certainty } from '../checks/finding.js';
import type { PodOrWorkload } from '../cluster/pod-or-workload.js';
import { POD_AND_WORKLOAD_KINDS } from '../cluster/pod-or-workload.js';
import type { ClusterView } from '../cluster/view.js';
import type { Policy } from '../policy/policy.js';
import { IN_BACKGROUND, Pacer } from '../sources/api/pacer.js';
import { withDeviceSelectors } from '../sources/cel/on-demand.js';
import { distinct } from '../util/distinct.js';
import { grouped } from '../util/grouped.js';

// Audits the webhook's own view in the background, and counts the stuck workloads for metrics.

/** The namespaces with the most stuck workloads get a label of their own. */
const MOST_NAMESPACES = 50;
/** No namespace can have this name. */
const OTHER_NAMESPACES = '_other';

/** How many workloads are stuck for one reason. */
export interface StuckCount {
  labels: { when: When; check: string; certainty: Certainty; namespace: string };
  workloads: number;
}

type StuckLabels = StuckCount['labels'];

export interface BackgroundAuditParts {
  view: ClusterView;
  policy(): Policy;
  /** How long a pod that shows no error may take to start. */
  stuckAfterMs: number;
}

export async function countStuckWorkloads(parts: BackgroundAuditParts): Promise<StuckCount[]> {
  const { view } = parts;
  const pacer = new Pacer(IN_BACKGROUND);
  const found: StuckLabels[] = [];
  for (const namespace of new Set(POD_AND_WORKLOAD_KINDS.flatMap((kind) => view.namespacesWith(kind)))) {
    const owners = new Map<string, Owner>();
    for (const kind of POD_AND_WORKLOAD_KINDS) {
      for (const fact of view.each(kind, namespace)) {
        addToOwner(owners, fact as PodOrWorkload, view);
        if (pacer.isDue()) await pacer.rest();
      }
    }
    for (const owner of owners.values()) {
      found.push(...(await withDeviceSelectors(view, async () => view.work.limited(() => labelsOf(owner, parts)))));
      if (pacer.isDue()) await pacer.rest();
    }
  }
  return countsOf(found);
}

function labelsOf(listed: Owner, { view, policy, stuckAfterMs }: BackgroundAuditParts): StuckLabels[] {
  // The view has moved on since the owner's objects were listed.
  const current = <F extends PodOrWorkload>({ kind, namespace, name }: F): F[] => {
    const fact = view.getCached(kind, namespace, name) as F | undefined;
    return fact && !fact.deleting ? [fact] : [];
  };
  const now = Date.now();
  const { findings } = auditOwner(
    { ...listed, workloads: listed.workloads.flatMap(current), pods: listed.pods.flatMap(current) },
    // Rules read whole objects, and the view has neither those nor Events.
    {
      view,
      policy: { ...policy(), rules: new Map() },
      now,
      graceCutoff: now - stuckAfterMs,
      warningsAbout: () => [],
      rawOf: () => undefined,
    },
  );
  const shown = findings.filter(({ action }) => action !== 'off');
  return distinct(
    shown.map(({ when, check, certainty }) => ({ when, check, certainty, namespace: listed.namespace })),
    keyOf,
  );
}

const keyOf = (labels: StuckLabels): string => Object.values(labels).join(' ');

function countsOf(found: readonly StuckLabels[]): StuckCount[] {
  const byNamespace = [...grouped(found, ({ namespace }) => namespace)].sort(
    ([a, some], [b, others]) => others.length - some.length || a.localeCompare(b),
  );
  const bounded = byNamespace.flatMap(([, all], rank) =>
    rank < MOST_NAMESPACES ? all : all.map((labels) => ({ ...labels, namespace: OTHER_NAMESPACES })),
  );
  return [...grouped(bounded, keyOf).values()].map((all) => ({ labels: all[0] as StuckLabels, workloads: all.length }));
}
