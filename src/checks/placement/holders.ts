// Names the existing pods that block a new pod (the "holders") in a finding's message.

import { describeRef } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { topOwner } from '../../cluster/owners.js';
import { listed } from '../../util/phrases.js';
import type { FilterContext, PodBatch } from './filter.js';

const MOST_HOLDERS_COUNTED = 64;
const HOLDERS_SHOWN = 3;

/** A quick test that may miss siblings. The view shares equal parts of facts, also between namespaces. */
export function haveOneController(pod: PodFact, other: PodFact | undefined): boolean {
  return !!pod.controller && pod.controller === other?.controller && pod.namespace === other.namespace;
}

/** One pod of each controller, and every bare pod. */
export function onePerController(pods: Iterable<PodFact>): PodFact[] {
  const controllers = new Set<string>();
  const found: PodFact[] = [];
  let last: PodFact | undefined;
  for (const pod of pods) {
    const { controller } = pod;
    if (pod === last || haveOneController(pod, last)) continue;
    last = pod;
    const key = controller && controller.kind !== 'Node' && `${pod.namespace}/${controller.kind}/${controller.name}`;
    if (key && controllers.has(key)) continue;
    if (key) controllers.add(key);
    found.push(pod);
  }
  return found;
}

/** Names the workloads that own the pods. */
export function nameHolders(holders: readonly PodFact[], { subject }: PodBatch, { view }: FilterContext): string {
  const own = describeRef(subject.object);
  const nameOf = (pod: PodFact): string => {
    const name = describeRef(topOwner(view, pod));
    return name === own ? 'its own pods' : name;
  };
  if (holders.length <= MOST_HOLDERS_COUNTED) return listed(holders.map(nameOf).sort());
  return `${[...new Set(firstByName(holders).map(nameOf))].join(', ')} and many more`;
}

/** The first few pods by name. The result does not depend on the input's order, and needs no full sort. */
function firstByName(pods: readonly PodFact[]): PodFact[] {
  const order = (a: PodFact, b: PodFact): number =>
    (a.name === b.name ? a.namespace < b.namespace : a.name < b.name) ? -1 : 1;
  let first: PodFact[] = [];
  for (const pod of pods) {
    const latest = first[HOLDERS_SHOWN - 1];
    if (!latest || order(pod, latest) < 0) first = [...first, pod].sort(order).slice(0, HOLDERS_SHOWN);
  }
  return first;
}

export function isDaemon(pod: PodFact): boolean {
  return pod.controller?.kind === 'DaemonSet';
}
