// Turns an object of a described custom kind into the built-in workloads that it behaves like, one for each set of like
// pods. Checks then need no knowledge of the kind.

import type { Factor, PodSetDescriptor, WorkloadDescriptor } from '../../knowledge/workloads.js';
import { HOSTNAME } from '../../kube/node-requirements.js';
import type { KubeObject, Labels } from '../../kube/types.js';
import type { Fields } from '../../util/json.js';
import { fieldsOf, isMap, mapsOf, valueAt } from '../../util/json.js';
import type { Strategy } from '../facts/workload.js';
import type { Located } from './paths.js';
import { PathReader } from './paths.js';

const MOST_POD_SETS = 64;
const TEMPLATE = 'spec.template';

/** One pod set as an object of a built-in kind, with where each of its fields came from. */
export interface Expansion {
  object: KubeObject;
  /** For each path in `object`, the path in the custom object. */
  paths: Record<string, string>;
}

function boundedValue({ field, atLeast, atMost }: Factor, read: PathReader): unknown {
  const [value, least, most] = [field, atLeast, atMost].map((path) => read.first(path)?.value);
  if (typeof least === 'number' && (value === undefined || Number(value) < least)) return least;
  return typeof most === 'number' && Number(value) > most ? most : value;
}

function replicasOf(factors: readonly Factor[], read: PathReader): unknown {
  const values = factors.map((factor) => ({ factor, value: boundedValue(factor, read) }));
  const wrong = values.find(({ value }) => value !== undefined && !Number.isInteger(value));
  if (wrong) return wrong.value;
  // An autoscaler may own a number that the manifest leaves out.
  if (values.length === 1 && values[0]?.value === undefined && factors[0]?.default === undefined) return undefined;
  return values.reduce(
    (product, { factor, value }) => product * Math.max(0, Number(value ?? factor.default ?? 1) - (factor.minus ?? 0)),
    1,
  );
}

function strategyOf({ strategies = [], behavesLike }: WorkloadDescriptor, read: PathReader): Strategy | undefined {
  const chosen = strategies.find(({ when = {}, unless }) => read.holds(when) && !(unless && read.holds(unless)));
  // Without a described strategy, only the state after the update is judged.
  if (!chosen) return /Job$/.test(behavesLike) ? undefined : { type: 'Recreate' };
  if (chosen.keepsOldPods)
    return { type: 'RollingUpdate', rollingUpdate: { maxSurge: '100%', maxUnavailable: 0 }, keepsOldPods: true };
  const { maxSurge, maxUnavailable } = fieldsOf(read.first(chosen.limits)?.value) as NonNullable<
    Strategy['rollingUpdate']
  >;
  return { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } };
}

