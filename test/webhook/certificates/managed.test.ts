import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ApiError } from '../../../src/sources/api/api-error.js';
import { DAY_MS, HOUR_MS, issueAuthority, issueLeaf } from '../../../src/webhook/certificates/issue.js';
import { expiryMs } from '../../../src/webhook/certificates/key-pair.js';
import { openManaged } from '../../../src/webhook/certificates/managed.js';
import { Cluster, CONFIGURATIONS, SECRET } from './cluster.js';
import { HOST, handshakeFault, recordingLog } from './support.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const secretOf = (fields) => ({
  metadata: { name: 'podflight-tls', namespace: 'tools' },
  data: Object.fromEntries(Object.entries(fields).map(([key, text]) => [key, base64(text)])),
});

async function running() {
  const cluster = new Cluster();
  const replicas = [cluster.replica('a'), cluster.replica('b')];
  const poll = async (afterMs = 5000) => {
    cluster.nowMs += afterMs;
    for (const replica of replicas) await replica.poll();
  };
  await poll();
  cluster.writes.length = 0;
  for (const replica of replicas) replica.log.lines.length = 0;
  return { cluster, replicas, poll };
}

function wipe(cluster) {
  cluster.edit(CONFIGURATIONS[0], ({ webhooks }) => delete webhooks[0].clientConfig.caBundle);
}

describe('starting', () => {
  it('lets one of several racing replicas win, and all serve its certificate', async () => {
    const cluster = new Cluster();
    const replicas = ['a', 'b', 'c', 'd'].map((identity) => cluster.replica(identity));
    await Promise.all(replicas.map((replica) => replica.poll()));

    expect(cluster.writes.filter((key) => key === SECRET)).toHaveLength(1);
    for (const { serving } of replicas) expect(serving).toEqual(cluster.stored().leaf);
    for (const bundle of cluster.bundles()) expect(await handshakeFault(replicas[0].serving, bundle)).toBeUndefined();
    expect(cluster.objects.get(SECRET).metadata.ownerReferences).toMatchObject([{ uid: 'service-uid' }]);
  });

  it('writes nothing while all is well, even from a replica whose clock is a day behind', async () => {
    const { cluster, poll } = await running();
    await cluster.replica('late', -DAY_MS).poll();
    await poll(200 * DAY_MS);
    expect(cluster.writes).toEqual([]);
  });

  it('keeps trying until the Service exists, and logs the cause once', async () => {
    const cluster = new Cluster();
    const service = cluster.objects.get('services/podflight');
    cluster.objects.delete('services/podflight');
    const calls = vi.spyOn(cluster.client, 'get');
    const log = recordingLog();
    const opening = openManaged(cluster.replica('a').installation, { log, pollMs: 1 });
    await vi.waitUntil(() => calls.mock.calls.length > 20, 30_000);
    expect(log.lines).toMatchObject([{ cause: 'Service tools/podflight does not exist' }]);

    cluster.put('services/podflight', service);
    const source = await opening;
    onTestFinished(() => source.stop());
    expect(source.current()).toEqual(cluster.stored().leaf);
  });

  it('opens a version 1 Secret, and carries on with the rotation that it holds', async () => {
    const [ca, next, previous] = await Promise.all([issueAuthority(), issueAuthority(), issueAuthority()]);
    const leaf = await issueLeaf(ca, [HOST]);
    const cluster = new Cluster();
    const fields = {
      version: '1',
      'ca.crt': ca.cert,
      'ca.key': ca.key,
      'tls.crt': leaf.cert,
      'tls.key': leaf.key,
      'next-ca.crt': next.cert,
      'next-ca.key': next.key,
      'next-ca.published-at': '2020-01-02T03:04:05.000Z',
      'previous-ca.crt': previous.cert,
      'previous-ca.until': '2021-01-02T03:04:05.000Z',
    };
    cluster.put(SECRET, secretOf(fields));
    expect(cluster.stored()).toEqual({
      authority: ca,
      leaf,
      next: { ...next, publishedAtMs: Date.UTC(2020, 0, 2, 3, 4, 5) },
      previous: { bundle: previous.cert, untilMs: Date.UTC(2021, 0, 2, 3, 4, 5) },
    });

    const replica = cluster.replica('a');
    await replica.poll();
    expect(replica.serving).toEqual(leaf);
    expect(cluster.bundles()[0]).toBe(ca.cert + next.cert + previous.cert);
  });

  it.each([
    [{ 'tls.crt': 'theirs', 'tls.key': 'theirs' }, 'Secret tools/podflight-tls was not written by podflight'],
    [{ version: '2' }, 'is not in format version 1; upgrade podflight'],
  ])('never overwrites a Secret that holds %j', async (fields, message) => {
    const cluster = new Cluster();
    cluster.put(SECRET, secretOf(fields));
    await expect(cluster.replica('a').poll()).rejects.toThrow(message);
    expect(cluster.writes).toEqual([]);
  });

  it('neither brings back a deleted configuration nor writes one that something else injects', async () => {
    const cluster = new Cluster();
    cluster.objects.delete(CONFIGURATIONS[0]);
    cluster.edit(CONFIGURATIONS[1], ({ metadata }) => {
      metadata.annotations = { 'cert-manager.io/inject-ca-from': 'tools/podflight' };
    });
    await cluster.replica('a').poll();
    expect(cluster.writes).toEqual([SECRET]);
    expect(cluster.objects.has(CONFIGURATIONS[0])).toBe(false);
  });
});

