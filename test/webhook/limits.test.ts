// The webhook goes on when its log or its memory gives out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { request } from 'node:https';
import { createServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reviewOf, startWebhook } from '../../demo/webhook.mjs';
import { startApiServer } from '../support/api-server.js';
import { folderWith, PODFLIGHT } from '../support/cli.js';
import { metricOf, sumOf } from '../support/metrics.js';
import { pod, runningPod } from '../support/objects.js';
import { port } from '../support/scheduling.js';
import { NODES, soon, stuckPod } from './support.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

test.each([
  ['a full disk', () => openSync('/dev/full', 'w')],
  ['a pipe that nobody reads', () => 'pipe'],
])('with its log on %s, it answers, counts the lost lines and exits', async (_, output) => {
  const cwd = folderWith({ 'nodes.json': { apiVersion: 'v1', kind: 'List', items: NODES } });
  const [https, plain] = [await freePort(), await freePort()];
  const args = `serve --no-probe-registries --cluster nodes.json --assume-complete --write-ca ca.crt --host 127.0.0.1 --port ${https} --metrics-port ${plain}`;
  const child = spawn(process.execPath, [PODFLIGHT, ...args.split(' ')], {
    cwd,
    stdio: ['ignore', output(), 'ignore'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await soon(async () => expect((await fetch(`http://127.0.0.1:${plain}/readyz`)).status).toBe(200));
  const options = {
    method: 'POST',
    ca: readFileSync(`${cwd}/ca.crt`),
    headers: { 'content-type': 'application/json' },
  };
  const body = JSON.stringify(reviewOf(stuckPod, { userInfo: { username: 'u'.repeat(500_000) } }));
  for (let sent = 0; sent < 12; sent++) {
    const [response] = await once(request(`https://127.0.0.1:${https}/validate`, options).end(body), 'response');
    expect((await json(response)).response.allowed).toBe(false);
  }
  const metrics = await (await fetch(`http://127.0.0.1:${plain}/metrics`)).text();
  expect(sumOf(metrics, 'podflight_log_lines_dropped_total')).toBeGreaterThan(0);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('a view that outgrows the heap is given up in part, and the size that it needs is named', async () => {
  const labels = (n) =>
    Object.fromEntries(Array.from({ length: 100 }, (_, key) => [`label-${key}`, `${n}-${key}-${'x'.repeat(50)}`]));
  const pods = Array.from({ length: 9000 }, (_, n) => runningPod(`pod-${n}`, 'node-a', {}, { labels: labels(n) }));
  const api = await startApiServer([NODES, pods]);
  const nodeArgs = ['--max-old-space-size=110', '--max-semi-space-size=8'];
  const webhook = await startWebhook(['--no-probe-registries', '--kubeconfig', api.kubeconfig()], { nodeArgs });
  onTestFinished(() => webhook.stop('SIGKILL'));
  await vi.waitFor(
    async () => expect(await metricOf(webhook, 'podflight_view_objects', { kind: 'Pod' })).toBe(0),
    20_000,
  );
  expect(await metricOf(webhook, 'podflight_memory_needed_bytes')).toBeGreaterThan(256 * 1024 * 1024);
  expect(await metricOf(webhook, 'podflight_view_hidden')).toBe(1);
  const { allowed, warnings } = await webhook.review(reviewOf(pod('web', port())));
  expect([allowed, warnings.join()]).toEqual([true, expect.stringContaining('not checked')]);
  expect(warnings.join()).toContain('too little memory to hold the kind Pod');
  expect((await webhook.review(reviewOf(stuckPod))).allowed).toBe(false);
}, 120_000);
