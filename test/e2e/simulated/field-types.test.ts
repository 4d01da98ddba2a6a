import { beforeAll, describe, expect, test } from 'vitest';
import { BUILT_IN_KINDS } from '../../../src/cluster/kinds.js';
import { readManifests } from '../../../src/sources/files/manifests.js';
import { evaluated } from '../../support/cluster.js';
import { deployment, node } from '../../support/objects.js';
import { kubectl } from '../support/kubectl.js';

const SAMPLES = { string: 'a', integer: 1, number: 1, boolean: true };
const WRONG_VALUES = [null, 7, [[7]], { a: { b: 7 } }];
// These have the types of a Pod's spec and containers, which are tried there.
const REPEATS = /\.(template\.spec|initContainers|ephemeralContainers|initContainerStatuses|managedFields)\./;
const BESIDE = [node('n1'), deployment('a')];

let definitions = {};
beforeAll(async () => {
  ({ definitions } = (await kubectl(['get', '--raw', '/openapi/v2'])).json);
});

/** A value with every field that the API server's schema has. */
function filled({ $ref, type, properties, items, additionalProperties }) {
  if ($ref) return $ref.endsWith('.Quantity') ? '1' : filled(definitions[$ref.split('/').at(-1)]);
  if (items) return [filled(items)];
  if (additionalProperties) return { a: filled(additionalProperties) };
  if (type !== 'object') return SAMPLES[type];
  return Object.fromEntries(Object.entries(properties ?? {}).map(([name, schema]) => [name, filled(schema)]));
}

function fullObject(kind, apiVersion) {
  const isKind = (found) =>
    found.kind === kind && [found.group, found.version].filter(Boolean).join('/') === apiVersion;
  const schema = Object.values(definitions).find((known) => known['x-kubernetes-group-version-kind']?.some(isKind));
  return { ...filled(schema), kind, apiVersion };
}

/** Each place in a value, as its parent, its key and its path. */
function* placesIn(parent, path = '') {
  if (typeof parent !== 'object') return;
  for (const key of Object.keys(parent)) {
    yield [parent, key, `${path}.${key}`];
    yield* placesIn(parent[key], `${path}.${key}`);
  }
}

describe.each(Object.entries(BUILT_IN_KINDS))('%s', (kind, { apiVersion }) => {
  test('no field of the right type is refused', () => {
    expect(readManifests(JSON.stringify(fullObject(kind, apiVersion)), 'a.json').errors).toEqual([]);
  });

  test('a field of the wrong type is refused, or harms no check', () => {
    const object = fullObject(kind, apiVersion);
    const harmful = [];
    for (const [parent, key, path] of placesIn(object)) {
      if (REPEATS.test(path)) continue;
      const right = parent[key];
      for (const wrong of WRONG_VALUES) {
        parent[key] = wrong;
        try {
          const read = readManifests(JSON.stringify(object), 'a.json').manifests.map((manifest) => manifest.object);
          if (read.length > 0) evaluated([...read, ...BESIDE]);
        } catch (error) {
          harmful.push(`${path} = ${JSON.stringify(wrong)}: ${error.message}`);
        }
      }
      parent[key] = right;
    }
    expect(harmful).toEqual([]);
  });
});
