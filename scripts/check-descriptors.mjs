// Checks that every path of the built-in workload descriptors exists in its project's CRD.
//
//   node scripts/check-descriptors.mjs CRD-FILE...
import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';

const { workloads } = JSON.parse(
  readFileSync(new URL('../policies/knowledge/workloads.json', import.meta.url), 'utf8'),
);
if (process.argv.length < 3) {
  console.error('usage: node scripts/check-descriptors.mjs CRD-FILE...');
  process.exit(2);
}
const definitions = process.argv.slice(2).flatMap((file) => loadAll(readFileSync(file, 'utf8')));

function step(schema, part) {
  if (!schema || schema['x-kubernetes-preserve-unknown-fields']) return schema;
  const name = part.replace('[]', '');
  const field = schema.properties?.[name] ?? (schema.properties ? undefined : schema.additionalProperties);
  return part.endsWith('[]') && !field?.['x-kubernetes-preserve-unknown-fields'] ? field?.items : field;
}

function pathsOf(descriptor) {
  const { podSets, strategies = [], suspendedWhen = [], finishedWhen = [], fillsIn = {} } = descriptor;
  const conditions = [
    ...strategies.flatMap(({ when, unless }) => [when, unless]),
    ...podSets.map(({ antiAffinity }) => antiAffinity?.when),
    ...suspendedWhen,
    ...finishedWhen,
    ...Object.values(fillsIn),
  ];
  const inSets = podSets.flatMap(({ each, replicas = [], podFields = {}, antiAffinity, unless = {}, ...plain }) =>
    [
      ...replicas.flatMap(({ field, atLeast, atMost }) => [field, atLeast, atMost]),
      ...Object.keys(unless),
      ...Object.values(podFields),
      antiAffinity?.topologyKey,
      ...Object.values(plain),
    ]
      .flat()
      .map((path) => (each && path ? `${each}.${path}` : path)),
  );
  const own = [descriptor.selector, descriptor.templateRef, ...strategies.map(({ limits }) => limits)];
  const all = [...own, ...inSets, ...conditions.flatMap((condition) => Object.keys(condition ?? {}))];
  return [...new Set(all)].filter((path) => path && !path.startsWith('metadata.'));
}

function faultsOf(descriptor, { names, versions }) {
  const scaled = versions.find(({ storage }) => storage).subresources?.scale?.specReplicasPath;
  const isScaledRightly = !descriptor.scalable || scaled === `.${descriptor.podSets[0].replicas[0].field}`;
  return [
    ...pathsOf(descriptor)
      .filter((path) => !versions.some(({ schema }) => path.split('.').reduce(step, schema.openAPIV3Schema)))
      .map((path) => `it has no ${path}`),
    ...(names.plural === descriptor.resource ? [] : [`its resource is ${names.plural}`]),
    ...(isScaledRightly ? [] : [`its scale subresource sets ${scaled ?? 'nothing'}`]),
  ];
}

for (const descriptor of workloads) {
  const definition = definitions.find((one) => `${one?.spec?.names?.kind}.${one?.spec?.group}` === descriptor.kind);
  const faults = definition ? faultsOf(descriptor, definition.spec) : [];
  const verdict = definition ? faults.join(', ') || 'fits' : 'no CRD was given';
  console.log(`${descriptor.id}: ${verdict}`);
  if (faults.length > 0) process.exitCode = 1;
}
