import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { randomFrom } from '../support/random.mjs';
import { objectsOf } from './objects.mjs';
import { selectorOf } from './template.mjs';
import { CREATED } from './workloads.mjs';
import { podWriter, replicaSetsOf } from './writers.mjs';

const REPLAYABLE_EVENTS = 100_000;

export const pluralOf = (kind) => `${kind.toLowerCase()}${kind.endsWith('ss') ? 'es' : 's'}`;

/** What the stand-in API server holds: every object, and the recent changes to pods. */
export class Store {
  version = 1;
  /** By plural: `{namespace, name, labels, json()}` in list order. */
  lists = new Map();
  /** By API version: what discovery says of its kinds. */
  resources = new Map();
  byName = new Map();
  byNamespace = new Map();
  watchers = new Set();
  events = [];
  #pods = [];
  #writer = podWriter();
  #random = randomFrom(4);

  constructor(plan) {
    for (const { apiVersion, kind, ...object } of objectsOf(plan)) {
      const { metadata } = object;
      metadata.uid ??= this.#random.uid();
      Object.assign(metadata, { resourceVersion: String(this.version++), creationTimestamp: CREATED });
      const { namespace, name, labels } = metadata;
      const json = Buffer.from(JSON.stringify(object));
      if (!this.lists.has(pluralOf(kind))) {
        const resource = { name: pluralOf(kind), kind, namespaced: namespace !== undefined };
        this.resources.set(apiVersion, [...(this.resources.get(apiVersion) ?? []), resource]);
      }
      this.#add(pluralOf(kind), { namespace, name, labels, json: () => json });
    }
    for (const app of plan.apps) {
      const sets = app.kind === 'Deployment' ? replicaSetsOf(app, () => this.version++) : [];
      for (const entry of sets) this.#add('replicasets', entry);
      for (let index = 0; index < app.replicas; index++) {
        const entry = this.#entryOf(this.#writer.born(app, index));
        this.#pods.push(entry);
        this.#add('pods', entry);
      }
    }
  }

  #add(plural, entry) {
    if (!this.lists.has(plural)) this.lists.set(plural, []);
    this.lists.get(plural).push(entry);
    this.byName.set(`${plural}/${entry.namespace ?? ''}/${entry.name}`, entry);
    if (!entry.namespace) return;
    const key = `${plural}/${entry.namespace}`;
    if (!this.byNamespace.has(key)) this.byNamespace.set(key, []);
    this.byNamespace.get(key).push(entry);
  }

  #entryOf(pod) {
    const version = this.version++;
    const labels = selectorOf(pod.app);
    return { pod, namespace: pod.app.namespace, name: pod.name, labels, json: () => this.#writer.jsonOf(pod, version) };
  }

  #emit(type, { json }) {
    const line = Buffer.concat([Buffer.from(`{"type":"${type}","object":`), json(), Buffer.from('}\n')]);
    this.events.push({ version: this.version - 1, line });
    if (this.events.length > 2 * REPLAYABLE_EVENTS) this.events = this.events.slice(REPLAYABLE_EVENTS);
    for (const watcher of this.watchers) watcher.write(line);
  }

  /** One pod is deleted, another takes its place, and that one's status changes twice: four events. */
  replaceOnePod() {
    const entry = this.#random.pick(this.#pods);
    this.#emit('DELETED', this.#entryOf(entry.pod));
    this.byName.delete(`pods/${entry.namespace}/${entry.name}`);
    const pod = this.#writer.born(entry.pod.app, entry.pod.index);
    const starting = () => {
      const text = String(this.#writer.jsonOf(pod, this.version++)).replaceAll('"status":"True"', '"status":"False"');
      return { json: () => Buffer.from(text.replace('"phase":"Running"', '"phase":"Pending"')) };
    };
    this.#emit('ADDED', starting());
    this.#emit('MODIFIED', starting());
    Object.assign(entry, this.#entryOf(pod));
    this.byName.set(`pods/${entry.namespace}/${entry.name}`, entry);
    this.#emit('MODIFIED', entry);
    return 4;
  }

  /** Sends the events after `version` as fast as the watcher takes them, and then keeps it up to date. */
  async watch(watcher, version) {
    for (let sent = version; sent < this.events.at(-1)?.version; ) {
      for (const event of this.events.filter((one) => one.version > sent)) {
        sent = event.version;
        if (!watcher.write(event.line)) await drained(watcher);
        if (watcher.writableEnded || watcher.destroyed) return;
      }
    }
    this.watchers.add(watcher);
  }

  /** Sends events as fast as the watcher takes them. */
  async flood(count) {
    for (let sent = 0; sent < count; ) {
      const [watcher] = this.watchers;
      if (!watcher) await nextTurn();
      else if (watcher.writableNeedDrain) await drained(watcher);
      else sent += this.replaceOnePod();
    }
  }
}

async function drained(stream) {
  const done = new AbortController();
  await Promise.race(['drain', 'close'].map((event) => once(stream, event, { signal: done.signal }).catch(() => {})));
  done.abort();
}
