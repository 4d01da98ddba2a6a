import { podSpec, podStatus } from '../../kube/schema/pod.js';
import { boolean, each, list, object, string, strings } from '../../kube/schema/schema.js';
import type { KubeObject, RawPodSpec } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import type { FactMeta } from './meta.js';
import { withResizedRequests } from './pod-resize.js';
import { type PodSpecFact, podSpecFactSchema, projectPodSpec } from './pod-spec.js';
import { type PodStatusFact, projectPodStatus, type RawPodStatus } from './pod-status.js';

export interface PodFact extends FactMeta<'Pod'> {
  /** Without `nodeName`, so that a controller's pods can share one spec. */
  spec: PodSpecFact;
  nodeName?: string;
  status: PodStatusFact;
}

function projectPod(meta: FactMeta<'Pod'>, raw: KubeObject): PodFact {
  const status = raw.status as RawPodStatus | undefined;
  const written = projectPodSpec(raw.spec as RawPodSpec | undefined, meta.controller !== undefined);
  const spec = withResizedRequests(written, status);
  const nodeName = spec.nodeName;
  spec.nodeName = undefined;
  // Every field is listed explicitly, which gives the smallest object in memory. A view may hold 150,000 pods.
  const { kind, namespace, name, uid, labels, annotations, controller, deleting, createdAt } = meta;
  return {
    kind,
    namespace,
    name,
    uid,
    labels,
    annotations,
    controller,
    deleting,
    createdAt,
    spec,
    nodeName,
    status: projectPodStatus(status),
  };
}

/** A finished pod uses no resources. The scheduler ignores it, and a quota counts it only in `count/pods`. */
export function isFinished({ status }: PodFact): boolean {
  return status.phase === 'Succeeded' || status.phase === 'Failed';
}

const statusSchema = object(
  {
    phase: string,
    images: strings,
    troubles: list(object(each('container image message', string), { reason: string })),
  },
  { ready: boolean },
);

export const POD_KIND: KindDescriptor<PodFact> = {
  ...namespaced('v1', 'pods'),
  project: projectPod,
  objectFields: { spec: podSpec, status: podStatus },
  factSchema: factSchema({ nodeName: string }, { spec: podSpecFactSchema, status: statusSchema }),
};

/** Whether the pod's containers run, or have run. A container that keeps crashing does not count. */
export function hasStarted({ status }: PodFact): boolean {
  return status.ready || status.phase === 'Succeeded' || (status.phase === 'Running' && !status.troubles);
}
