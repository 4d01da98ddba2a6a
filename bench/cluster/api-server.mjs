// A process that stands in for the API server (discovery, list, watch, get) and for a registry that has every image.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { planCluster } from './generate.mjs';
import { VERSION } from './objects.mjs';
import { Store } from './store.mjs';

const { size, tls, registryName } = JSON.parse(process.argv[2]);
const API_PATH = /^\/(?:api\/v1|apis\/[^/]+\/v\w+)(?:\/namespaces\/([^/]+))?\/([a-z]+)(?:\/([^/]+))?$/;
const COMMA = Buffer.from(',');
const CHURN_TICK_MS = 8;

const digestOf = (body) => `sha256:${createHash('sha256').update(body).digest('hex')}`;
const CONFIG = JSON.stringify({ os: 'linux', architecture: 'amd64', config: { User: '1000' } });
const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';
const MANIFEST = JSON.stringify({
  ...{ schemaVersion: 2, mediaType: MANIFEST_TYPE, layers: [] },
  config: { mediaType: 'application/vnd.oci.image.config.v1+json', digest: digestOf(CONFIG), size: CONFIG.length },
});
const MANIFEST_HEADERS = {
  'content-type': MANIFEST_TYPE,
  'content-length': MANIFEST.length,
  'docker-content-digest': digestOf(MANIFEST),
};

function answer(request, response) {
  const { pathname, searchParams: query } = new URL(request.url, 'https://stand-in');
  if (pathname.includes('/manifests/')) return response.writeHead(200, MANIFEST_HEADERS).end(MANIFEST);
  if (pathname.startsWith('/v2/')) return response.end(CONFIG);
  response.setHeader('content-type', 'application/json');
  if (request.method !== 'GET') return request.pipe(response.writeHead(201));
  const [, namespace, plural, name] = API_PATH.exec(pathname) ?? [];
  if (plural && !name) return (query.has('watch') ? watch : list)(response, query, plural, namespace);
  const found = plural
    ? store.byName.get(`${plural}/${namespace ?? ''}/${name}`)?.json()
    : JSON.stringify(discovered(pathname));
  response.writeHead(found ? 200 : 404).end(found ?? '{"kind":"Status","code":404}');
}

function discovered(path) {
  if (path === '/version') return { gitVersion: VERSION };
  const name = path.slice('/apis/'.length);
  if (store.resources.has(name)) return { resources: store.resources.get(name) };
  return store.resources.has(`${name}/v1`) ? { preferredVersion: { groupVersion: `${name}/v1` } } : undefined;
}

function list(response, query, plural, namespace) {
  const wanted = (query.get('labelSelector') ?? '').split(',').flatMap((pair) => (pair ? [pair.split('=')] : []));
  let entries = (namespace ? store.byNamespace.get(`${plural}/${namespace}`) : store.lists.get(plural)) ?? [];
  for (const [key, value] of wanted) entries = entries.filter(({ labels }) => labels?.[key] === value);
  const [from, version] = (query.get('continue') ?? `0-${store.version - 1}`).split('-').map(Number);
  const to = Math.min(entries.length, from + Number(query.get('limit') ?? entries.length));
  const more = to < entries.length && { continue: `${to}-${version}`, remainingItemCount: entries.length - to };
  const metadata = JSON.stringify({ resourceVersion: String(version), ...more });
  const items = entries.slice(from, to).flatMap(({ json }, index) => (index > 0 ? [COMMA, json()] : [json()]));
  response.end(
    Buffer.concat([Buffer.from(`{"kind":"List","metadata":${metadata},"items":[`), ...items, Buffer.from(']}')]),
  );
}

function watch(response, query, plural) {
  response.flushHeaders();
  const end = () => {
    store.watchers.delete(response);
    clearTimeout(timer);
    response.end();
  };
  const timer = setTimeout(end, Number(query.get('timeoutSeconds')) * 1000);
  response.on('close', end);
  if (plural === 'pods') store.watch(response, Number(query.get('resourceVersion')));
}

let churning;
const commands = {
  /** Events a second, until it is set to 0. */
  churn(rate) {
    clearInterval(churning);
    const startedAt = performance.now();
    let sent = 0;
    const catchUp = () => {
      while (sent < (rate * (performance.now() - startedAt)) / 1000) sent += store.replaceOnePod();
    };
    if (rate > 0) churning = setInterval(catchUp, CHURN_TICK_MS);
  },
  flood: (count) => store.flood(count),
  /** Ends the watch of pods with 410, which forces a full relist. */
  async expire() {
    while (store.watchers.size === 0) await new Promise((resolve) => setTimeout(resolve, 10));
    for (const watcher of store.watchers) watcher.end('{"type":"ERROR","object":{"code":410,"message":"too old"}}\n');
    store.watchers.clear();
  },
};

const server = createServer({ ...tls, keepAliveTimeout: 120_000 }, answer);
await once(server.listen(0, '127.0.0.1'), 'listening');
const { port } = server.address();
const store = new Store(planCluster(size, `${registryName}:${port}`));
const pods = store.lists.get('pods').filter((_pod, index) => index % 10 === 0);
process.on('disconnect', () => process.exit());
process.on('message', async ({ command, value }) => process.send({ result: await commands[command](value) }));
process.send({
  port,
  plurals: [...store.lists.keys()],
  podBytes: pods.reduce((sum, { json }) => sum + json().length, 0) / pods.length,
});
