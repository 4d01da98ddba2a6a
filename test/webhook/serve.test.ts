import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { createServer } from 'node:net';
import { generate } from 'selfsigned';
import { expect, onTestFinished, test } from 'vitest';
import { reviewOf, startWebhook } from '../../demo/webhook.mjs';
import { answering, reply, startApiServer } from '../support/api-server.js';
import { folderWith, podflight, run } from '../support/cli.js';
import { metricOf, sumOf } from '../support/metrics.js';
import { pod } from '../support/objects.js';
import { NODES, secret, soon, stuckPod } from './support.js';

const nodesFile = () => `${folderWith({ 'nodes.json': { apiVersion: 'v1', kind: 'List', items: NODES } })}/nodes.json`;
const fromFiles = () => ['--cluster', nodesFile(), '--assume-complete'];

async function serve(args, options?) {
  const webhook = await startWebhook(['--no-probe-registries', ...args], options);
  onTestFinished(() => webhook.stop('SIGKILL'));
  return webhook;
}

const isDenied = async (webhook) => !(await webhook.review(reviewOf(stuckPod))).allowed;

test('the demo gets every verdict right', async () => {
  const { status, stdout } = await run(process.execPath, ['demo/run.mjs']);
  expect(stdout.match(/: (denied|warned|allowed)$/gm)).toEqual(Array(5).fill([': denied', ': allowed']).flat());
  expect(status).toBe(0);
});

test('is alive at once, ready when the view has synced, and never shows a value of a Secret', async () => {
  const marker = btoa('hunter2');
  const api = await startApiServer([NODES, secret('other', { password: marker })]);
  api.fault = answering(500, { plural: 'pods' });
  const args = ['--kubeconfig', api.kubeconfig(), '--metrics-port', '0', '--log-level', 'debug'];
  const webhook = await serve(args, { until: 'listening' });
  const plain = (path) => fetch(`http://127.0.0.1:${webhook.metricsPort}${path}`);
  expect([(await webhook.send('/healthz')).status, (await webhook.send('/readyz')).status]).toEqual([200, 503]);
  expect(await isDenied(webhook)).toBe(false);

  api.fault = () => false;
  await soon(async () => expect((await plain('/readyz')).status).toBe(200));
  await soon(async () => expect(await isDenied(webhook)).toBe(true));
  const metrics = await (await plain('/metrics')).text();
  expect(sumOf(metrics, 'podflight_view_objects', { kind: 'Secret' })).toBe(1);
  expect(sumOf(metrics, 'podflight_view_age_seconds', { kind: 'Pod' })).toBeGreaterThan(0);
  expect(sumOf(metrics, 'podflight_certificate_expiry_timestamp_seconds')).toBeGreaterThan(Date.now() / 1000);
  expect((await plain('/validate')).status).toBe(404);
  expect(await webhook.stop()).toBe(0);
  expect(JSON.stringify([webhook.logs, metrics])).not.toContain(marker);
});

test('after SIGTERM it turns unready, sends callers away, and finishes the review under way', async () => {
  const api = await startApiServer(NODES);
  const webhook = await serve(['--kubeconfig', api.kubeconfig(), '--drain-seconds', '3600']);
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const send = (object) => webhook.send('/validate?timeout=30s', reviewOf(object), { agent });
  expect((await send(pod('web'))).headers['keep-alive']).toBe('timeout=120');

  const held = [];
  api.fault = (call, response) => {
    const isHeld = call.verb === 'get' && call.plural === 'secrets';
    if (isHeld) held.push(response);
    return isHeld;
  };
  const underWay = send(stuckPod);
  await soon(() => expect(held).toHaveLength(1));
  const exit = webhook.stop();
  await soon(async () => expect((await webhook.send('/readyz')).text).toBe('shutting down\n'));
  expect(await send(pod('web'))).toMatchObject({ status: 200, headers: { connection: 'close' } });
  process.kill(webhook.pid, 'SIGINT');
  await soon(() => expect(webhook.send('/healthz', undefined, { agent: false })).rejects.toThrow('ECONNREFUSED'));
  reply(held[0], 404);
  const { headers, text } = await underWay;
  expect([headers.connection, JSON.parse(text).response.allowed]).toEqual(['close', false]);
  expect(await exit).toBe(0);
});

