import type { CheckContext, ClaimSummary } from '../../checks/context.js';
import type { Subject } from '../../checks/subject.js';
import type { NodeFact } from '../../cluster/facts/node.js';
import { gapOf, NO_NODES } from '../../cluster/gap.js';
import { containersOf, type PlacedContainer } from '../../kube/containers.js';
import { imageReferenceOf } from '../../kube/image-reference.js';
import type { Container, PodSpec } from '../../kube/types.js';
import { unknown } from './unknown.js';

/** Each fact is computed only when a schema reads it. */
export type FactSources = Readonly<Record<string, () => unknown>>;

export const CLUSTER_FACTS = ['eligibleNodes', 'zones', 'replicas', 'fittingReplicas', 'claims'] as const;
export const POD_FACTS = ['images'] as const;
export const CONTAINER_FACTS = ['image', 'role'] as const;

/** The facts that an autoscaler can change by adding nodes. */
export const NODE_FACTS: readonly string[] = ['eligibleNodes', 'zones', 'fittingReplicas'];

type SourcesOf<Names extends readonly string[]> = Record<Names[number], () => unknown>;

function lazily(sources: FactSources, onRead?: (name: string) => void): object {
  const values = new Map<string, unknown>();
  const object = {};
  for (const [name, compute] of Object.entries(sources)) {
    const get = (): unknown => {
      onRead?.(name);
      if (!values.has(name)) values.set(name, compute());
      return values.get(name);
    };
    Object.defineProperty(object, name, { get, enumerable: true });
  }
  return object;
}

/** The target with one more field, `facts`, which `additionalProperties` and the like do not count. */
export function withFacts(target: object, sources: FactSources, onRead?: (name: string) => void): object {
  let facts: object | undefined;
  return new Proxy(target, {
    get: (fields, key) => {
      if (key !== 'facts') return Reflect.get(fields, key);
      facts ??= lazily(sources, onRead);
      return facts;
    },
  });
}

function imageFact({ name, image }: Container): object {
  const reference =
    imageReferenceOf(image) ?? unknown(gapOf('not-modelled', `the image of container ${name} cannot be read`));
  const { registry, repository, digest, tag = digest ? undefined : 'latest' } = reference;
  return { registry, repository, ...(tag && { tag }), ...(digest && { digest }) };
}

export function podFacts(spec: PodSpec): SourcesOf<typeof POD_FACTS> {
  return { images: () => containersOf(spec).map(({ container }) => imageFact(container)) };
}

export function containerFacts({ container, role }: PlacedContainer<Container>): SourcesOf<typeof CONTAINER_FACTS> {
  return { image: () => imageFact(container), role: () => role };
}

function zoneOf({ labels }: NodeFact): string | undefined {
  return labels['topology.kubernetes.io/zone'] ?? labels['failure-domain.beta.kubernetes.io/zone'];
}

function claimFact({ name, storageClass, zones }: ClaimSummary, namespace: string, { view }: CheckContext): object {
  const none = (kind: 'StorageClass' | 'PersistentVolume'): undefined => {
    const claim = view.get('PersistentVolumeClaim', namespace, name);
    const gap = claim.state === 'unknown' ? claim.gap : view.gap(kind);
    return gap ? unknown(gap) : undefined;
  };
  return lazily({
    name: () => name,
    storageClass: () => storageClass ?? none('StorageClass'),
    zones: () => zones ?? none('PersistentVolume') ?? [],
  });
}

export function clusterFacts(subject: Subject, context: CheckContext): SourcesOf<typeof CLUSTER_FACTS> {
  const noNodes = (): never => unknown(context.view.gap('Node') ?? NO_NODES);
  const nodes = (): readonly NodeFact[] => context.feasibleNodes() ?? noNodes();
  return {
    eligibleNodes: () => nodes().length,
    zones: () => [...new Set(nodes().map(zoneOf))].filter((zone) => zone !== undefined).sort(),
    replicas: () => (subject.object.kind === 'DaemonSet' && !context.feasibleNodes() ? noNodes() : subject.replicas),
    fittingReplicas: () =>
      context.fittingReplicas() ??
      unknown(context.view.gap('Node') ?? gapOf('not-in-view', 'placement was not checked')),
    claims: () => context.claims().map((claim) => claimFact(claim, subject.object.namespace, context)),
  };
}
