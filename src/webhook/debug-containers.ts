// `kubectl debug` adds a container to a running Pod, through the subresource `ephemeralcontainers`.

import type { Container, KubeObject } from '../kube/types.js';
import type { WebhookRequest } from './admission-review.js';

type Containers = Partial<Record<'containers' | 'ephemeralContainers', Container[]>>;

export function isDebugging({ operation, subResource, object }: WebhookRequest): boolean {
  return operation === 'UPDATE' && subResource === 'ephemeralcontainers' && object?.kind === 'Pod';
}

/** The containers that the request adds, each with its position. Those that are there already cannot be changed. */
export function addedDebugContainers({ object, oldObject }: WebhookRequest): [number, Container][] {
  const listOf = (pod: WebhookRequest['object']): Container[] =>
    (pod?.spec as Containers | undefined)?.ephemeralContainers ?? [];
  return [...listOf(object).entries()].filter(([, { name }]) => !listOf(oldObject).some((old) => old.name === name));
}

/** The Pod as if the new containers were ordinary ones, which every check knows. */
export function withDebugContainers(request: WebhookRequest): KubeObject {
  const spec = request.object?.spec as Containers | undefined;
  const added = addedDebugContainers(request).map(([, container]) => container);
  return { ...request.object, kind: 'Pod', spec: { ...spec, containers: [...(spec?.containers ?? []), ...added] } };
}
