import { createServer } from 'node:net';
import { describe, expect, test, vi } from 'vitest';
import { imageReferenceOf } from '../../../src/kube/image-reference.js';
import { stopClock } from '../../support/clock.js';
import { answer, listen, loopbackProber, startRegistry, startServer } from '../../support/registry.js';
import { ask, TRUSTING } from './ask.js';

const methods = ({ requests }) => requests.map(({ method }) => method);
const ON_ARM = { userOn: { os: 'linux', architecture: 'arm64' } };

describe('resolving', () => {
  test('existence costs one HEAD', async () => {
    const registry = await startRegistry();
    expect(await ask(`${registry.host}/app:1`)).toEqual({ outcome: 'found', isIndex: false });
    expect(await ask(`${registry.host}/app:2`)).toEqual({ outcome: 'not-found' });
    expect(methods(registry)).toEqual(['HEAD', 'HEAD']);
  });

  test.each([
    ['app:1', 'found', ['HEAD', 'GET', 'GET']],
    ['app:2', 'not-found', ['HEAD']],
  ])(
    'a detail that is asked for together with %s costs no second run and no second HEAD',
    async (name, outcome, sent) => {
      const registry = await startRegistry();
      const image = `${registry.host}/${name}`;
      const query = { image, reference: imageReferenceOf(image), route: TRUSTING };
      const work = vi.fn((images) => [images(query), images({ ...query, detail: 'platforms' })]);
      expect(await loopbackProber().withImages(work, { deadlineMs: 30_000 })).toMatchObject([{ outcome }, { outcome }]);
      expect(work).toHaveBeenCalledTimes(2);
      expect(methods(registry)).toEqual(sent);
    },
  );

  test('work that was told that it will run again does so, although the time is up by then', async () => {
    const registry = await startRegistry();
    const image = `${registry.host}/app:1`;
    const told = [];
    const pass = stopClock();
    const work = (images) => {
      images({ image, reference: imageReferenceOf(image), route: TRUSTING });
      told.push(images.willRunAgain());
      pass(60_000);
      return told.length;
    };
    expect(await loopbackProber().withImages(work, { deadlineMs: 30_000 })).toBe(2);
    expect(told).toEqual([true, false]);
  });

  test('a digest displaces the tag', async () => {
    const { host, push } = await startRegistry();
    expect(await ask(`${host}/app:gone@${push('app:3', { user: '3' })}`)).toMatchObject({ outcome: 'found' });
    expect(await ask(`${host}/app:1@sha256:${'0'.repeat(64)}`)).toMatchObject({ outcome: 'not-found' });
  });

  test('GET follows where HEAD is not allowed', async () => {
    const intercept = ({ method }, response) => method === 'HEAD' && answer(response, 405);
    const { host } = await startRegistry(undefined, { intercept });
    expect(await ask(`${host}/app:1`)).toMatchObject({ outcome: 'found' });
  });

  test("an index gives its platforms and each one's user, and no digest is fetched twice", async () => {
    const index = [{ user: '1' }, { user: '2', architecture: 'arm64' }, { os: 'unknown', architecture: 'unknown' }];
    const registry = await startRegistry({ 'app:1': index, 'app:same': index });
    const prober = loopbackProber();
    const { platforms } = await ask(`${registry.host}/app:1`, { prober, detail: 'platforms' });
    expect(platforms.map(({ architecture }) => architecture)).toEqual(['amd64', 'arm64']);
    expect(methods(registry)).toEqual(['HEAD', 'GET']);
    expect((await ask(`${registry.host}/app:1`, { prober, detail: ON_ARM })).user).toBe('2');
    expect((await ask(`${registry.host}/app:same`, { prober, detail: ON_ARM })).user).toBe('2');
    expect(methods(registry).filter((method) => method === 'GET')).toHaveLength(3);
  });

  test("Docker Hub's names lead to its API host", async () => {
    const resolve = vi.fn(async () => []);
    await ask('nginx', { prober: loopbackProber({ resolve }) });
    expect(resolve.mock.calls).toEqual([['registry-1.docker.io']]);
  });

  test('by default a name that resolves to loopback is not contacted', async () => {
    const server = createServer();
    const connected = vi.fn();
    const port = await listen(server.on('connection', connected));
    const { reason } = await ask(`registry.test:${port}/app:1`, { prober: loopbackProber({ guard: undefined }) });
    expect(reason).toBe('registry.test is not probed: it is a loopback address');
    expect(connected).not.toHaveBeenCalled();
  });
});

