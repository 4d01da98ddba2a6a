// The built command against registries on loopback.

import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { reviewOf, startWebhook } from '../../demo/webhook.mjs';
import { folderWith, podflight } from '../support/cli.js';
import { deployment, node, pod } from '../support/objects.js';
import {
  answer,
  basic,
  CA,
  LOOPBACK_NAMES,
  listen,
  pullSecret,
  requiring,
  startRegistry,
} from '../support/registry.js';

const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const OPEN_LOOPBACK = { apiVersion: 'podflight.io/v1', kind: 'Policy', probes: { allowLoopback: true } };

/** The flags that give an entry point these objects as its cluster, and trust in the test CA. */
function flagsFor(objects, policy = OPEN_LOOPBACK) {
  const folder = folderWith({ cluster: listOf(node('a'), ...objects), ca: CA.cert, 'policy.json': policy });
  const at = (name) => join(folder, name);
  return ['--cluster', at('cluster'), '--assume-complete', '--registry-ca', at('ca'), '--policy', at('policy.json')];
}

async function serve(objects = []) {
  const webhook = await startWebhook(flagsFor(objects), { env: LOOPBACK_NAMES });
  onTestFinished(() => webhook.stop());
  return webhook;
}

const probing = (command, args, options = {}) =>
  podflight([command, '--probe-registries', '-o', 'json', ...args], { env: LOOPBACK_NAMES, ...options });

async function privateImage() {
  const { host } = await startRegistry(undefined, { intercept: requiring(basic('puller:right')) });
  const web = deployment('web', { container: { image: `${host}/app:1` }, imagePullSecrets: [{ name: 'login' }] });
  return { web, login: (password) => pullSecret('login', { [host]: `puller:${password}` }) };
}

describe('a pull Secret', () => {
  test.each([
    ['right', {}, undefined],
    ['wrong', {}, 'not accepted'],
    ['right', { type: 'Opaque' }, 'its type is not'],
  ])('in the output of kubectl get is tried by every entry point: %s %j', async (password, fields, words) => {
    const { web, login } = await privateImage();
    const secret = { ...login(password), ...fields };
    const checked = await probing('check', ['-', ...flagsFor([secret])], { input: JSON.stringify(web) });
    const audited = await probing('audit', flagsFor([secret, web]));
    for (const { json } of [checked, audited]) {
      expect(json.findings.map(({ message }) => message)).toEqual(words ? [expect.stringContaining(words)] : []);
      expect(JSON.stringify(json.notChecked)).not.toContain('could not be read');
    }
    if (!words) return;
    const webhook = await serve([secret]);
    // A loaded machine may take longer over the first probe than a review waits.
    const warned = async () => (await webhook.review(reviewOf(web))).warnings?.join();
    await expect.poll(warned, { timeout: 30_000 }).toContain('image-pull-denied');
  });

  test('of one change does not answer for its namesake in another', async () => {
    const { web, login } = await privateImage();
    const cwd = folderWith({ 'a.json': listOf(web, login('right')), 'b.json': listOf(web, login('wrong')) });
    const { json } = await probing('check', ['a.json', 'b.json', '--separately', ...flagsFor([])], { cwd });
    expect(json.findings.map(({ file, check }) => `${file} ${check}`)).toEqual(['b.json image-pull-denied']);
  });
});

test('a review is answered and allowed whether its registry hangs, resets or sends too much', async () => {
  const intercepting = async (intercept) => (await startRegistry(undefined, { intercept })).host;
  const flood = ({ method }, response) => method === 'GET' && answer(response, 200, {}, `SPILL${' '.repeat(5e6)}`);
  const hosts = [
    `registry.test:${await listen(createServer())}`,
    await intercepting(() => true),
    await intercepting((_, response) => response.socket.destroy()),
    await intercepting(flood),
  ];
  const webhook = await serve();
  const responses = await Promise.all(
    hosts.map((host) => {
      const review = reviewOf(pod('web', { container: { image: `${host}/app:1` } }));
      return webhook.review(review, '/validate?timeout=10s');
    }),
  );
  // The webhook says this if it has to give up a review to answer before the caller's timeout.
  expect(JSON.stringify([responses, webhook.logs])).not.toContain('outlasted the timeout');
  expect(responses.map(({ allowed }) => allowed)).toEqual([true, true, true, true]);
  for (const response of responses) expect(JSON.stringify(response)).toMatch(/not.checked.*image registry\.test/);
  expect(JSON.stringify([responses, webhook.logs])).not.toContain('SPILL');
});
