import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import { describe, expect, test, vi } from 'vitest';
import { podflight, ROOT } from '../support/cli.js';
import { verdicts } from '../support/cluster.js';
import { node, pod } from '../support/objects.js';
import { checked, policyOf } from '../support/policy.js';

const FOLDER = join(ROOT, 'policies/knowledge');
const read = (name) => JSON.parse(readFileSync(join(FOLDER, name), 'utf8'));
const names = readdirSync(FOLDER).flatMap((file) => /^([\w-]+)\.json$/.exec(file)?.[1] ?? []);

/** Runs an entry's examples on a fresh copy of the program, in which the file holds `data`. */
async function differencesWith(name, data, id) {
  const file = join(FOLDER, `${name}.json`);
  vi.resetModules();
  vi.doMock(file, () => ({ default: data }));
  try {
    const { readPolicyTests } = await import('../../src/sources/policy-file/tests.js');
    const { loadPolicy } = await import('../../src/sources/policy-file/load.js');
    const { runTestCase } = await import('../../src/policy/test-case.js');
    const { tests } = await readPolicyTests(join(FOLDER, `${name}.test.yaml`));
    const policy = await loadPolicy('default');
    return tests
      .filter((example) => example.name.startsWith(`${id}: `))
      .map((example) => runTestCase(policy, example).differences);
  } finally {
    vi.doUnmock(file);
  }
}

describe.each(names)('%s.json', (name) => {
  const { $schema, ...lists } = read(`${name}.json`);
  const ids = Object.values(lists).flatMap((entries) => entries.map(({ id }) => id));

  test('fits its schema, and has no id twice', () => {
    const ajv = new Ajv({ strictTypes: false });
    const withId = (path) => ({ ...read(path), $id: pathToFileURL(join(FOLDER, path)).href });
    const validate = ajv.addSchema(withId('../policy.schema.json')).compile(withId($schema));
    validate(lists);
    expect(validate.errors).toBeNull();
    expect(new Set(ids).size).toBe(ids.length);
  });

  test('passes its examples', async () => {
    const { status, stdout } = await podflight(['policy', 'test', join(FOLDER, `${name}.test.yaml`)]);
    expect(stdout).not.toContain('FAIL');
    expect(status).toBe(0);
  });

  test.each(ids)('%s has an example that fails without it', async (id) => {
    const others = Object.entries(lists).map(([list, entries]) => [list, entries.filter((entry) => entry.id !== id)]);
    expect((await differencesWith(name, Object.fromEntries(others), id)).flat()).not.toEqual([]);
  });
});

test('a policy can add a platform', async () => {
  const cluster = node('n1', { taints: [{ key: 'example.com/booting', effect: 'NoSchedule' }] });
  const platforms = [{ transientTaints: ['example.com/*'] }];
  expect(verdicts(await checked('default', pod('web'), cluster))).toEqual(['certain untolerated-taint']);
  expect(verdicts(await checked({ facts: { platforms } }, pod('web'), cluster))).toEqual([
    'possible untolerated-taint',
  ]);
});

test('a policy can add a storage driver', async () => {
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'standard' },
    provisioner: 'kubernetes.io/rbd',
  };
  const storageDrivers = [{ driver: 'rbd.csi.ceph.com', inTreeProvisioner: 'kubernetes.io/rbd' }];
  const change = readFileSync(join(FOLDER, 'claim-and-pod.yaml'), 'utf8');
  expect(verdicts(await checked('default', change, storageClass))).toEqual(['possible unbound-claim']);
  expect(verdicts(await checked({ facts: { storageDrivers } }, change, storageClass))).toEqual([
    'certain missing-csi-driver',
  ]);
});

test('a policy cannot name an annotation that facts do not keep', async () => {
  const naming = (namespaceAnnotation) => policyOf({ facts: { platforms: [{ namespaceAnnotation }] } });
  await expect(naming('example.com/range')).rejects.toThrow(
    'facts.platforms[0].namespaceAnnotation (example.com/range)',
  );
  await expect(naming('podflight.io/range')).resolves.toBeDefined();
});
