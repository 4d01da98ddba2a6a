import { namespaceLabelsOf } from '../../cluster/admission-match.js';
import type { ClusterView } from '../../cluster/view.js';
import { admittedSpec } from '../../kube/admitted-pod.js';
import { containersOf } from '../../kube/containers.js';
import { hostMatches } from '../../kube/image-hosts.js';
import { imageReferenceOf } from '../../kube/image-reference.js';
import { resourceFaults } from '../../kube/resource-faults.js';
import type { Container, PodSpec } from '../../kube/types.js';
import type { Matching, Scope } from '../match.js';
import type { Policy } from '../policy.js';
import { containerFacts, type FactSources, podFacts, withFacts } from '../rules/facts.js';
import { type PodObject, type ResolvedPod, readableContainer, readablePod } from '../rules/pod.js';
import type { Rule } from '../rules/rule.js';
import { Unknown } from '../rules/unknown.js';
import { mirrored } from './mirrors.js';

export interface Mutated extends ResolvedPod {
  /** A description of each mutation. */
  mutations: readonly string[];
}

const MOST_ROUNDS = 4;

/** The pod after the policy's mirrors, pull Secrets and patches. Mutating the result changes nothing more. */
export function mutate(policy: Policy, resolved: ResolvedPod, view: ClusterView): Mutated {
  const unpatched = withRegistries(policy, { ...resolved, mutations: [] }, view);
  let current = unpatched;
  // One patch can make another rule fail or match.
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const patched = matching(policy.patchingRules, current.pod, view).reduce(withPatch, current);
    if (patched === current) return current;
    current = withRegistries(policy, patched, view);
  }
  // The patches undo each other, so none can be trusted.
  return unpatched;
}

function matching<T>(entries: readonly Matching<T>[], { metadata }: PodObject, view: ClusterView): T[] {
  if (entries.length === 0) return [];
  const { namespace = 'default', labels = {} } = metadata;
  const objects = [{ kind: 'Pod', name: '', labels }];
  const scope: Scope = { namespace, namespaceLabels: namespaceLabelsOf(view, namespace), objects };
  return entries.filter(({ matches }) => matches(scope));
}

function withSpec(before: Mutated, spec: PodSpec, done: readonly string[]): Mutated {
  return done.length ? { ...before, pod: { ...before.pod, spec }, mutations: [...before.mutations, ...done] } : before;
}

function mapContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  const { containers, initContainers } = spec;
  const changed = { ...spec, containers: containers.map(change) };
  return initContainers ? { ...changed, initContainers: initContainers.map(change) } : changed;
}

function withRegistries(policy: Policy, before: Mutated, view: ClusterView): Mutated {
  return withPullSecrets(policy, withMirrors(policy, before, view), view);
}

function withMirrors(policy: Policy, before: Mutated, view: ClusterView): Mutated {
  const mirrors = matching(policy.mirrors, before.pod, view);
  if (mirrors.length === 0) return before;
  const done: string[] = [];
  const rewrite = (image: string): string => {
    const result = mirrored(image, mirrors);
    if (result !== image) done.push(`rewrote image ${image} to ${result}`);
    return result;
  };
  const spec = mapContainers(before.pod.spec, (each) => (each.image ? { ...each, image: rewrite(each.image) } : each));
  spec.volumes &&= spec.volumes.map((volume) => {
    const { image } = volume;
    return image?.reference ? { ...volume, image: { ...image, reference: rewrite(image.reference) } } : volume;
  });
  return withSpec(before, spec, done);
}

/** The image as the mirrors that apply to the pod rewrite it. */
export function mirroredFor(policy: Policy, pod: PodObject, image: string, view: ClusterView): string {
  return mirrored(image, matching(policy.mirrors, pod, view));
}

function withPullSecrets(policy: Policy, before: Mutated, view: ClusterView): Mutated {
  const offers = matching(policy.pullSecrets, before.pod, view);
  if (offers.length === 0) return before;
  const { metadata, spec } = before.pod;
  const registries = [
    ...containersOf(spec).map(({ container }) => container.image),
    ...(spec.volumes ?? []).map(({ image }) => image?.reference),
  ].flatMap((image) => imageReferenceOf(image)?.registry ?? []);
  const imagePullSecrets = [...(spec.imagePullSecrets ?? [])];
  const done: string[] = [];
  for (const { registry, secret } of offers) {
    const isWanted = registries.some((host) => hostMatches(registry, host));
    if (!isWanted || imagePullSecrets.some(({ name }) => name === secret)) continue;
    if (!view.getCached('Secret', metadata.namespace ?? 'default', secret)) continue;
    imagePullSecrets.push({ name: secret });
    done.push(`added pull Secret ${secret} for ${registry}`);
  }
  return withSpec(before, { ...spec, imagePullSecrets }, done);
}

/**
 * The patched target, but only if the rule fails without the patch and passes with it. So every patch is idempotent.
 */
function cured<T extends object>(rule: Rule, target: T, read: (target: T) => [object, FactSources]): T | undefined {
  const holds = (candidate: T): boolean => rule.violations(withFacts(...read(candidate))).length === 0;
  try {
    const patched = holds(target) ? undefined : rule.patched(target);
    return patched && holds(patched) ? patched : undefined;
  } catch (error) {
    if (error instanceof Unknown) return undefined;
    throw error;
  }
}

/**
 * Drops the values that admission copied from the old RuntimeClass or PriorityClass. Admission runs again after the
 * patch, and refuses a pod whose values contradict the new class.
 */
function withoutStaleValues(before: PodSpec, patched: PodSpec): PodSpec {
  const spec = { ...patched };
  if (spec.runtimeClassName !== before.runtimeClassName) delete spec.overhead;
  if (spec.priorityClassName !== before.priorityClassName) {
    delete spec.priority;
    delete spec.preemptionPolicy;
  }
  return spec;
}

const faultsIn = (spec: PodSpec): number => resourceFaults(admittedSpec(spec, {}, { limitRanges: [] })).length;

/** Applies a rule's patch, unless the API server would then refuse the pod, such as for a limit below its request. */
function withPatch(before: Mutated, rule: Rule): Mutated {
  const after = withCures(before, rule);
  return after !== before && faultsIn(after.pod.spec) > faultsIn(before.pod.spec) ? before : after;
}

function withCures(before: Mutated, rule: Rule): Mutated {
  const { isWhole, mutations } = before;
  if (rule.target === 'pod') {
    const pod = cured(rule, before.pod, (each) => [readablePod({ pod: each, isWhole }), podFacts(each.spec)]);
    if (!pod) return before;
    const spec = withoutStaleValues(before.pod.spec, pod.spec);
    return { pod: { ...pod, spec }, isWhole, mutations: [...mutations, `applied rule ${rule.id}`] };
  }
  const { spec } = before.pod;
  const replacements = new Map<Container, Container>();
  for (const placed of containersOf(spec)) {
    const patched = cured(rule, placed.container, (container) => [
      readableContainer(container, isWhole),
      { ...podFacts(spec), ...containerFacts({ ...placed, container }) },
    ]);
    if (patched) replacements.set(placed.container, patched);
  }
  const done = [...replacements.keys()].map(({ name }) => `applied rule ${rule.id} to container ${name}`);
  return withSpec(
    before,
    mapContainers(spec, (each) => replacements.get(each) ?? each),
    done,
  );
}