/** The pod spec of an operator that builds the pod itself, as far as the object states it. */
function statedSpec(set: PodSetDescriptor, read: PathReader, own: Labels, paths: Expansion['paths']): Fields {
  const take = (from: Located | undefined, to: string): unknown => {
    if (from) paths[`${TEMPLATE}.spec.${to}`] = from.path;
    return from?.value;
  };
  const { nodeAffinity, ...fields } = Object.fromEntries(
    Object.entries(set.podFields ?? {}).map(([field, path]) => [
      field,
      take(read.first(path), field === 'nodeAffinity' ? 'affinity.nodeAffinity' : field),
    ]),
  );
  const sources = [
    ...(set.secrets ?? [])
      .flatMap((path) => read.all(path))
      .map((from) => ({ from, source: { secret: { secretName: from.value } } })),
    ...(set.configMaps ?? [])
      .flatMap((path) => read.all(path))
      .map((from) => ({ from, source: { configMap: { name: from.value } } })),
  ];
  for (const [index, { from }] of sources.entries()) take(from, `volumes[${index}]`);
  const volumes = sources.map(({ source }, index) => ({ name: `volume-${index}`, ...source }));
  const isApart = set.antiAffinity && read.holds(set.antiAffinity.when);
  const topologyKey = read.first(set.antiAffinity?.topologyKey)?.value ?? HOSTNAME;
  const podAntiAffinity = isApart
    ? { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: own } }] }
    : undefined;
  const resources = take(read.first(set.resources), 'containers[0].resources');
  return {
    ...(nodeAffinity || podAntiAffinity ? { affinity: { nodeAffinity, podAntiAffinity } } : {}),
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
    volumes,
    containers: [
      { name: 'main', resources, volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}` })) },
    ],
  };
}

function claimTemplatesOf(set: PodSetDescriptor, read: PathReader, paths: Expansion['paths']): unknown[] {
  const fromStorage = (set.storage ?? [])
    .flatMap((path) => read.all(path))
    .map(({ value, path }) => {
      const { storageClass, size, pvcTemplate } = fieldsOf(value);
      const stated = fieldsOf(pvcTemplate);
      const resources = size ? { requests: { storage: size } } : stated.resources;
      return {
        path,
        value: { spec: { ...stated, storageClassName: storageClass ?? stated.storageClassName, resources } },
      };
    });
  return [...(set.claimTemplates ?? []).flatMap((path) => read.all(path)), ...fromStorage].map(
    ({ value, path }, index) => {
      paths[`spec.volumeClaimTemplates[${index}]`] = path;
      const { metadata, spec } = fieldsOf(value);
      return {
        metadata: { name: `data-${index}`, ...fieldsOf(metadata) },
        spec: { accessModes: ['ReadWriteOnce'], ...fieldsOf(spec) },
      };
    },
  );
}

function expandOne(
  raw: KubeObject,
  descriptor: WorkloadDescriptor,
  set: PodSetDescriptor,
  read: PathReader,
): Expansion | undefined {
  const {
    behavesLike,
    podLabel,
    buildsPods,
    templateRef,
    suspendedWhen = [],
    finishedWhen = [],
    finishedConditions = [],
  } = descriptor;
  const written = read.first(...(set.template ?? []));
  const isReferenced = !written && read.first(templateRef) !== undefined;
  if (!written && !buildsPods && !isReferenced) return undefined;
  const paths: Expansion['paths'] = {};
  const own = podLabel ? { [podLabel]: raw.metadata?.name ?? '' } : {};
  const { metadata, spec: writtenSpec = statedSpec(set, read, own, paths) } = fieldsOf(written?.value);
  const isJob = /Job$/.test(behavesLike);
  const spec = isMap(writtenSpec)
    ? { ...writtenSpec, restartPolicy: writtenSpec.restartPolicy ?? (isJob ? 'Never' : undefined) }
    : writtenSpec;
  const template = {
    metadata: { ...fieldsOf(metadata), labels: { ...fieldsOf(valueAt(metadata, 'labels')), ...own } },
    spec,
  };
  const from = (written ?? read.first(templateRef))?.path;
  if (from) paths[TEMPLATE] = from;
  paths['spec.replicas'] = read.first(...(set.replicas ?? []).map(({ field }) => field))?.path ?? 'spec';
  const selector = read.first(descriptor.selector)?.value;
  const isLabelMap = isMap(selector) && !('matchLabels' in selector || 'matchExpressions' in selector);
  const isFinished =
    finishedWhen.some((condition) => read.holds(condition)) ||
    mapsOf(valueAt(raw.status, 'conditions')).some(
      ({ type, status }) => status === 'True' && finishedConditions.includes(String(type)),
    );
  const object = {
    kind: behavesLike,
    metadata: raw.metadata,
    spec: {
      template: isReferenced ? undefined : template,
      replicas: behavesLike === 'DaemonSet' ? undefined : replicasOf(set.replicas ?? [], read),
      completions: read.first(set.completions)?.value,
      selector: isLabelMap ? { matchLabels: selector } : (selector ?? (podLabel ? { matchLabels: own } : undefined)),
      strategy: strategyOf(descriptor, read),
      suspend: [...suspendedWhen, set.unless].some((condition) => condition && read.holds(condition)) || undefined,
      podManagementPolicy: 'Parallel',
      volumeClaimTemplates: claimTemplatesOf(set, read, paths),
    },
    status: { conditions: isFinished ? [{ type: 'Complete', status: 'True' }] : [] },
  };
  // The copy shares nothing with the original, because validation edits it.
  return { object: JSON.parse(JSON.stringify(object)), paths };
}

export function expand(raw: KubeObject, descriptor: WorkloadDescriptor): Expansion[] {
  return descriptor.podSets.flatMap((set) => {
    const items = set.each ? new PathReader(raw).all(set.each) : [undefined];
    return items
      .slice(0, MOST_POD_SETS)
      .flatMap((item) => expandOne(raw, descriptor, set, new PathReader(raw, item)) ?? []);
  });
}

/** The path in the custom object for a path in one of its pod sets. */
export function pathInOwner({ paths }: Pick<Expansion, 'paths'>, field: string): string {
  const path = field.replace(/^spec\.jobTemplate\./, '');
  const [prefix] = Object.keys(paths)
    .filter((key) => path.startsWith(key))
    .sort((a, b) => b.length - a.length);
  if (prefix === undefined) return path === 'spec.strategy' || path.startsWith('metadata') ? path : 'spec';
  // What follows a made-up volume or claim is not in the object.
  return paths[prefix] + (prefix.endsWith(']') ? '' : path.slice(prefix.length));
}