test('answers reviews while it lists a kind again', async () => {
  const api = await startApiServer([NODES, pod('a'), pod('b')]);
  const webhook = await serve(['--kubeconfig', api.kubeconfig()]);
  api.pageSize = 1;
  api.fault = ({ query }) => query.continue !== undefined;
  api.isLagging = true;
  api.put(pod('c'));
  api.compact();
  api.cutWatches();
  await soon(() => expect(api.calls('list', 'pods').at(-1).query.continue).toBeDefined());
  const { allowed, warnings } = await webhook.review(reviewOf(pod('web', { nodeSelector: { disk: 'ssd' } })));
  expect([allowed, warnings.join()]).toEqual([true, expect.stringMatching(/not checked: .*stale/)]);
  expect(await metricOf(webhook, 'podflight_view_stale', { kind: 'Pod' })).toBe(1);
  expect(await metricOf(webhook, 'podflight_view_objects', { kind: 'Pod' })).toBe(2);
});

test('takes up a changed policy, and keeps it when the next is broken', async () => {
  const policyOf = (base) => `apiVersion: podflight.io/v1\nkind: Policy\nextends: ${base}\n`;
  const file = `${folderWith({ 'policy.yaml': policyOf('default') })}/policy.yaml`;
  const replace = (text) => {
    writeFileSync(`${file}.new`, text);
    renameSync(`${file}.new`, file);
  };
  const webhook = await serve([...fromFiles(), '--policy', file]);
  await soon(async () => expect(await isDenied(webhook)).toBe(true));
  replace(policyOf('observe'));
  await soon(async () => expect(await metricOf(webhook, 'podflight_policy_reloads_total')).toBe(1));
  replace(policyOf('strictest'));
  await soon(async () => expect(await metricOf(webhook, 'podflight_policy_valid')).toBe(0));
  expect((await webhook.review(reviewOf(stuckPod))).warnings[0]).toContain('will stall');
  await soon(() => expect(webhook.logs.find(({ level }) => level === 'error')?.cause).toMatch(/policy\.yaml:3/));
});

test('with a client CA it reviews only for the named caller, and still answers probes', async () => {
  const certificate = (name, options) =>
    generate([{ name: 'commonName', value: name }], { keyType: 'ec', algorithm: 'sha256', ...options });
  const authority = () => certificate('CA', { extensions: [{ name: 'basicConstraints', cA: true }] });
  const [ours, theirs] = [await authority(), await authority()];
  const caFile = `${folderWith({ 'ca.crt': ours.cert })}/ca.crt`;
  const webhook = await serve([...fromFiles(), '--client-ca', caFile, '--client-name', 'kube-apiserver']);
  const statusFor = async (name, ca) => {
    const extensions = [{ name: 'extKeyUsage', clientAuth: true }];
    const { cert, private: key } = await certificate(name, { extensions, ca: { cert: ca.cert, key: ca.private } });
    return (await webhook.send('/validate', reviewOf(stuckPod), { cert, key })).status;
  };
  expect(await statusFor('kube-apiserver', ours)).toBe(200);
  expect(await statusFor('somebody', ours)).toBe(403);
  expect(await statusFor('kube-apiserver', theirs)).toBe(401);
  expect((await webhook.send('/mutate', reviewOf(stuckPod))).status).toBe(401);
  expect((await webhook.send('/readyz')).status).toBe(200);
  await webhook.stop();
  expect(webhook.logs.filter(({ msg }) => msg === 'refused a caller')).toEqual([
    expect.objectContaining({ level: 'warn', cause: expect.stringContaining('common name') }),
  ]);
});

test('a start that cannot work ends with the cause and status 2', async () => {
  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => taken.close());
  await once(taken, 'listening');
  const folder = folderWith({ 'policy.yaml': 'apiVersion: podflight.io/v1\nkind: Policy\nchekcs: {}\n' });
  const starts = [
    [[...fromFiles(), '--port', `${taken.address().port}`], /the port is in use/],
    [[...fromFiles(), '--policy', `${folder}/policy.yaml`], /policy\.yaml:3.*chekcs/],
    [[...fromFiles(), '--tls-cert', `${folder}/tls.crt`], /must be given together/],
    [[...fromFiles(), '--client-ca', `${folder}/policy.yaml`], /no PEM certificate/],
    [['--kubeconfig', `${folder}/absent`], /absent/],
  ];
  for (const [args, cause] of starts) {
    const { status, stderr } = await podflight(['serve', '--host', '127.0.0.1', '--port', '0', ...args]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
    expect(stderr).not.toMatch(/\n\s+at /);
  }
});