describe('a registry that misbehaves', () => {
  const endless = (response) => {
    const write = () => response.write('x'.repeat(65_536), (error) => error || write());
    write();
  };

  test.each([
    ['answered 429', (_, response) => answer(response, 429, {}, 'MARKER')],
    ['answered 503', (_, response) => answer(response, 503, {}, 'MARKER')],
    ['broke off', (_, response) => response.socket.destroy()],
    ['broke off', (_, response) => response.socket.end('MARKER\r\n\r\n')],
    ['broke off', (_, response) => answer(response, 200, { 'x-much': 'x'.repeat(100_000) })],
    ['answered 101', (_, response) => answer(response, 101, { connection: 'upgrade', upgrade: 'x' })],
    ['redirected more than', ({ url }, response) => answer(response, 302, { location: url })],
    ['not HTTPS', (_, response) => answer(response, 302, { location: 'ftp://registry.test/' })],
    ['sent more than', ({ method }, response) => (method === 'HEAD' ? response.end() : endless(response))],
    ['JSON object', (_, response) => answer(response, 200, {}, 'MARKER')],
    ['malformed', (_, response) => answer(response, 200, {}, '{"manifests": [{"digest": "../MARKER"}]}')],
  ])('is unavailable: %s (case %#)', async (why, handle) => {
    const { host } = await startServer(handle);
    const { outcome, reason } = await ask(`${host}/app:1`, { detail: 'platforms' });
    expect([outcome, reason]).toEqual(['unavailable', expect.stringContaining(why)]);
    expect(reason).not.toContain('MARKER');
  });

  test('one that resets the handshake is left alone for a while', async () => {
    const reset = vi.fn((socket) => socket.resetAndDestroy());
    const port = await listen(createServer(reset));
    let now = 0;
    const prober = loopbackProber({ now: () => now });
    for (const tag of [1, 2]) expect((await ask(`r.test:${port}/a:${tag}`, { prober })).reason).toContain('reached');
    expect(reset).toHaveBeenCalledTimes(1);
    now += 60_000;
    await ask(`r.test:${port}/a:1`, { prober });
    expect(reset).toHaveBeenCalledTimes(2);
  });

  test('so is one that never completes it', async () => {
    const host = `r.test:${await listen(createServer())}`;
    const resolve = vi.fn(async () => ['127.0.0.1']);
    const prober = loopbackProber({ resolve, timeoutMs: 200, now: () => 0 });
    for (const tag of [1, 2]) expect((await ask(`${host}/a:${tag}`, { prober })).reason).toContain('in time');
    expect(resolve).toHaveBeenCalledTimes(1);
  });

  test.each([
    ['name resolution', async () => ({ host: 'r.test', options: { resolve: () => new Promise(() => {}) } })],
    ['the handshake', async () => ({ host: `r.test:${await listen(createServer())}` })],
    ['the answer', () => startServer(() => {})],
    [
      'the body',
      () => startServer(({ method }, response) => (method === 'HEAD' ? response.end() : response.write('{'))),
    ],
  ])('a stall in %s does not delay a review, and the probe is given up', async (_, start) => {
    const { host, options } = await start();
    const patient = loopbackProber({ ...options, timeoutMs: 3_600_000 });
    expect(await ask(`${host}/app:1`, { prober: patient, detail: 'platforms', deadlineMs: 100 })).toBeUndefined();
    const prober = loopbackProber({ ...options, timeoutMs: 500 });
    expect((await ask(`${host}/app:1`, { prober, detail: 'platforms' })).reason).toContain('did not answer in time');
  });
});

describe('the cache', () => {
  test('reviews of one image share one probe', async () => {
    const registry = await startRegistry();
    const prober = loopbackProber();
    const review = () => ask(`${registry.host}/app:1`, { prober });
    const answers = [...(await Promise.all(Array.from({ length: 50 }, review))), await review()];
    expect(answers.filter(({ outcome }) => outcome === 'found')).toHaveLength(51);
    expect(registry.requests).toHaveLength(1);
  });

  test('sees a pushed tag within seconds, and asks about a found one again within minutes', async () => {
    const registry = await startRegistry({});
    let now = 0;
    const prober = loopbackProber({ now: () => now });
    const outcomeAfter = async (ms) => {
      now += ms;
      return [(await ask(`${registry.host}/app:1`, { prober })).outcome, registry.requests.length];
    };
    expect(await outcomeAfter(0)).toEqual(['not-found', 1]);
    registry.push('app:1', {});
    expect(await outcomeAfter(1001)).toEqual(['found', 2]);
    expect(await outcomeAfter(60_000)).toEqual(['found', 2]);
    expect(await outcomeAfter(61_000)).toEqual(['found', 3]);
  });

  test('an answer that came after the deadline serves the next review', async () => {
    const held = [];
    const { host } = await startServer((_, response) => held.push(response));
    const onProbe = vi.fn();
    const prober = loopbackProber({ onProbe });
    expect(await ask(`${host}/app:1`, { prober, deadlineMs: 200 })).toBeUndefined();
    await vi.waitFor(() => held[0].end(), 9000);
    await vi.waitFor(() => expect(onProbe).toHaveBeenCalledWith('found', expect.any(Number)), 9000);
    expect(await ask(`${host}/app:1`, { prober, deadlineMs: 0 })).toMatchObject({ outcome: 'found' });
  });

  test('is bounded, and forgets the answer that was used longest ago', async () => {
    // The guard refuses each of these, so a probe opens no connection.
    const onProbe = vi.fn();
    const prober = loopbackProber({ guard: undefined, onProbe, now: () => 0 });
    const probesFor = async (tag) => {
      onProbe.mockClear();
      await ask(`registry.test/app:${tag}`, { prober, route: { key: 'plain' } });
      return onProbe.mock.calls.length;
    };
    for (let tag = 0; tag <= 10_000; tag++) await probesFor(tag);
    expect([await probesFor(1), await probesFor(0), await probesFor(1), await probesFor(2)]).toEqual([0, 1, 0, 1]);
  });
});
