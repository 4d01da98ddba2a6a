// Models the scheduler's NodeVolumeLimits plugin: pkg/scheduler/framework/plugins/nodevolumelimits/csi.go in
// kubernetes/kubernetes.

import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { claimNamesOf } from '../../cluster/indexes/storage.js';
import { counted } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { type FilterContext, NO_FILTERS, type NodeFilter, type PodBatch, UNLIMITED } from '../placement/filter.js';
import { predictBinding } from './binding.js';
import { driverOf, type PodClaim } from './pod-claims.js';

export const volumeAttachLimit = defineCheck({
  id: 'volume-attach-limit',
  family: 'volumes',
  reads: ['CSINode', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume'],
  blocksAt: ['scheduling', 'mounting'],
  growsWithReplicas: true,
  doc: {
    summary: 'The nodes can attach no more volumes',
    symptom: 'The pod is Pending: "exceed max volume count".',
    cause:
      'Each node attaches a limited number of volumes per CSI driver. As with CPU and memory, the finding is certain only if the pods would not fit even on empty nodes.',
    fix: 'Use fewer volumes, or add nodes.',
    cluster: documents(
      exampleNode('n1'),
      exampleCsiNode('n1', 'allocatable: {count: 1}'),
      exampleDisk('one'),
      exampleDisk('two'),
      examplePod('db', mounting('one', 'nodeName: n1')),
    ),
    failing: examplePod('report', mounting('two')),
    passing: examplePod('report', mounting('one')),
  },
  warm: (view) => void view.index(podsWithClaims),
  filters(batch, context) {
    if (batch.claims.length === 0 || batch.pod.spec.nodeName) return NO_FILTERS;
    const drivers = new Set(batch.claims.flatMap((claim) => driverOf(context, claim) ?? []));
    return [...drivers].map((driver) => limitFilter(driver, batch, context));
  },
});

const podsWithClaims = groupedIndex(['Pod'], (pod) =>
  pod.nodeName && claimNamesOf(pod).length > 0 ? [pod.nodeName] : [],
);

function driverOfClaim(context: FilterContext, namespace: string, name: string): string | undefined {
  const { view } = context;
  const claim = view.getCached('PersistentVolumeClaim', namespace, name);
  return claim && driverOf(context, { binding: predictBinding(view, claim) });
}

function limitFilter(driver: string, batch: PodBatch, context: FilterContext): NodeFilter {
  const { view, mode } = context;
  const claims = batch.claims.filter((claim) => driverOf(context, claim) === driver);
  const keyOf = ({ namespace, name }: Pick<PodClaim, 'namespace' | 'name'>): string => `${namespace}/${name}`;
  const shared = new Set(claims.filter(({ isPerPod }) => !isPerPod).map(keyOf));
  const perPod = claims.filter(({ isPerPod }) => isPerPod).length;
  const limitOf = (node: NodeInfo): number =>
    view.getCached('CSINode', '', node.name)?.drivers.find(({ name }) => name === driver)?.attachLimit ?? UNLIMITED;
  return {
    shortReason: 'at the limit of attached volumes',
    podCapacity(node) {
      const limit = limitOf(node);
      if (limit === UNLIMITED) return limit;
      // Most nodes would stay far below the limit even if every claim on them were of this driver.
      let most = shared.size + perPod * batch.count;
      for (const pod of view.index(podsWithClaims).get(node.name) ?? []) most += claimNamesOf(pod).length;
      if (most <= limit) return UNLIMITED;
      const attached = new Set<string>();
      for (const pod of mode.podsOn(node)) {
        for (const name of claimNamesOf(pod)) {
          if (driverOfClaim(context, pod.namespace, name) === driver)
            attached.add(keyOf({ namespace: pod.namespace, name }));
        }
      }
      const added = [...shared].filter((key) => !attached.has(key)).length;
      const left = limit - attached.size - added;
      if (perPod === 0) return added === 0 || left >= 0 ? UNLIMITED : 0;
      return Math.max(0, Math.floor(left / perPod));
    },
    admitsCopyOf: (node) => limitOf(node) >= shared.size + perPod,
    explain(nodes, where) {
      const limit = nodes.reduce((most, node) => Math.max(most, limitOf(node)), 0);
      return {
        field: claims[0]?.field ?? batch.subject.specPath,
        cause: driver,
        message: `each pod needs ${counted(shared.size + perPod, 'volume')} of ${driver}, which would exceed the limit of ${limit} on ${where}`,
        schedulerMessage: 'exceed max volume count',
        fix: 'use fewer volumes, or add nodes',
        newNodes: 'help',
      };
    },
  };
}
