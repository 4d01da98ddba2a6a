import { pino } from 'pino';
import supertest from 'supertest';
import { onTestFinished, vi } from 'vitest';
import { reviewOf } from '../../demo/webhook.mjs';
import { ClusterView } from '../../src/cluster/view.js';
import { ClusterInformer } from '../../src/sources/api/informer.js';
import { loadPolicy } from '../../src/sources/policy-file/load.js';
import { createWebhookApp } from '../../src/webhook/app.js';
import { EventRecorder } from '../../src/webhook/events.js';
import { Metrics } from '../../src/webhook/metrics.js';
import { Reviewer } from '../../src/webhook/reviewer.js';
import { startApiServer } from '../support/api-server.js';
import { viewOf } from '../support/cluster.js';
import { sumOf } from '../support/metrics.js';
import { node, object, pod } from '../support/objects.js';

export const NODES = [node('node-a'), node('node-b')];

export const secret = (name, data = {}) => object('v1', 'Secret', name, { data });
/** The part of a pod spec that needs this Secret. */
export const needing = (name) => ({ container: { envFrom: [{ secretRef: { name } }] } });
export const stuckPod = pod('web', needing('db'));

export const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

// A busy test machine must not look like overload.
const idle = () => ({ reviewsUnderWay: 0, queuedMs: () => 0, admit: () => true });

async function appOf({ view, client, reader, policy: name = 'default', ...overrides }) {
  const policy = await loadPolicy(name);
  const logs = [];
  const log = pino({ level: 'debug' }, { write: (line) => logs.push(JSON.parse(line)) });
  const metrics = new Metrics();
  const count = (result) => metrics.events.inc({ result });
  const parts = {
    reviewer: new Reviewer({ view, client, reader, policy: () => policy, resolve: async (work) => work() }),
    isSynced: () => true,
    isDraining: () => false,
    load: idle(),
    events: client && new EventRecorder({ client, view, log, instance: 'replica-1', count }),
    ...{ metrics, log, ...overrides },
  };
  const http = supertest(createWebhookApp(parts));
  return {
    ...{ http, logs, view, parts },
    /** The `response` to a review of `object`. `fields` are those of the request. */
    async review(object, fields = {}, path = '/validate?timeout=30s') {
      return (await http.post(path).send(reviewOf(object, fields)).expect(200)).body.response;
    },
    metric: async (name, labels?) => sumOf(await metrics.registry.metrics(), `podflight_${name}`, labels),
  };
}

/** The webhook's routes over a fixed view. `options` are a `policy` and parts to replace. */
export const appOn = (objects = [], options = {}) => appOf({ view: viewOf([NODES, objects]), ...options });

/** The same over a view that follows a stand-in API server. */
export async function liveAppOn(objects = [], options = {}) {
  const api = await startApiServer([NODES, objects]);
  const view = new ClusterView();
  const log = { info() {}, warn() {} };
  const informer = new ClusterInformer(api.client, view, { log, timing: { watchSeconds: 120, firstRetryMs: 10 } });
  onTestFinished(() => informer.stop());
  await informer.start();
  return { api, ...(await appOf({ view, client: api.client, reader: informer.reader, ...options })) };
}
