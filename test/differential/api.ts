import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import { descriptorOf, isBuiltIn } from '../../src/cluster/kinds.js';

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `catch`: the object went away or changed hands first. */
export function unlessGone(error) {
  if (error.status !== 404 && error.status !== 409) throw error;
}

export async function until(what, isDone, timeoutMs = 120_000) {
  for (const deadline = Date.now() + timeoutMs; !(await isDone()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

/** The kind as podflight names it, which for some kinds includes the group. */
export const qualified = (kind) => (isBuiltIn(kind) ? kind : `${kind}.resource.k8s.io`);

const CERTIFICATE = { apiVersion: 'cert-manager.io/v1', plural: 'certificates', namespaced: true };

function pathOf(kind, namespace?, name?) {
  const { apiVersion, plural, namespaced } = kind === 'Certificate' ? CERTIFICATE : descriptorOf(qualified(kind));
  const scope = namespaced && namespace ? `/namespaces/${namespace}` : '';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${plural}${name ? `/${name}` : ''}`;
}

const pathTo = ({ kind, metadata }) => pathOf(kind, metadata.namespace, metadata.name);

/** The lab's API server. A kubectl process for each request would take most of the run's time. */
export function connect() {
  const config = process.env.KUBECONFIG && load(readFileSync(process.env.KUBECONFIG, 'utf8'));
  if (config?.['current-context'] !== 'lab')
    throw new Error('this test runs inside the lab: use test/lab/run-differential');
  const [{ cluster }] = config.clusters;
  const [{ user }] = config.users;
  const decoded = (data) => Buffer.from(data, 'base64');
  const agent = new Agent({
    keepAlive: true,
    ca: decoded(cluster['certificate-authority-data']),
    cert: decoded(user['client-certificate-data']),
    key: decoded(user['client-key-data']),
  });
  const open = (method, path, body?, type = 'application/json') =>
    new Promise((resolve, reject) => {
      const payload = body ? JSON.stringify(body) : '';
      const headers = { 'content-type': type, 'content-length': Buffer.byteLength(payload) };
      request(`${cluster.server}${path}`, { method, agent, headers }, resolve).on('error', reject).end(payload);
    });
  const send = async (method, path, body?, type?) => {
    const response = await open(method, path, body, type);
    const answer = JSON.parse(await text(response));
    if (response.statusCode >= 400) throw new Refusal(response.statusCode, answer.message);
    return answer;
  };
  const AT_ONCE = { gracePeriodSeconds: 0, propagationPolicy: 'Background' };

  return {
    get: (object) => send('GET', pathTo(object)),
    create: (object, query = '') => send('POST', `${pathOf(object.kind, object.metadata.namespace)}${query}`, object),
    /** Replaces the whole spec, as an apply of the whole manifest does. */
    update: (object) =>
      send(
        'PATCH',
        pathTo(object),
        [{ op: 'replace', path: '/spec', value: object.spec }],
        'application/json-patch+json',
      ),
    patch: (object, fields, subresource = '') =>
      send('PATCH', `${pathTo(object)}${subresource}`, fields, 'application/merge-patch+json'),
    remove: (object) =>
      send('DELETE', pathTo(object), { ...AT_ONCE, preconditions: { uid: object.metadata.uid } }).catch(unlessGone),
    async list(kind, namespace?) {
      const { apiVersion, items } = await send('GET', pathOf(kind, namespace));
      return items.map((item) => ({ apiVersion, kind, ...item }));
    },
    /** Calls `onEvent` until the function that it gives is called. */
    async watch(kind, namespace, onEvent) {
      const response = await open('GET', `${pathOf(kind, namespace)}?watch=1&resourceVersion=0`);
      const lines = createInterface({ input: response }).on('line', (line) => onEvent(JSON.parse(line)));
      return () => {
        lines.close();
        response.on('error', () => {}).destroy();
      };
    },
    close: () => agent.destroy(),
  };
}
