// Proves by counting that the workloads of one change cannot all run, in whatever order they are scheduled.

import type { PodBatch } from '../../checks/placement/filter.js';
import { termMatches } from '../../checks/placement/term-pods.js';
import { otherScheduler } from '../../checks/placement/unknown-scheduler.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { antiAffinityTerms } from '../../kube/pod-affinity.js';
import { addressesClash, hostPortsOf } from '../../kube/ports.js';
import { labelValue } from '../../kube/selectors.js';
import { mayGainNodes } from '../autoscaler/signs.js';
import { unresolvableMode } from './filter-modes.js';
import { candidatesOf, podCapacityOn } from './fit.js';
import type { Framework } from './framework.js';
import type { Stall } from './schedule-batch.js';

const MOST_COMPETITORS_PAIRED = 16;

/** Whether the failed batch, or a batch that competes with it, stays unschedulable in every scheduling order. */
export function cannotAllRun(
  failed: PodBatch,
  { failure, cause }: Stall,
  batches: readonly PodBatch[],
  framework: Framework,
): boolean {
  if (!holdsNodePermanently(failed)) return false;
  const competitors = batches.filter((batch) => batch !== failed && holdsNodePermanently(batch));
  if (failure?.exclusive === 'hostPort') return runsOutOfPorts(failed, competitors, framework);
  if (failure?.exclusive === 'topologyDomain')
    return !mayGainNodes(framework) && runsOutOfDomains(failed, competitors, framework);
  return failure?.exclusive === 'claim' && cannotShare(cause, failed, competitors, framework);
}

function holdsNodePermanently({ pod: { spec } }: PodBatch): boolean {
  return (spec.restartPolicy ?? 'Always') === 'Always' && !otherScheduler(spec);
}

function nodesFor(batch: PodBatch, framework: Framework): NodeInfo[] {
  const filters = framework
    .filters(batch, unresolvableMode(batch, framework))
    .filter(({ dependsOn }) => dependsOn !== 'topology');
  return [...candidatesOf(batch, filters, framework)].filter((node) => podCapacityOn(node, filters, 1) > 0);
}

function runsOutOfPorts(failed: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const mayScaleUp = mayGainNodes(framework);
  // The port is free on a new node, unless a DaemonSet needs it there too.
  const hasTooFew = (group: readonly PodBatch[]): boolean =>
    (group.some(({ targets }) => targets) || !mayScaleUp) &&
    group.reduce((sum, { count }) => sum + count, 0) > new Set(group.flatMap((one) => nodesFor(one, framework))).size;
  return hostPortsOf(failed.pod.spec).some(({ id, address }) => {
    const addressOf = ({ pod }: PodBatch): string | undefined =>
      hostPortsOf(pod.spec).find((port) => port.id === id && addressesClash(port.address, address))?.address;
    const competitors = others.filter(addressOf);
    const onSameAddress = competitors.filter((competitor) => addressOf(competitor) === address);
    return (
      hasTooFew([failed, ...onSameAddress]) ||
      competitors.slice(0, MOST_COMPETITORS_PAIRED).some((competitor) => hasTooFew([failed, competitor]))
    );
  });
}

/** If every pair of pods in a group has anti-affinity, each pod needs its own topology domain. */
function runsOutOfDomains(failed: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const terms = [failed, ...others].flatMap(({ pod }) => antiAffinityTerms(pod.spec));
  return [...new Set(terms.map(({ topologyKey }) => topologyKey))].some((key) => {
    const excludes = (a: PodBatch, b: PodBatch): boolean => {
      const target = { namespace: b.subject.object.namespace, labels: b.pod.labels };
      return antiAffinityTerms(a.pod.spec).some(
        (term) => term.topologyKey === key && termMatches(framework.view, term, a.subject.object.namespace, target),
      );
    };
    // A pod with a nodeName skips the scheduler, so anti-affinity does not apply to it.
    const areApart = (a: PodBatch, b: PodBatch): boolean =>
      !a.pod.spec.nodeName && !b.pod.spec.nodeName && (excludes(a, b) || excludes(b, a));
    const hasTooFew = (group: readonly PodBatch[]): boolean => {
      const nodes = group.flatMap((batch) => nodesFor(batch, framework));
      const domains = new Set(nodes.map(({ labels }) => labelValue(labels, key)));
      const needed = group.reduce((sum, batch) => sum + (areApart(batch, batch) ? batch.count : 1), 0);
      return !domains.has(undefined) && needed > domains.size;
    };
    const competitors = others.filter((other) => areApart(failed, other)).slice(0, MOST_COMPETITORS_PAIRED);
    const clique = [failed];
    for (const competitor of competitors)
      if (clique.every((member) => areApart(member, competitor))) clique.push(competitor);
    return hasTooFew(clique) || competitors.some((competitor) => hasTooFew([failed, competitor]));
  });
}

/** Whether the claim is ReadWriteOncePod, or attaches to one node while its pods have no feasible node in common. */
function cannotShare(claimName: string, failed: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const claim = failed.claims.find(({ name }) => name === claimName);
  if (!claim) return false;
  const competitors = others.filter(({ claims }) =>
    claims.some(({ name, namespace, isMounted }) => name === claim.name && namespace === claim.namespace && isMounted),
  );
  if (claim.spec.accessModes?.includes('ReadWriteOncePod')) return competitors.length > 0;
  const own = new Set(nodesFor(failed, framework));
  return competitors.some((competitor) => !nodesFor(competitor, framework).some((node) => own.has(node)));
}
