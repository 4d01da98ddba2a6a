import { createServer } from 'node:http';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import {
  basic,
  CA,
  listen,
  loopbackProber,
  makeCa,
  makeCertificate,
  pullSecret,
  requiring,
  startRegistry,
} from '../../support/registry.js';
import { ask, TRUSTING } from './ask.js';

const stranger = await makeCa('Stranger CA');
const INSECURE = { key: 'insecure', insecure: true };

describe('the handshake', () => {
  test.each([
    ['unknown-authority', 'Stranger CA', () => makeCertificate(stranger)],
    ['unknown-authority', 'registry.test', () => makeCertificate(undefined)],
    ['unknown-authority', 'Test CA', async () => makeCertificate(await makeCa('Test CA'))],
    ['expired', expect.stringMatching(/^\d{4}-/), () => makeCertificate(CA, { days: [-3, -2] })],
    ['expired', expect.anything(), () => makeCertificate(stranger, { days: [-3, -2] })],
    ['not-yet-valid', expect.anything(), () => makeCertificate(CA, { days: [2, 3] })],
    ['wrong-name', 'other.test', () => makeCertificate(CA, { names: ['other.test'] })],
    ['wrong-name', undefined, () => makeCertificate(CA, { names: [] })],
    ['plain-http', undefined, () => null],
  ])('finds %s (case %#), and sends no request', async (problem, detail, certificate) => {
    const registry = await startRegistry(undefined, { tls: await certificate() });
    expect(await ask(`${registry.host}/app:1`)).toEqual({ outcome: 'untrusted', problem, detail });
    expect(registry.requests).toEqual([]);
  });

  test('an IP address must be in the certificate', async () => {
    const named = await startRegistry();
    const numbered = await startRegistry(undefined, { tls: await makeCertificate(CA, { ips: ['127.0.0.1'] }) });
    expect(await ask(`127.0.0.1:${named.port}/app:1`)).toMatchObject({ problem: 'no-ip-name' });
    expect(await ask(`127.0.0.1:${numbered.port}/app:1`)).toMatchObject({ outcome: 'found' });
  });

  test('an intermediate CA is an anchor, as in Go', async () => {
    const intermediate = await makeCa('Intermediate', stranger);
    const { host } = await startRegistry(undefined, { tls: await makeCertificate(intermediate) });
    const route = { key: 'intermediate', ca: [intermediate.cert] };
    expect(await ask(`${host}/app:1`, { route })).toMatchObject({ outcome: 'found' });
  });

  test.each([
    ['an unknown CA', () => makeCertificate(stranger)],
    ['plain HTTP', () => null],
  ])('an insecure host with %s is asked, but never with credentials', async (_, certificate) => {
    const tls = await certificate();
    const open = await startRegistry(undefined, { tls });
    expect(await ask(`${open.host}/app:1`, { route: INSECURE })).toMatchObject({ outcome: 'found' });
    const closed = await startRegistry(undefined, { tls, intercept: requiring(basic('me:secret')) });
    const secrets = [pullSecret('login', { [closed.host]: 'me:secret' })];
    const facts = await ask(`${closed.host}/app:1`, { route: INSECURE, secrets });
    expect(facts.reason).toContain('credentials are not sent');
    expect(closed.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
  });
});

describe('a proxy', () => {
  async function startProxy(status = '200 OK') {
    const tunnels = [];
    const server = createServer().on('connect', ({ url, headers }, client) => {
      tunnels.push([url, headers['proxy-authorization']]);
      client.write(`HTTP/1.1 ${status}\r\n\r\n`);
      const upstream = connect(Number(url.split(':')[1]), '127.0.0.1').on('error', () => {});
      client
        .on('close', () => upstream.destroy())
        .pipe(upstream)
        .pipe(client);
    });
    return { tunnels, url: `http://me:p%40ss@127.0.0.1:${await listen(server)}` };
  }

  test('carries the probe, even to a name that only it can resolve', async () => {
    const [{ host }, proxy] = [await startRegistry(), await startProxy()];
    const prober = loopbackProber({ env: { HTTPS_PROXY: proxy.url }, resolve: () => Promise.reject(new Error('no')) });
    expect(await ask(`${host}/app:1`, { prober })).toMatchObject({ outcome: 'found' });
    expect(proxy.tunnels).toEqual([[host, basic('me:p@ss')]]);
    const route = { ...TRUSTING, key: 'other', ca: [stranger.cert] };
    expect(await ask(`${host}/app:1`, { prober, route })).toMatchObject({ problem: 'unknown-authority' });
  });

  test('is passed by for NO_PROXY', async () => {
    const [{ host }, proxy] = [await startRegistry(), await startProxy()];
    const prober = loopbackProber({ env: { HTTPS_PROXY: proxy.url, NO_PROXY: '.test' } });
    expect(await ask(`${host}/app:1`, { prober })).toMatchObject({ outcome: 'found' });
    expect(proxy.tunnels).toEqual([]);
  });

  test("does not pass its refusal off as the registry's", async () => {
    const [{ host }, proxy] = [await startRegistry(), await startProxy('403 Forbidden')];
    const prober = loopbackProber({ env: { HTTPS_PROXY: proxy.url } });
    const reason = `the proxy answered 403 for ${host}`;
    expect(await ask(`${host}/app:1`, { prober })).toEqual({ outcome: 'unavailable', reason });
  });
});
