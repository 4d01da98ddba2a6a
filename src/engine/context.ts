import type { CheckContext, ClaimSummary } from '../checks/context.js';
import type { Subject } from '../checks/subject.js';
import { claimsOf } from '../checks/subject.js';
import type { PodClaim } from '../checks/volumes/pod-claims.js';
import { topologyOf, zonesOf } from '../checks/volumes/volume-topology.js';
import type { NodeFact } from '../cluster/facts/node.js';
import { storageClassOfVolume } from '../cluster/facts/storage.js';
import { feasibleNodes } from './scheduler/feasible-nodes.js';
import type { Framework } from './scheduler/framework.js';

/** Builds the context that checks get for one subject. Each answer is computed only when a check asks for it. */
export function contextFor(subject: Subject, framework: Framework, fitting: number | undefined): CheckContext {
  const { view, change, subjects, declared, reveal, images, notChecked, mayGainNodes } = framework.context;
  let feasible: readonly NodeFact[] | undefined;
  return {
    view,
    change,
    subjects,
    declared,
    reveal,
    images,
    notChecked,
    feasibleNodes() {
      feasible ??= feasibleNodes(subject, framework);
      return feasible;
    },
    mayGainNodes,
    fittingReplicas: () => fitting,
    claims: () => [...claimsOf(subject).keys()].map(summarise),
  };
}

function summarise({ name, binding, spec }: PodClaim): ClaimSummary {
  if (binding.state === 'bound') {
    const storageClass = storageClassOfVolume(binding.volume) || undefined;
    return { name, storageClass, zones: zonesOf(topologyOf(binding.volume)) };
  }
  return { name, storageClass: (binding.state === 'open' ? binding.className : spec.storageClassName) || undefined };
}
