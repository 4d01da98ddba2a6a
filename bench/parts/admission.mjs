import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import { barePodOf, call, KUBECONFIG, kubectl, plan } from '../support/lab.mjs';
import { interleaved, pathOf, ratioRow } from '../support/measure.mjs';
import { saved, startFixedReply, startPodflight, sumOf } from '../support/servers.mjs';

const PODS_PER_ROUND = 500;
const WARMING_ROUNDS = 4;
const TIMED_ROUNDS = 15;
// The API server takes up a changed configuration through a watch.
const TAKE_UP_MS = 1000;

/** The shipped configurations, with only their address changed. */
async function register({ port, ca }) {
  const items = ['validating', 'mutating'].map((name) =>
    load(readFileSync(pathOf(`manifests/plain/${name}-webhook.yaml`), 'utf8')),
  );
  for (const webhook of items.flatMap(({ webhooks }) => webhooks)) {
    webhook.clientConfig = { url: `https://127.0.0.1:${port}${webhook.clientConfig.service.path}`, caBundle: btoa(ca) };
  }
  await kubectl('apply', '-f', saved('webhooks.json', { apiVersion: 'v1', kind: 'List', items }));
  await sleep(TAKE_UP_MS);
}

async function apiServerFigures() {
  const metrics = await call('GET', '/metrics');
  const dryRuns = (part) => new RegExp(`^apiserver_request_duration_seconds_${part}.*dry_run="All".*resource="pods"`);
  return {
    seconds: sumOf(metrics, dryRuns('sum')),
    requests: sumOf(metrics, dryRuns('count')),
    answered: sumOf(metrics, /^apiserver_admission_webhook_request_total\{code="200".*podflight/),
  };
}

export default async function admission() {
  const [podflight, idle] = [await startPodflight(KUBECONFIG, { isProbing: false }), await startFixedReply()];
  const apps = plan.apps.filter(({ kind, rule }) => kind === 'Deployment' && !rule?.includes('apart'));
  let serial = 0;
  const latencyWith = async (webhook) => {
    await register(webhook);
    const items = Array.from({ length: PODS_PER_ROUND }, () =>
      barePodOf(apps[serial++ % apps.length], `dry-${serial}`),
    );
    const before = await apiServerFigures();
    await kubectl('create', '--dry-run=server', '-f', saved('pods.json', { apiVersion: 'v1', kind: 'List', items }));
    const after = await apiServerFigures();
    if (after.answered - before.answered < 2 * PODS_PER_ROUND)
      throw new Error('the webhooks did not answer for every pod');
    return (1000 * (after.seconds - before.seconds)) / (after.requests - before.requests);
  };
  const round = { idle: () => latencyWith(idle), podflight: () => latencyWith(podflight) };
  await interleaved(round, WARMING_ROUNDS);
  const times = await interleaved(round, TIMED_ROUNDS);
  await kubectl('delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', 'podflight');
  await Promise.all([podflight.stop(), idle.stop()]);
  return [ratioRow('kubectl create --dry-run=server', times.podflight, times.idle, 'ms', { atMost: 1.2 })];
}
