// Models how Flux holds a Kustomization or HelmRelease back until its `dependsOn` are ready: docs/spec/v1/kustomizations.md
// in fluxcd/kustomize-controller, and docs/spec/v2/helmreleases.md in fluxcd/helm-controller.

import { describeRef, type FactMeta, refKey } from '../../cluster/facts/meta.js';
import { shortKind } from '../../cluster/kind-names.js';
import { type Fields, fieldsOf, mapsOf, textOf, valueAt } from '../../util/json.js';
import type { ChangeContext } from '../context.js';
import { perChange } from '../per-change.js';
import type { OrderViolation } from './order-violation.js';

const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';

/** A Kustomization or HelmRelease of the change. */
interface FluxResource {
  fact: FactMeta;
  spec: Fields;
  dependsOn: FluxResource[];
}

export const fluxResources = perChange(({ change }) => {
  const resources = new Map<string, FluxResource>();
  for (const { fact, raw } of change.applied) {
    if (fact.kind !== HELM_RELEASE && fact.kind !== KUSTOMIZATION) continue;
    resources.set(refKey(fact), { fact, spec: fieldsOf(raw?.spec), dependsOn: [] });
  }
  for (const { fact, spec, dependsOn } of resources.values()) {
    for (const { name, namespace, readyExpr } of mapsOf(spec.dependsOn)) {
      const key = refKey({ kind: fact.kind, namespace: textOf(namespace) ?? fact.namespace, name: String(name) });
      const dependency = resources.get(key);
      // An expression replaces the check for readiness.
      if (dependency && !readyExpr) dependsOn.push(dependency);
    }
  }
  return resources;
});

/** The resource that applies the object. Each controller marks its objects with two labels. */
function ownerOf(context: ChangeContext, { labels }: FactMeta): FluxResource | undefined {
  const [kind, prefix] =
    'helm.toolkit.fluxcd.io/name' in labels
      ? [HELM_RELEASE, 'helm.toolkit.fluxcd.io']
      : [KUSTOMIZATION, 'kustomize.toolkit.fluxcd.io'];
  const [namespace = '', name = ''] = [labels[`${prefix}/namespace`], labels[`${prefix}/name`]];
  return fluxResources(context).get(refKey({ kind, namespace, name }));
}

/** Whether the workload's HelmRelease waits for it. Undefined if it has none, or if installs and upgrades differ. */
export function helmReleaseWaits(context: ChangeContext, workload: FactMeta): boolean | undefined {
  const owner = ownerOf(context, workload);
  if (owner?.fact.kind !== HELM_RELEASE) return undefined;
  const switches = workload.kind === 'Job' ? ['disableWait', 'disableWaitForJobs'] : ['disableWait'];
  const waits = (action: string): boolean => !switches.some((name) => valueAt(owner.spec, action, name) === true);
  return waits('install') === waits('upgrade') ? waits('install') : undefined;
}

/** Whether the resource is not ready while the object is not. */
function waitsFor(context: ChangeContext, resource: FluxResource, object: FactMeta): boolean {
  const { fact, spec } = resource;
  if (object.kind === 'CronJob') return false;
  if (fact.kind === HELM_RELEASE)
    return ownerOf(context, object) === resource && helmReleaseWaits(context, object) === true;
  if (spec.wait === true) return ownerOf(context, object) === resource;
  return mapsOf(spec.healthChecks).some(
    ({ kind, name, namespace = object.namespace }) =>
      kind === shortKind(object.kind) && name === object.name && namespace === object.namespace,
  );
}

/** Everything that must be ready before the object is applied, each with the resource whose `dependsOn` leads to it. */
function prerequisitesOf(context: ChangeContext, object: FactMeta): Map<FluxResource, FluxResource> {
  const found = new Map<FluxResource, FluxResource>();
  const owners = new Set<FluxResource>();
  for (let at = ownerOf(context, object); at && !owners.has(at); at = ownerOf(context, at.fact)) owners.add(at);
  for (const owner of owners) for (const dependency of owner.dependsOn) found.set(dependency, owner);
  for (const [resource, dependant] of found) {
    for (const dependency of resource.dependsOn) if (!found.has(dependency)) found.set(dependency, dependant);
  }
  return found;
}

/** Finds a `dependsOn` that holds the provider back until the workload, which needs the provider, is ready. */
export function dependsOnViolation(
  context: ChangeContext,
  workload: FactMeta,
  provider: FactMeta,
): OrderViolation | undefined {
  const prerequisites = prerequisitesOf(context, provider);
  if (prerequisites.size === 0) return undefined;
  const resources = [...fluxResources(context).values()];
  const notReady = new Set([workload]);
  for (const object of notReady) {
    for (const resource of resources.filter((one) => waitsFor(context, one, object))) {
      notReady.add(resource.fact);
      const dependant = prerequisites.get(resource);
      if (!dependant) continue;
      return {
        explanation: `comes from ${describeRef(dependant.fact)}, and that depends on ${describeRef(resource.fact)}, which waits for this ${workload.kind}`,
        fix: `move it to ${describeRef(resource.fact)}, or reverse the dependsOn`,
      };
    }
  }
  return undefined;
}

/** The resources that depend on themselves. Each cycle is listed once, from its first resource back to that one. */
export function dependsOnCycles(context: ChangeContext): FactMeta[][] {
  const cycles: FactMeta[][] = [];
  const visited = new Set<FluxResource>();
  const visit = (resource: FluxResource, path: readonly FluxResource[]): void => {
    const start = path.indexOf(resource);
    if (start >= 0) cycles.push([...path.slice(start), resource].map(({ fact }) => fact));
    if (visited.has(resource)) return;
    visited.add(resource);
    for (const dependency of resource.dependsOn) visit(dependency, [...path, resource]);
  };
  const byKey = [...fluxResources(context)].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [, resource] of byKey) visit(resource, []);
  return cycles;
}
