import jsonPatch from 'fast-json-patch';
import { describeDoubts } from '../../checks/doubt.js';
import type { ImageLookup } from '../../checks/images/image-facts.js';
import { toFact } from '../../cluster/facts/fact.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject, Labels } from '../../kube/types.js';
import type { AdmissionRequest, DecidedFinding, Decision } from '../decision.js';
import type { PatchOperation } from '../document.js';
import { mutatesPods, type Policy } from '../policy.js';
import { review } from '../review.js';
import type { PodObject } from '../rules/pod.js';
import { mutate } from './mutate.js';

export const FINDINGS_ANNOTATION = 'podflight.io/findings';
const MUTATIONS_ANNOTATION = 'podflight.io/mutations';

const LONGEST_ANNOTATION = 4096;
// The API server's limit on the total size of an object's annotations.
const MOST_ANNOTATION_BYTES = 256 * 1024;

export interface Mutation {
  /** A JSON Patch for the pod as it was given. Empty if there is nothing to do. */
  patch: PatchOperation[];
  /** What the patch does besides annotating, in words. */
  mutations: readonly string[];
  /** The review of the mutated pod. Absent if the policy annotates no findings. */
  decision?: Decision;
}

function isMutable({ kind, metadata, spec }: KubeObject, { operation, subResource }: AdmissionRequest): boolean {
  const hasContainers = Array.isArray((spec as PodObject['spec'] | undefined)?.containers);
  // The kubelet runs a static pod from a file, so patching its mirror pod would have no effect.
  const isStatic = metadata?.annotations?.['kubernetes.io/config.mirror'] !== undefined;
  return kind === 'Pod' && operation === 'CREATE' && !subResource && !!metadata && hasContainers && !isStatic;
}

/** What the mutating webhook does to a Pod that is being created. Its `metadata.namespace` must be set. */
export function mutationPatch(
  policy: Policy,
  object: KubeObject,
  view: ClusterView,
  request: AdmissionRequest,
  images?: ImageLookup,
): Mutation {
  if (!mutatesPods(policy) || !isMutable(object, request)) return { patch: [], mutations: [] };
  const given = object as PodObject;
  // Rules must not see the annotations of an earlier invocation, or a second invocation could give another result.
  const { pod, mutations } = mutate(policy, { pod: withoutOwnAnnotations(given), isWhole: true }, view);
  const decision = policy.annotateFindings
    ? review(policy, { applied: [{ fact: toFact(pod), raw: pod, previous: null }] }, view, request, images)
    : undefined;
  const earlier = given.metadata.annotations?.[MUTATIONS_ANNOTATION]?.split('\n') ?? [];
  const annotated = withAnnotations(pod, {
    [MUTATIONS_ANNOTATION]: [...new Set([...earlier, ...mutations])].join('\n'),
    [FINDINGS_ANNOTATION]: describeFindings(decision?.findings ?? []),
  });
  // The patch is computed as a diff, so it always applies to the given pod.
  const patch = annotated === given ? [] : (jsonPatch.compare(given, annotated) as PatchOperation[]);
  return { patch, mutations, decision };
}

function describeFindings(findings: readonly DecidedFinding[]): string {
  return findings
    .filter(({ action }) => action !== 'off')
    .map(
      ({ certainty, check, message, doubts, fix }) =>
        `${certainty} ${check}: ${message}${describeDoubts(doubts)}; fix: ${fix}`,
    )
    .join('\n');
}

function withoutOwnAnnotations(pod: PodObject): PodObject {
  const { annotations: all, ...metadata } = pod.metadata;
  const { [FINDINGS_ANNOTATION]: findings, [MUTATIONS_ANNOTATION]: mutations, ...annotations } = all ?? {};
  // Remove an empty map, so that the pod looks the same whether or not it had podflight's annotations.
  if (Object.keys(annotations).length === 0) return all ? { ...pod, metadata } : pod;
  return findings === undefined && mutations === undefined ? pod : { ...pod, metadata: { ...metadata, annotations } };
}

function withAnnotations(pod: PodObject, added: Labels): PodObject {
  let annotated = pod;
  for (const [key, text] of Object.entries(added)) {
    if (!text) continue;
    const value = text.length > LONGEST_ANNOTATION ? `${text.slice(0, LONGEST_ANNOTATION)}...` : text;
    const annotations = { ...annotated.metadata.annotations, [key]: value };
    const bytes = new TextEncoder().encode(Object.entries(annotations).flat().join('')).length;
    if (bytes <= MOST_ANNOTATION_BYTES) annotated = { ...pod, metadata: { ...pod.metadata, annotations } };
  }
  return annotated;
}
