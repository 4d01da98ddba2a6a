import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { BUILT_IN_KINDS } from '../../src/cluster/kinds.js';
import { parseLabelSelector } from '../../src/kube/label-selector.js';
import { selects } from '../../src/kube/selectors.js';
import { ApiClient } from '../../src/sources/api/client.js';
import { folderWith } from './cli.js';
import { objectsOf } from './cluster.js';

const PATH = /^\/apis?\/((?:[^/]+\/)?v\d\w*)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?$/;

const keyOf = ({ kind, metadata }) => `${kind}/${metadata.namespace ?? ''}/${metadata.name}`;

export function reply(response, code, body = { kind: 'Status', code, message: `status ${code}` }, headers = {}) {
  response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** The API server's get, create, list and watch protocol on loopback, with faults on demand. */
class StandIn {
  /** Each as `{method, verb, plural, namespace, name, query, headers}`. */
  requests = [];
  /** Return true from it to have answered the request, or to leave it unanswered. */
  fault = (_call, _response) => false;
  /** While set, watches deliver nothing, as if they lagged. */
  isLagging = false;
  pageSize = Infinity;
  #resources = Object.entries(BUILT_IN_KINDS).map(([kind, info]) => ({ kind, ...info }));
  #objects = new Map();
  #history = [];
  #oldestVersion = 0;
  #watches = new Set();
  #server = createServer((request, response) => this.#serve(request, response));

  async start(objects, afterTest) {
    this.#resources.push({ kind: 'Event', apiVersion: 'v1', plural: 'events', namespaced: true });
    this.put(objects);
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    this.client = new ApiClient({ server: this.url, credentials: async () => ({}) });
    afterTest(() => this.stop());
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  kubeconfig(user = {}) {
    const config = {
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      clusters: [{ name: 'test', cluster: { server: this.url } }],
      users: [{ name: 'test', user }],
    };
    return `${folderWith({ config })}/config`;
  }

  /** Serves a custom kind: `{kind, apiVersion, plural, namespaced}`. */
  install(resource) {
    this.#resources.push(resource);
  }

  uninstall(kind) {
    this.#resources = this.#resources.filter((resource) => resource.kind !== kind);
    this.cutWatches();
  }

  put(objects) {
    for (const object of objectsOf(objects)) {
      const uid = object.metadata.uid ?? `uid-${object.metadata.name}`;
      const type = this.#objects.has(keyOf(object)) ? 'MODIFIED' : 'ADDED';
      this.#objects.set(keyOf(object), this.#record(type, { ...object, metadata: { ...object.metadata, uid } }));
    }
  }

  delete(objects) {
    for (const key of objectsOf(objects).map(keyOf)) {
      this.#record('DELETED', this.#objects.get(key));
      this.#objects.delete(key);
    }
  }

  stored = (kind) => [...this.#objects.values()].filter((object) => object.kind === kind);
  calls = (verb, plural) => this.requests.filter((call) => call.verb === verb && call.plural === plural);

  /** From now on, a watch from an earlier version gets a 410. */
  compact() {
    this.#oldestVersion = this.#history.length;
  }

  /** The watches that are open deliver nothing more. New ones work. */
  silenceWatches() {
    for (const watch of this.#watches) watch.wants = () => false;
  }

  cutWatches() {
    for (const { response } of this.#watches) response.destroy();
  }

  #record(type, object) {
    const resourceVersion = String(this.#history.length + 1);
    const event = { type, object: { ...object, metadata: { ...object.metadata, resourceVersion } } };
    this.#history.push(event);
    for (const watch of this.#watches) this.#deliver(watch);
    return event.object;
  }

  #deliver(watch) {
    if (this.isLagging) return;
    for (const event of this.#history.slice(watch.version)) {
      if (watch.wants(event.object)) watch.response.write(`${JSON.stringify(event)}\n`);
    }
    watch.version = this.#history.length;
  }

  async #serve(request, response) {
    const { pathname, searchParams } = new URL(request.url, this.url);
    const [, apiVersion, namespace, plural, name] = PATH.exec(pathname) ?? [];
    const query = Object.fromEntries(searchParams);
    const verb = request.method === 'POST' ? 'create' : name ? 'get' : query.watch ? 'watch' : 'list';
    const call = { verb: plural ? verb : 'discover', plural, namespace, name, query, headers: request.headers };
    this.requests.push(call);
    if (this.fault(call, response)) return;
    if (!plural) return this.#discover(pathname, response);
    const resource = this.#resources.find((one) => one.apiVersion === apiVersion && one.plural === plural);
    if (!resource) return reply(response, 404);
    if (verb === 'create') return this.#create(JSON.parse(Buffer.concat(await request.toArray())), response);
    const wants = ({ kind, type, metadata }) =>
      kind === resource.kind &&
      (!namespace || metadata.namespace === namespace) &&
      (!name || metadata.name === name) &&
      query.fieldSelector !== `type!=${type}` &&
      selects(parseLabelSelector(query.labelSelector), metadata.labels ?? {});
    if (verb === 'watch') return this.#watch(query, wants, response);
    const found = [...this.#objects.values()].filter(wants);
    if (verb === 'get') return found[0] ? reply(response, 200, found[0]) : reply(response, 404);
    this.#list(query, found, response);
  }

  #discover(path, response) {
    const served = this.#resources.filter(({ apiVersion }) => `/apis/${apiVersion}/`.startsWith(`${path}/`));
    if (served.length === 0) return reply(response, 404);
    reply(response, 200, {
      groups: served.map(({ apiVersion }) => ({ name: apiVersion.split('/')[0] })),
      versions: served.map(({ apiVersion }) => ({ groupVersion: apiVersion })),
      resources: served.map(({ plural, kind, namespaced }) => ({ name: plural, kind, namespaced })),
    });
  }

  #create(object, response) {
    if (this.#objects.has(keyOf(object))) return reply(response, 409);
    this.put(object);
    reply(response, 201, object);
  }

  #list(query, found, response) {
    const [from, resourceVersion] = query.continue?.split('@') ?? [0, String(this.#history.length)];
    const to = Number(from) + Math.min(Number(query.limit ?? Infinity), this.pageSize);
    const items = found.slice(Number(from), to).map(({ kind: _kind, apiVersion: _apiVersion, ...item }) => item);
    const rest = to < found.length && { continue: `${to}@${resourceVersion}`, remainingItemCount: found.length - to };
    reply(response, 200, { kind: 'List', metadata: { resourceVersion, ...rest }, items });
  }

  #watch(query, wants, response) {
    const watch = { version: Number(query.resourceVersion), wants, response };
    const last = (type, object) => response.end(`${JSON.stringify({ type, object })}\n`);
    response.writeHead(200).flushHeaders();
    if (watch.version < this.#oldestVersion) return last('ERROR', { code: 410, message: 'too old resource version' });
    this.#watches.add(watch);
    this.#deliver(watch);
    const timer = setTimeout(() => {
      this.#watches.delete(watch);
      last('BOOKMARK', { metadata: { resourceVersion: String(watch.version) } });
    }, query.timeoutSeconds * 1000);
    response.on('close', () => {
      clearTimeout(timer);
      this.#watches.delete(watch);
    });
  }
}

/** A stand-in API server that lasts as long as the test. A concurrent test passes its own `onTestFinished`. */
export const startApiServer = (objects = [], afterTest = onTestFinished) => new StandIn().start(objects, afterTest);

/** A fault that answers the matching calls with a status. */
export const answering =
  (code, { headers, ...match }) =>
  (call, response) => {
    const matches = Object.entries(match).every(([key, value]) => call[key] === value);
    if (matches) reply(response, code, undefined, headers);
    return matches;
  };
