import { expect, test } from 'vitest';
import { issueAuthority, issueLeaf } from '../../src/webhook/certificates/issue.js';
import { readStored, withStored } from '../../src/webhook/certificates/stored.js';
import { folderWith } from '../support/cli.js';
import { fixture, inFixtures, released } from './support.js';

async function verdictsOn(manifest) {
  const { json } = await inFixtures('check', manifest, '--cluster', 'snapshot.json', '-o', 'json');
  return json.findings.map(({ certainty, check }) => `${certainty} ${check}`);
}

test('a version 1 snapshot shows that an unchanged Deployment starts no rollout', async () => {
  expect(await verdictsOn('ingress.yaml')).toEqual([]);
});

test('a version 1 snapshot shows that a changed Deployment does, even if only a value of its env changed', async () => {
  const folder = folderWith({ 'changed.yaml': fixture('ingress.yaml').replace('value: info', 'value: debug') });
  expect(await verdictsOn(`${folder}/changed.yaml`)).toEqual(['certain rollout-deadlock']);
});

test('a stored policy is valid, and passes its stored tests', async () => {
  expect((await inFixtures('policy', 'validate', 'policy.yaml')).status).toBe(0);
  const { status, stdout } = await inFixtures('policy', 'test', 'policy.test.yaml');
  expect(stdout).toContain('8 tests: all passed');
  expect(status).toBe(0);
});

test('a version 1 certificate Secret is read whole, and written in the same layout', async () => {
  const [authority, next, previous] = await Promise.all([issueAuthority(), issueAuthority(), issueAuthority()]);
  const pairs = { authority, next, previous, leaf: await issueLeaf(authority, ['podflight.tools.svc']) };
  const filled = (text) =>
    text.replace(/<(\w+) (\w+)>/, (_, pair, part) => pairs[pair][part === 'key' ? 'key' : 'cert']);
  const fields = Object.entries(released('certificate-secret.json')).map(([key, text]) => [key, btoa(filled(text))]);
  const metadata = { name: 'podflight-tls', annotations: { 'podflight.io/rotate': 'leaf' } };
  const secret = { kind: 'Secret', metadata, data: Object.fromEntries(fields) };

  const stored = readStored(secret);
  expect(stored).toEqual({
    authority,
    leaf: pairs.leaf,
    next: { ...next, publishedAtMs: Date.parse('2030-01-01') },
    previous: { bundle: previous.cert, untilMs: Date.parse('2030-01-02') },
    rotate: 'leaf',
  });
  expect(withStored({ ...secret, data: {} }, stored)).toEqual(secret);
});
