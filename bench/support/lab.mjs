import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { planCluster } from '../cluster/generate.mjs';
import { nodeOf, secretOf, settingsOf } from '../cluster/objects.mjs';
import { pluralOf } from '../cluster/store.mjs';
import { templateOf } from '../cluster/template.mjs';

export const KUBECONFIG = process.env.KUBECONFIG;
const WRITES_AT_ONCE = 16;
const pki = (name) => readFileSync(join(dirname(KUBECONFIG), 'pki', name));
const agent = new Agent({ keepAlive: true, ca: pki('cluster-ca.crt'), cert: pki('admin.crt'), key: pki('admin.key') });

export const kubectl = (...args) => promisify(execFile)('kubectl', args, { maxBuffer: 2 ** 28 });

export async function call(method, path, body, options) {
  const headers = { 'content-type': 'application/json' };
  const outgoing = request({ host: '127.0.0.1', port: 6443, path, method, agent, headers, ...options });
  const [response] = await once(outgoing.end(body && JSON.stringify(body)), 'response');
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
  return answer;
}

// The scheduler makes its own certificate, for which there is no CA to check against.
export const schedulerMetrics = () =>
  call('GET', '/metrics', undefined, { port: 10259, agent: false, rejectUnauthorized: false });

export const collectionOf = ({ kind, metadata: { namespace } }) =>
  `/api/v1${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}`;

export async function createAll(objects) {
  const queue = objects.values();
  const drain = async () => {
    for (const object of queue) await call('POST', collectionOf(object), object);
  };
  await Promise.all(Array.from({ length: WRITES_AT_ONCE }, drain));
}

export async function until(condition) {
  for (const deadline = Date.now() + 300_000; !(await condition().catch(() => false)); await sleep(200)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
  }
}

export function barePodOf(app, name, fields) {
  const { metadata, spec } = templateOf(app);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name, namespace: app.namespace },
    spec: { ...spec, ...fields },
  };
}

/** Fills the lab with 1,000 nodes and 10,000 pods, once. A DaemonSet's worth of them hold a port on every node. */
async function fill() {
  const plan = planCluster({ nodes: 1000, pods: 9000, deployments: 400, volumes: 0 });
  for (const app of plan.apps) app.account = 'default';
  const [daemon] = plan.apps;
  // One application has a pod on every node, so that its next pod has none left.
  plan.apps.push({ ...daemon, name: 'everywhere', kind: 'Deployment', hostPort: undefined, rule: 'apart spread' });
  await createAll([
    ...plan.nodes.map(nodeOf),
    ...plan.namespaces.map((name) => ({ kind: 'Namespace', metadata: { name } })),
  ]);
  await createAll(plan.apps.flatMap((app) => [secretOf(app), settingsOf(app)]));
  for (const name of plan.namespaces)
    await until(() => call('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`));
  const pods = plan.apps.flatMap((app) =>
    app.homes.map(({ name }, index) => barePodOf(app, `${app.name}-${index}`, { nodeName: name })),
  );
  await createAll(pods);
  return plan;
}

export const plan = await fill();
