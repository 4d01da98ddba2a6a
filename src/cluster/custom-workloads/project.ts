import type { WorkloadDescriptor } from '../../knowledge/workloads.js';
import { object } from '../../kube/schema/schema.js';
import { validateFields } from '../../kube/schema/validate.js';
import type { KubeObject } from '../../kube/types.js';
import { fieldsOf, mapsOf, textOf, valueAt } from '../../util/json.js';
import type { CustomFact } from '../facts/custom.js';
import type { FactMeta } from '../facts/meta.js';
import type { WorkloadFact } from '../facts/workload.js';
import { projectWorkload } from '../facts/workload.js';
import { WORKLOAD_DESCRIPTORS } from '../facts/workload-kinds.js';
import type { CustomKind } from '../kind-names.js';
import { PathReader } from './paths.js';
import { expand, pathInOwner } from './pod-sets.js';

const POD_SET_SCHEMA = object(WORKLOAD_DESCRIPTORS.Deployment.objectFields);

/** The pod sets of an object of a described kind, or why it does not fit the description. */
export function projectPodSets(
  meta: FactMeta<CustomKind>,
  raw: KubeObject,
  descriptor: WorkloadDescriptor,
): Pick<CustomFact, 'podSets' | 'misfit'> {
  const read = new PathReader(raw);
  const expansions = expand(raw, descriptor);
  if (expansions.length === 0) return { misfit: 'it has no pod template where its kind keeps one' };
  for (const expansion of expansions) {
    const [error] = validateFields(expansion.object, POD_SET_SCHEMA);
    const path = error?.path
      .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
      .join('')
      .slice(1);
    if (error && path) return { misfit: `${pathInOwner(expansion, path)} ${error.problem}` };
  }
  const { behavesLike, fillsIn = {}, buildsPods, templateRef, id } = descriptor;
  const fills = Object.keys(fillsIn).filter((field) => read.holds(fillsIn[field] ?? {}));
  const reference = fieldsOf(read.first(templateRef)?.value);
  const podSets = expansions.map(({ object: built, paths }, index): WorkloadFact => {
    // The name is one that no real object can have.
    const name = `${meta.name} (${meta.kind} ${index})`;
    const asKind = behavesLike === 'CronJob' ? { ...built, spec: { jobTemplate: { spec: built.spec } } } : built;
    const fact = projectWorkload({ ...meta, kind: behavesLike, name, controller: undefined }, asKind);
    const templateFrom = fact.template ? undefined : { kind: String(reference.kind), name: String(reference.name) };
    const podSetOf = {
      kind: meta.kind,
      name: meta.name,
      paths,
      fills,
      buildsPods,
      templateFrom,
      isGuessed: id === GUESSED || undefined,
    };
    return { ...fact, invalidFields: undefined, podSetOf };
  });
  return { podSets };
}

const GUESSED = 'guessed';
const DEEPEST_TEMPLATE = 8;

function templatePaths(value: unknown, path: string, depth: number): string[] {
  if (depth > DEEPEST_TEMPLATE || typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => templatePaths(item, `${path}[]`, depth + 1));
  const containers = mapsOf(valueAt(value, 'spec', 'containers'));
  if (containers.length > 0) return containers.every(({ name, image }) => textOf(name) && textOf(image)) ? [path] : [];
  return Object.entries(value).flatMap(([key, child]) =>
    /^\w+$/.test(key) ? templatePaths(child, `${path}.${key}`, depth + 1) : [],
  );
}

/** A descriptor for an object of an unknown kind that holds whole pod templates. */
export function guessDescriptor(kind: CustomKind, raw: KubeObject): WorkloadDescriptor | undefined {
  const paths = [...new Set(templatePaths(raw.spec, 'spec', 0))];
  const podSets = paths.map((path) => {
    const [, each, template = path] = /^(.*\[\])\.(.+)$/.exec(path) ?? [];
    return { each, template: [template] };
  });
  return paths.length > 0 ? { id: GUESSED, kind, resource: '', behavesLike: 'CronJob', podSets } : undefined;
}
