import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { DAY_MS, issueAuthority, issueLeaf } from '../../../src/webhook/certificates/issue.js';
import { Metrics } from '../../../src/webhook/metrics.js';
import { notChecked } from '../../../src/webhook/outcome.js';
import { ROOT } from '../../support/cli.js';
import { startInBackground } from './support/background.js';
import { apply, eventually, must, verdictOn } from './support/commands.js';
import { startFaultProxy } from './support/fault-proxy.js';
import { SERVICE_HOST } from './support/handshake.js';
import { cleanUp, install, prepareNamespaces, probing, refreshMounts, replicas } from './support/release.js';
import { badPod, deploymentOf, NAMESPACE, podNeeding, secret } from './support/workloads.js';

const ADDRESS = '127.0.0.1:9090';
// Scraped all along, but served by only one test.
const AILING_PORT = 9091;
const FILES = join(ROOT, 'manifests/chart/files');
const authority = await issueAuthority();
let proxy: Awaited<ReturnType<typeof startFaultProxy>>;
let prometheus: Awaited<ReturnType<typeof startInBackground>>;

async function ask(path, parameters = {}) {
  const { data, error } = await (
    await fetch(`http://${ADDRESS}/api/v1/${path}?${new URLSearchParams(parameters)}`)
  ).json();
  if (error) throw new Error(error);
  return data;
}

/** An alert is raised, as pending, as soon as its condition holds. */
const raises = (name) =>
  eventually(async () => expect((await ask('alerts')).alerts.map(({ labels }) => labels.alertname)).toContain(name));

async function supplyCertificate(days) {
  const { cert, key } = await issueLeaf(authority, [SERVICE_HOST], { lifetimeMs: days * DAY_MS });
  await apply({
    ...secret('', { 'tls.crt': cert, 'tls.key': key }),
    metadata: { name: 'supplied', namespace: 'podflight' },
  });
}

beforeAll(async () => {
  proxy = await startFaultProxy();
  await prepareNamespaces();
  await supplyCertificate(30);
  const certificates = { mode: 'supplied', supplied: { secretName: 'supplied', caBundle: authority.cert } };
  await install({ ...probing(), replicas: 1, certificates, monitoring: { auditEvery: '1s' }, extraEnv: proxy.env });
  const targets = (await replicas()).map(({ status }) => `${status.podIP}:8080`);
  prometheus = await startInBackground(`prometheus --web.listen-address ${ADDRESS}`, () => ({
    'prometheus.yml': {
      global: { scrape_interval: '2s', evaluation_interval: '1s' },
      rule_files: [join(FILES, 'alerts.yaml')],
      scrape_configs: [
        { job_name: 'podflight', static_configs: [{ targets: [...targets, `127.0.0.1:${AILING_PORT}`] }] },
      ],
    },
  }));
  await prometheus.unlessEnded(eventually(() => ask('rules')));
});

afterAll(async () => {
  await prometheus?.stop();
  await cleanUp();
  proxy.close();
});

it('evaluates every alert rule, and raises none about a healthy replica', async () => {
  await eventually(async () => {
    const [{ rules }] = (await ask('rules')).groups;
    expect(new Set(rules.map(({ health }) => health))).toEqual(new Set(['ok']));
    // These two measure the machine that the test runs on.
    const raised = rules.filter(({ name, state }) => state !== 'inactive' && !/Slow|NotChecking/.test(name));
    expect(raised).toEqual([]);
  });
});

it('raises the alerts about workloads that are stuck now, and that will be next time', async () => {
  await apply([secret('passing'), deploymentOf(podNeeding('passing')), deploymentOf(podNeeding('absent'))]);
  await must(`kubectl -n ${NAMESPACE} rollout status deployment/needs-passing --timeout 60s`);
  await must(`kubectl -n ${NAMESPACE} delete secret passing`);
  for (const name of ['WorkloadsStuck', 'WorkloadsStuckNextTime']) await raises(`Podflight${name}`);
});

it('gives Prometheus data for every query of the dashboard', async () => {
  const { panels } = JSON.parse(readFileSync(join(FILES, 'dashboard.json'), 'utf8'));
  for (const { expr } of panels.flatMap(({ targets }) => targets)) {
    await eventually(async () => {
      const { result } = await ask('query', { query: expr.replaceAll('$__rate_interval', '1m') });
      if (result.length === 0) await verdictOn(badPod());
      expect(result, expr).not.toEqual([]);
    });
  }
});

it('raises PodflightViewStale while watches fail', async () => {
  proxy.inject('500');
  onTestFinished(proxy.heal);
  await raises('PodflightViewStale');
});

it('raises PodflightPolicyInvalid, and goes on judging by the last good policy', async () => {
  await must(`kubectl -n podflight patch configmap podflight -p {"data":{"policy.yaml":"nonsense"}}`);
  await refreshMounts();
  await raises('PodflightPolicyInvalid');
  await eventually(async () => expect(await verdictOn(badPod())).toMatchObject({ verdict: 'denied' }));
});

it('raises PodflightCertificateExpiring', async () => {
  await supplyCertificate(6);
  await refreshMounts();
  await raises('PodflightCertificateExpiring');
});

it('raises the alerts about reviews, from metrics that have counted such faults', async () => {
  const metrics = new Metrics({
    kinds: () => [],
    isReady: () => false,
    certificateExpiry: () => undefined,
    neededMemory: () => 2 ** 30,
  });
  const server = createServer(async (_request, response) => {
    for (const cause of ['overload', 'error']) metrics.countReview('validate', 'not_checked', notChecked(cause, ''), 2);
    metrics.badRequests.inc({ code: 401 });
    metrics.predictions.inc({ check: 'missing-secret', outcome: 'started' });
    response.setHeader('Content-Type', metrics.registry.contentType).end(await metrics.registry.metrics());
  });
  await once(server.listen(AILING_PORT, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  for (const name of ['NotChecking', 'Errors', 'RefusingCallers', 'Slow', 'WrongPrediction', 'MemoryTooLow'])
    await raises(`Podflight${name}`);
});

it('raises PodflightDown with no replica up', async () => {
  await must('kubectl -n podflight scale deployment/podflight --replicas 0');
  await raises('PodflightDown');
});
