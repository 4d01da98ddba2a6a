import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FOLLOWED_KINDS } from '../../../src/cluster/kinds.js';
import { ClusterView } from '../../../src/cluster/view.js';
import { digestOfTemplate, isSameFingerprint } from '../../../src/kube/template-fingerprint.js';
import { readClusterFiles } from '../../../src/sources/files/cluster-files.js';
import { patchOf, withPatch } from '../../../src/sources/snapshot/patch.js';
import { isInWrittenLayout } from '../../../src/sources/snapshot/stream.js';
import { snapshotText } from '../../../src/sources/snapshot/write.js';
import { InputError } from '../../../src/util/errors.js';
import { needing, permitted } from '../../checks/references/support.js';
import { startApiServer } from '../../support/api-server.js';
import { folderWith, podflight } from '../../support/cli.js';
import { viewOf } from '../../support/cluster.js';
import { container, deployment, job, node, object } from '../../support/objects.js';
import { port, running } from '../../support/scheduling.js';

const CLUSTER = [node('a'), node('b'), running(deployment('web', port(), { replicas: 2 }), 'a', 'b')];
const textOf = (view) => [...snapshotText(view, [], new Date(0))].join('');
const TEXT = textOf(viewOf(CLUSTER));
const factsIn = (view) =>
  JSON.parse(
    JSON.stringify(
      view
        .kinds()
        .sort()
        .map((kind) => view.list(kind)),
    ),
  );

async function read(text, file = `${folderWith({})}/cluster.json`) {
  const view = new ClusterView();
  writeFileSync(file, text);
  await readClusterFiles([file], view);
  return factsIn(view);
}