describe('repair', () => {
  it('restores a wiped caBundle', async () => {
    const { cluster, poll } = await running();
    const before = cluster.bundles();
    wipe(cluster);
    await poll();
    expect(cluster.bundles()).toEqual(before);
    expect(cluster.writes).toEqual([CONFIGURATIONS[0]]);
  });

  it('replaces a deleted Secret with new keys, and trusts the old ones for an hour', async () => {
    const { cluster, replicas, poll } = await running();
    const old = replicas[0].serving;
    cluster.objects.delete(SECRET);
    await replicas[0].poll();
    expect(replicas[0].serving).toEqual(old);
    await poll();
    expect(replicas.map(({ serving }) => serving)).toEqual([cluster.stored().leaf, cluster.stored().leaf]);
    expect(await handshakeFault(old, cluster.bundles()[0])).toBeUndefined();

    await poll(HOUR_MS);
    expect(cluster.trusts(old)).toBe(false);
    expect(cluster.trusts(replicas[0].serving)).toBe(true);
  });

  it.each(['tls.crt', 'tls.key', 'ca.crt', 'ca.key'])(
    'repairs a damaged %s while another holds the Lease',
    async (key) => {
      const { cluster, replicas } = await running();
      cluster.askFor('leaf');
      await replicas[0].poll();
      cluster.edit(SECRET, ({ data }) => Object.assign(data, { [key]: base64('damaged') }));
      await replicas[1].poll();
      expect(replicas[1].steps()).toEqual([key.startsWith('ca') ? 'start-afresh' : 'replace-leaf']);
      expect(cluster.trusts(cluster.stored().leaf)).toBe(true);
    },
  );

  it('replaces a certificate for another name', async () => {
    const { cluster, replicas, poll } = await running();
    const { cert, key } = await issueLeaf(cluster.stored().authority, ['podflight.elsewhere.svc']);
    cluster.edit(SECRET, ({ data }) => Object.assign(data, { 'tls.crt': base64(cert), 'tls.key': base64(key) }));
    await poll();
    expect(await handshakeFault(replicas[0].serving, cluster.bundles()[0])).toBeUndefined();
  });

  it.each([400, 4000])('comes back after %i days with no replica', async (days) => {
    const { cluster, replicas, poll } = await running();
    await poll(days * DAY_MS);
    for (const { serving } of replicas) expect(cluster.trusts(serving)).toBe(true);
  });
});

describe('rotation', () => {
  it('keeps every replica trusted for eleven years, with 60 days in hand', async () => {
    const { cluster, replicas, poll } = await running();
    const authorities = new Set();
    for (let day = 0; day < 11 * 365; day += 29) {
      await poll(29 * DAY_MS);
      authorities.add(cluster.stored().authority.cert);
      for (const { serving } of replicas) {
        expect(cluster.trusts(serving)).toBe(true);
        expect(expiryMs(serving.cert) - cluster.nowMs).toBeGreaterThan(60 * DAY_MS);
      }
    }
    expect(authorities.size).toBe(2);
  });

  it('leaves planned steps to the holder of the Lease, until that lapses', async () => {
    const { cluster, replicas, poll } = await running();
    cluster.askFor('ca');
    await replicas[0].poll();
    await replicas[1].poll();
    expect(replicas[1].steps()).toEqual([]);

    replicas.shift();
    for (const afterMs of [16_000, 30_000, HOUR_MS, HOUR_MS]) await poll(afterMs);
    expect(replicas[0].steps()).toEqual(['start-settling', 'switch-ca', 'drop-previous-ca']);
    expect(cluster.bundles()[0]).toBe(cluster.stored().authority.cert);
  });

  it('restarts the wait if the new CA drops out of a bundle', async () => {
    const { cluster, replicas, poll } = await running();
    cluster.askFor('ca');
    await poll();
    await poll();
    wipe(cluster);
    for (const afterMs of [60_000, 5000, 29_000]) await poll(afterMs);
    expect(replicas[0].steps()).toEqual(['add-next-ca', 'start-settling', 'stop-settling', 'start-settling']);
  });

  it('verifies in every intermediate state, however replicas interleave or fail', async () => {
    const request = fc.constantFrom('ca', 'leaf', undefined, undefined, undefined);
    const rounds = fc.array(fc.tuple(request, fc.integer({ min: 0, max: 40_000 })), { minLength: 8, maxLength: 16 });
    const luck = fc.infiniteStream(fc.nat(19));
    const property = fc.asyncProperty(rounds, luck, async (rounds, luck) => {
      const { cluster, replicas, poll } = await running();
      const first = cluster.stored().authority;
      const states = [];
      cluster.afterWrite = () => {
        const pairs = [cluster.stored().leaf, ...replicas.map(({ serving }) => serving)];
        states.push({ pairs, bundles: cluster.bundles() });
      };
      cluster.beforeCall = async () => {
        const { value } = luck.next();
        if (value === 7) throw new ApiError('unreachable');
        for (let turn = 0; turn < value; turn++) await setImmediate();
      };
      cluster.askFor('ca');
      for (const [request, afterMs] of rounds) {
        if (request && !cluster.stored().rotate) cluster.askFor(request);
        cluster.nowMs += afterMs;
        await Promise.allSettled(replicas.map((replica) => replica.poll()));
      }
      cluster.beforeCall = async () => {};
      for (let round = 0; round < 4; round++) await poll(31_000);

      expect(cluster.stored().authority).not.toEqual(first);
      const tried = new Set();
      for (const { pairs, bundles } of states) {
        for (const [pair, bundle] of pairs.flatMap((pair) => bundles.map((bundle) => [pair, bundle]))) {
          if (!tried.has(pair.cert + bundle)) expect(await handshakeFault(pair, bundle)).toBeUndefined();
          tried.add(pair.cert + bundle);
        }
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 10 });
  });
});
