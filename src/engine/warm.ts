import { CHECKS } from '../checks/list.js';
import { antiAffinityTermIndex } from '../cluster/indexes/anti-affinity.js';
import { autoscalerSigns } from '../cluster/indexes/autoscalers.js';
import { taintKeys } from '../cluster/indexes/node-queries.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import { podLabels } from '../cluster/indexes/pod-labels.js';
import {
  claimUsers,
  driverTopologies,
  freeVolumes,
  registeredDrivers,
  reservedVolumes,
} from '../cluster/indexes/storage.js';
import { childrenOf } from '../cluster/owners.js';
import { kubeletMinors } from '../cluster/version.js';
import type { ClusterView } from '../cluster/view.js';
import { podsWithDevices } from './admission/device-tolerations.js';
import { byClass, byNodeLabel } from './impact/affected.js';
import { byTemplateSource } from './subject/pod-sets.js';

/** Builds the indexes now, so that no review has to wait for one. This is cheapest while the view is still empty. */
export function warmIndexes(view: ClusterView): void {
  view.index(nodeTable);
  view.index(taintKeys);
  view.index(kubeletMinors);
  view.index(podLabels);
  view.index(byTemplateSource);
  view.index(byNodeLabel);
  view.index(byClass);
  view.index(podsWithDevices);
  view.index(antiAffinityTermIndex);
  view.index(autoscalerSigns);
  view.index(claimUsers);
  view.index(freeVolumes);
  view.index(reservedVolumes);
  view.index(registeredDrivers);
  view.index(driverTopologies);
  childrenOf(view, { kind: 'Pod', namespace: '', name: '' });
  for (const check of CHECKS) check.warm?.(view);
}
