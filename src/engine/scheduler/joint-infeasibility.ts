import type { PodBatch } from '../../checks/placement/filter.js';
import { termMatches } from '../../checks/placement/term-pods.js';
import { otherScheduler } from '../../checks/placement/unknown-scheduler.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { antiAffinityTerms } from '../../kube/pod-affinity.js';
import { addressesClash, hostPortsOf } from '../../kube/ports.js';
import { labelValue } from '../../kube/selectors.js';
import { mayGainNodes } from '../autoscaler/scale-up.js';
import { unresolvableMode } from './filter-modes.js';
import { candidatesOf, podCapacityOn } from './fit.js';
import type { Framework } from './framework.js';
import type { Stall } from './schedule-batch.js';

const MOST_RIVALS_PAIRED = 16;

/** Whether the loser or one of its rivals stays stuck in every order of placing. */
export function cannotAllRun(
  loser: PodBatch,
  { failure, cause }: Stall,
  batches: readonly PodBatch[],
  framework: Framework,
): boolean {
  if (!lasts(loser)) return false;
  const rivals = batches.filter((batch) => batch !== loser && lasts(batch));
  if (failure?.exclusive === 'hostPort') return runsOutOfPorts(loser, rivals, framework);
  if (failure?.exclusive === 'topologyDomain')
    return !mayGainNodes(framework) && runsOutOfDomains(loser, rivals, framework);
  return failure?.exclusive === 'claim' && cannotShare(cause, loser, rivals, framework);
}

function lasts({ pod: { spec } }: PodBatch): boolean {
  return (spec.restartPolicy ?? 'Always') === 'Always' && !otherScheduler(spec);
}

function nodesFor(batch: PodBatch, framework: Framework): NodeInfo[] {
  const filters = framework
    .filters(batch, unresolvableMode(batch, framework))
    .filter(({ dependsOn }) => dependsOn !== 'topology');
  return [...candidatesOf(batch, filters, framework)].filter((node) => podCapacityOn(node, filters, 1) > 0);
}

function runsOutOfPorts(loser: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const mayGrow = mayGainNodes(framework);
  // A new node has the port free, unless a DaemonSet wants it there too.
  const isShort = (group: readonly PodBatch[]): boolean =>
    (group.some(({ targets }) => targets) || !mayGrow) &&
    group.reduce((sum, { count }) => sum + count, 0) > new Set(group.flatMap((one) => nodesFor(one, framework))).size;
  return hostPortsOf(loser.pod.spec).some(({ id, address }) => {
    const addressOf = ({ pod }: PodBatch): string | undefined =>
      hostPortsOf(pod.spec).find((port) => port.id === id && addressesClash(port.address, address))?.address;
    const rivals = others.filter(addressOf);
    const alike = rivals.filter((rival) => addressOf(rival) === address);
    return isShort([loser, ...alike]) || rivals.slice(0, MOST_RIVALS_PAIRED).some((rival) => isShort([loser, rival]));
  });
}

/** Pods that all repel each other need a domain each. */
function runsOutOfDomains(loser: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const terms = [loser, ...others].flatMap(({ pod }) => antiAffinityTerms(pod.spec));
  return [...new Set(terms.map(({ topologyKey }) => topologyKey))].some((key) => {
    const excludes = (a: PodBatch, b: PodBatch): boolean => {
      const target = { namespace: b.subject.object.namespace, labels: b.pod.labels };
      return antiAffinityTerms(a.pod.spec).some(
        (term) => term.topologyKey === key && termMatches(framework.view, term, a.subject.object.namespace, target),
      );
    };
    // A pod with a nodeName passes no anti-affinity filter.
    const areApart = (a: PodBatch, b: PodBatch): boolean =>
      !a.pod.spec.nodeName && !b.pod.spec.nodeName && (excludes(a, b) || excludes(b, a));
    const isShort = (group: readonly PodBatch[]): boolean => {
      const nodes = group.flatMap((batch) => nodesFor(batch, framework));
      const domains = new Set(nodes.map(({ labels }) => labelValue(labels, key)));
      const needed = group.reduce((sum, batch) => sum + (areApart(batch, batch) ? batch.count : 1), 0);
      return !domains.has(undefined) && needed > domains.size;
    };
    const rivals = others.filter((other) => areApart(loser, other)).slice(0, MOST_RIVALS_PAIRED);
    const clique = [loser];
    for (const rival of rivals) if (clique.every((member) => areApart(member, rival))) clique.push(rival);
    return isShort(clique) || rivals.some((rival) => isShort([loser, rival]));
  });
}

/** The claim serves one pod, or one node and the pods have none in common. */
function cannotShare(claimName: string, loser: PodBatch, others: readonly PodBatch[], framework: Framework): boolean {
  const claim = loser.claims.find(({ name }) => name === claimName);
  if (!claim) return false;
  const rivals = others.filter(({ claims }) =>
    claims.some(({ name, namespace, isMounted }) => name === claim.name && namespace === claim.namespace && isMounted),
  );
  if (claim.spec.accessModes?.includes('ReadWriteOncePod')) return rivals.length > 0;
  const own = new Set(nodesFor(loser, framework));
  return rivals.some((rival) => !nodesFor(rival, framework).some((node) => own.has(node)));
}
