import { setImmediate } from 'node:timers/promises';
import { ApiError } from '../../../src/sources/api/api-error.js';
import { isTrusted } from '../../../src/webhook/certificates/key-pair.js';
import { reconcile } from '../../../src/webhook/certificates/managed.js';
import { readStored } from '../../../src/webhook/certificates/stored.js';
import { recordingLog } from './support.js';

export const SECRET = 'secrets/podflight-tls';
export const CONFIGURATIONS = ['validating', 'mutating'].map((phase) => `${phase}webhookconfigurations/podflight`);

/** The objects that certificates involve, with the API server's version check and a clock that tests move. */
export class Cluster {
  nowMs = Date.now();
  objects = new Map();
  writes = [];
  /** Runs before every call, and may wait or throw. */
  beforeCall = () => setImmediate();
  afterWrite = () => {};
  private version = 0;

  constructor() {
    this.put('services/podflight', { metadata: { name: 'podflight', uid: 'service-uid' } });
    for (const key of CONFIGURATIONS) {
      const annotations = { 'podflight.io/inject-ca-from': 'tools/podflight-tls' };
      this.put(key, { metadata: { name: 'podflight', annotations }, webhooks: [{ clientConfig: {} }] });
    }
  }

  client = {
    get: async ({ plural }, _namespace, name) => {
      await this.beforeCall();
      return structuredClone(this.objects.get(`${plural}/${name}`));
    },
    apply: async ({ plural }, _namespace, name, body) => {
      await this.beforeCall();
      const key = `${plural}/${name}`;
      return structuredClone(this.objects.get(key) ?? this.put(key, body));
    },
    update: async ({ plural }, object) => {
      await this.beforeCall();
      const key = `${plural}/${object.metadata.name}`;
      if (this.objects.get(key)?.metadata.resourceVersion !== object.metadata.resourceVersion) {
        throw new ApiError('conflict', 409);
      }
      this.put(key, object);
      this.writes.push(key);
      this.afterWrite();
    },
  };

  put(key, object) {
    const stored = structuredClone(object);
    stored.metadata.resourceVersion = String(++this.version);
    this.objects.set(key, stored);
    return stored;
  }

  edit(key, change) {
    const object = this.objects.get(key);
    change(object);
    this.put(key, object);
  }

  askFor(rotation) {
    this.edit(SECRET, (secret) => {
      secret.metadata.annotations = { 'podflight.io/rotate': rotation };
    });
  }

  stored() {
    return readStored(this.objects.get(SECRET));
  }

  bundles() {
    return CONFIGURATIONS.flatMap((key) => this.objects.get(key)?.webhooks ?? []).map(({ clientConfig }) =>
      Buffer.from(clientConfig.caBundle ?? '', 'base64').toString(),
    );
  }

  trusts({ cert }) {
    return this.bundles().every((bundle) => isTrusted(cert, bundle, this.nowMs));
  }

  replica(identity, skewMs = 0) {
    const installation = { client: this.client, namespace: 'tools', name: 'podflight' };
    const replica = {
      installation,
      identity,
      now: () => this.nowMs + skewMs,
      log: recordingLog(),
      serving: undefined,
      steps: () => replica.log.lines.flatMap(({ step }) => step ?? []),
      poll: async () => {
        replica.serving = await reconcile(replica, replica.serving);
      },
    };
    return replica;
  }
}