test.each([
  ['as it was written', TEXT],
  ['with Windows line ends', TEXT.replaceAll('\n', '\r\n')],
  ['formatted', JSON.stringify(JSON.parse(TEXT), null, 2)],
  ['on one line', JSON.stringify(JSON.parse(TEXT))],
  ['as UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
])('a snapshot reads the same %s', async (_, text) => {
  expect(await read(text)).toEqual(factsIn(viewOf(CLUSTER)));
});

test('a snapshot that was cut or changed anywhere is refused, or is read as JSON.parse reads it', async () => {
  const file = `${folderWith({})}/cluster.json`;
  const refused = (error) => {
    expect(error).toBeInstanceOf(InputError);
    return 'refused';
  };
  const at = fc.nat(TEXT.length - 3);
  await fc.assert(
    fc.asyncProperty(at, async (end) => (await read(TEXT.slice(0, end), file).catch(refused)) === 'refused'),
    { seed: 1, numRuns: 200 },
  );
  const inFacts = fc.integer({ min: TEXT.indexOf('"facts"') + 16, max: TEXT.length - 10 });
  await fc.assert(
    fc.asyncProperty(
      inFacts,
      fc.nat(3),
      fc.constantFrom('', 'x', '"', '{', '}', '7', 'null', '[]'),
      async (from, length, insert) => {
        const text = TEXT.slice(0, from) + insert + TEXT.slice(from + length);
        const streamed = await read(text, file).catch(refused);
        // A comma between two lines carries nothing, so the stream does not insist on it.
        const whole = () => JSON.stringify(JSON.parse(text.replace(/\}\n {4}\{/g, '},{')));
        if (streamed !== 'refused') expect(streamed).toEqual(await read(whole(), file));
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test('a patch turns any fact into any other', () => {
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(
      fc.constantFrom('a', 'b', 'constructor', '__proto__'),
      fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(1)), fc.array(tie('map'), { maxLength: 2 }), tie('map')),
    ),
  }));
  fc.assert(
    fc.property(map, map, (from, to) => {
      const patch = JSON.parse(JSON.stringify(patchOf(from, to) ?? {}));
      expect(patchOf(withPatch(from, patch), to)).toBeUndefined();
      expect(JSON.stringify(withPatch(from, patch))).toHaveLength(JSON.stringify(to).length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a name that ends in .gz is written and read as gzip, and a cut one is refused', async () => {
  const api = await startApiServer(CLUSTER);
  const cwd = folderWith({ 'other.json': deployment('other', port()) });
  await podflight(['snapshot', '--kubeconfig', api.kubeconfig(), '--file', 'c.json.gz'], { cwd });
  const bytes = readFileSync(`${cwd}/c.json.gz`);
  expect(JSON.parse(gunzipSync(bytes)).kind).toBe('PodflightSnapshot');
  const check = () => podflight(['check', 'other.json', '--cluster', 'c.json.gz'], { cwd });
  expect(await check()).toMatchObject({ status: 1, stdout: expect.stringContaining('host-port-conflict') });
  writeFileSync(`${cwd}/c.json.gz`, bytes.subarray(0, -20));
  expect(await check()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('c.json.gz: unexpected end of file'),
  });
});

test.each([
  [{ apiVersion: 'v1', kind: 'List', items: [] }, 'holds no object'],
  [
    { apiVersion: 'v1', kind: 'List', metadata: { continue: 'next' }, items: [node('a')] },
    'one page of a longer listing',
  ],
])('a listing that is empty or incomplete is refused', async (listing, words) => {
  await expect(read(JSON.stringify(listing))).rejects.toThrow(words);
});

test.each([
  ['CLIENT_SECRET', (value) => deployment('a', { container: { env: [{ name: 'CLIENT_SECRET', value }] } })],
  ['DB_PASSWORD', (value) => deployment('a', { container: { env: [{ name: 'DB_PASSWORD', value }] } })],
  [
    'a URL',
    (value) => deployment('a', { container: { env: [{ name: 'DB', value: `postgres://app:${value}@db/app` }] } }),
  ],
  ['--password=', (value) => deployment('a', { container: { args: [`--password=${value}`] } })],
  ['--api-token and its own argument', (value) => deployment('a', { container: { args: ['--api-token', value] } })],
  ['a key of a ConfigMap', (value) => object('v1', 'ConfigMap', 'a', { data: { 'db.password': value } })],
  [
    'a file in a ConfigMap',
    (value) => object('v1', 'ConfigMap', 'a', { data: { 'a.json': `{"clientSecret": "${value}"}` } }),
  ],
  [
    'a field of a custom object',
    (value) => object('example.test/v1', 'Db', 'a', { spec: { auth: { rootPassword: value } } }),
  ],
  [
    'a variable of a custom object',
    (value) => object('example.test/v1', 'Db', 'a', { spec: { env: [{ name: 'API_KEY', value }] } }),
  ],
])('a snapshot is the same whatever the credential in %s', (_, holding) => {
  for (const [one, other] of [
    ['hunter2', 'letmein'],
    ['my-secret-pw', 'change-me'],
  ]) {
    expect(textOf(viewOf(holding(one)))).toBe(textOf(viewOf(holding(other))));
  }
});

test('a plain word in a ConfigMap leaves no digest', () => {
  const holding = (word) => textOf(viewOf(object('v1', 'ConfigMap', 'a', { data: { run: `redis-cli -a ${word}` } })));
  expect(holding('hunter2')).toBe(holding('letmein'));
});

test('a workload with a credential is still known as unchanged in a snapshot', async () => {
  const spec = { container: { ...port().container, env: [{ name: 'DB_PASSWORD', value: 'hunter2' }] } };
  const web = deployment('web', spec);
  const cwd = folderWith({
    'c.json': textOf(viewOf([node('a'), running(web, 'a')])),
    'web.json': web,
    'next.json': deployment('web', { ...spec, hostname: 'a' }),
  });
  const checks = async (file) =>
    (await podflight(['check', file, '--cluster', 'c.json', '-o', 'json'], { cwd })).json.findings.map(
      ({ check }) => check,
    );
  expect([await checks('web.json'), await checks('next.json')]).toEqual([[], ['rollout-deadlock']]);
});

test('a large cluster is stored as patches, and reads back whole', async () => {
  const apps = Array.from({ length: 1500 }, (_, n) =>
    running(
      deployment(`app-${n}`, n % 2 ? port(n) : { hostname: `h${n}`, initContainers: Array(n % 7).fill(container()) }),
      'a',
      'b',
    ),
  );
  const view = viewOf(apps);
  const text = textOf(view);
  expect(text).toContain('{"name":"app-999-1","patch":{"uid":"uid-app-999-1","nodeName":"b"}}');
  expect(text).toMatch(/"kind":"Pod","of":\["ReplicaSet"/);
  const sorted = (kinds) => kinds.map((facts) => facts.sort((a, b) => a.name.localeCompare(b.name)));
  expect(sorted(await read(text))).toEqual(sorted(factsIn(view)));
  await expect(read(text.replace('"of":["ReplicaSet","shop"', '"of":["ReplicaSet","gone"'))).rejects.toThrow(
    'is a patch on a fact that is not there',
  );
});

test.each([
  ['a name with a dash', '--secret-name=web-tls', 'web-tls', []],
  ['another name', '--secret-name=web-tls', 'other-tls', ['possible']],
  ['a plain word, which is withheld', '--secret-name=login', 'login', []],
  ['a value that may be a credential', '--tls-secret=web-tls', 'web-tls', []],
])('a snapshot still shows which Job creates a Secret: %s', async (_, flag, name, certainties) => {
  const generator = job('gen', { serviceAccountName: 'gen', container: { args: [flag] } });
  const view = viewOf([node('a'), generator, permitted('gen')]);
  for (const kind of FOLLOWED_KINDS) view.coverage.cover(kind);
  const cwd = folderWith({
    'c.json': textOf(view),
    'web.json': deployment('web', needing(name)),
  });
  const { findings } = (
    await podflight(['check', 'web.json', '--cluster', 'c.json', '--assume-complete', '-o', 'json'], { cwd })
  ).json;
  expect(findings.map(({ certainty }) => certainty)).toEqual(certainties);
});

test('a fingerprint that the release stored for a template with a credential still matches', () => {
  const { template } = deployment('web', { container: { env: [{ name: 'DB_PASSWORD', value: 'hunter2' }] } }).spec;
  expect(isSameFingerprint('1rpe9mi13533gr', digestOfTemplate(template).fingerprint)).toBe(true);
  template.spec.containers[0].env[0].value = 'other';
  expect(isSameFingerprint('1rpe9mi13533gr', digestOfTemplate(template).fingerprint)).toBe(false);
});

test('a snapshot of the release may be followed by a listing in the same file', async () => {
  const old = TEXT.replace('"version": 2', '"version": 1');
  const facts = await read(`${old}---\n${JSON.stringify(node('c'))}\n`);
  expect(facts.flat().filter(({ kind }) => kind === 'Node')).toHaveLength(3);
});

test('only the layout that podflight writes is read as a stream', () => {
  expect([TEXT, JSON.stringify(JSON.parse(TEXT), null, 2)].map((text) => isInWrittenLayout(Buffer.from(text)))).toEqual(
    [true, false],
  );
});
