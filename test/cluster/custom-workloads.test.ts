import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { workloadDescriptorOf } from '../../src/knowledge/workloads.js';
import { ROOT } from '../support/cli.js';
import { evaluated, factsOf, objectsOf } from '../support/cluster.js';
import { node } from '../support/objects.js';

const { tests } = load(readFileSync(join(ROOT, 'policies/knowledge/workloads.test.yaml'), 'utf8'));
const EXAMPLES = objectsOf(tests.map(({ manifests }) => manifests)).filter((one) =>
  workloadDescriptorOf(factsOf(one)[0].kind),
);

const pathsIn = (value, path) => [
  path,
  ...(typeof value === 'object' && value
    ? Object.entries(value).flatMap(([key, child]) => pathsIn(child, [...path, key]))
    : []),
];
const odd = fc.constantFrom(null, -1, 0, 1.5, 1e12, '', 'text', true, [], [null], [[]], ['a'], [{}], {}, { a: 1 });

test('whatever one field of a custom object holds, it is judged or not checked, and nothing throws', () => {
  expect(EXAMPLES.length).toBeGreaterThan(20);
  fc.assert(
    fc.property(fc.constantFrom(...EXAMPLES), fc.nat(), odd, (example, choice, value) => {
      const changed = structuredClone(example);
      const paths = pathsIn(changed.spec, ['spec']);
      const path = paths[choice % paths.length];
      path.slice(0, -1).reduce((parent, key) => parent[key], changed)[path.at(-1)] = value;
      // `evaluated` throws if any check does.
      const { findings } = evaluated(changed, node('a'));
      expect(JSON.stringify(findings.map(({ message }) => message))).not.toMatch(/undefined|NaN|\[object/);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
