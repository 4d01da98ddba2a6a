import { describe, expect, test } from 'vitest';
import {
  answer,
  basic,
  loopbackProber,
  makeCertificate,
  pullSecret,
  requiring,
  startRegistry,
  startServer,
} from '../../support/registry.js';
import { ask } from './ask.js';

const LOGIN = 'me:pass:word';
const token = (response, field = 'token') => answer(response, 200, {}, JSON.stringify({ [field]: 'good' }));

async function startBearer(issue, options = {}) {
  const service = await startServer(issue, { name: 'auth.test', ...options });
  const realm = `${options.tls === null ? 'http' : 'https'}://${service.host}/token`;
  const intercept = requiring('Bearer good', `Basic realm="x", Bearer realm="${realm}",service="a, b"`);
  const { host } = await startRegistry(undefined, { intercept });
  return { service, image: `${host}/app:1`, secrets: [pullSecret('login', { [host]: LOGIN })] };
}

describe('Basic', () => {
  const startPrivate = () => startRegistry(undefined, { intercept: requiring(basic(LOGIN)) });

  test('tries each matching credential, longer paths first, and no other', async () => {
    const { host, requests } = await startPrivate();
    const secrets = [
      pullSecret('wide', { [`https://${host}/v1/`]: LOGIN, 'other.test': 'else:where' }),
      pullSecret('narrow', { [`${host}/app`]: 'stale:login' }),
    ];
    expect(await ask(`${host}/app:1`, { secrets })).toMatchObject({ outcome: 'found' });
    expect(requests.flatMap(({ authorization }) => authorization ?? [])).toEqual([basic('stale:login'), basic(LOGIN)]);
  });

  test('reads the old format, from stringData', async () => {
    const { host } = await startPrivate();
    const stringData = { '.dockercfg': JSON.stringify({ [host]: { Username: 'me', password: 'pass:word' } }) };
    const secrets = [pullSecret('old', {}, { type: 'kubernetes.io/dockercfg', data: undefined, stringData })];
    expect(await ask(`${host}/app:1`, { secrets })).toMatchObject({ outcome: 'found' });
  });

  test.each([
    ['refused', (host) => pullSecret('s', { [host]: 'me:wrong' })],
    ['other-host', () => pullSecret('s', { 'other.test': LOGIN })],
    ['other-port', () => pullSecret('s', { 'registry.test': LOGIN })],
    ['other-path', (host) => pullSecret('s', { [`${host}/team`]: LOGIN })],
    ['wrong-type', (host) => pullSecret('s', { [host]: LOGIN }, { type: 'Opaque' })],
    ['missing-key', () => pullSecret('s', {}, { data: { 'config.json': 'e30=' } })],
    ['undecodable', (host) => pullSecret('s', { [host]: 'no colon' })],
    ['unread', () => pullSecret('s', {}, { data: { '.dockerconfigjson': 'ENC[AES256_GCM,data:x]' } })],
  ])('tells of a Secret that is %s', async (problem, secret) => {
    const { host } = await startPrivate();
    const facts = await ask(`${host}/app:1`, { secrets: [secret(host)] });
    expect(facts).toEqual({ outcome: 'denied', secrets: [{ name: 's', problem }] });
  });

  test("one pod's credentials do not answer for another", async () => {
    const { host } = await startPrivate();
    const prober = loopbackProber();
    await ask(`${host}/app:1`, { prober, secrets: [pullSecret('login', { [host]: LOGIN })] });
    expect(await ask(`${host}/app:1`, { prober, detail: 'platforms' })).toMatchObject({ outcome: 'denied' });
  });
});

describe('Bearer', () => {
  test('anonymously, with the pull scope', async () => {
    const { service, image } = await startBearer((_, response) => token(response));
    expect(await ask(image)).toMatchObject({ outcome: 'found' });
    expect(service.requests).toEqual([
      { method: 'GET', url: '/token?service=a%2C+b&scope=repository%3Aapp%3Apull', authorization: undefined, body: '' },
    ]);
  });

  test('with credentials, by OAuth2 first', async () => {
    const { service, image, secrets } = await startBearer((_, response) => token(response, 'access_token'));
    expect(await ask(image, { secrets })).toMatchObject({ outcome: 'found' });
    const form = Object.fromEntries(new URLSearchParams(service.requests[0].body));
    expect(form).toMatchObject({ grant_type: 'password', username: 'me', password: 'pass:word' });
  });

  test('then by GET, and a stale credential gets no anonymous second try', async () => {
    const { image, secrets } = await startBearer(({ method, authorization = basic(LOGIN) }, response) => {
      if (method === 'POST') answer(response, 405);
      else if (authorization === basic(LOGIN)) token(response);
      else answer(response, 401);
    });
    expect(await ask(image, { secrets })).toMatchObject({ outcome: 'found' });
    const stale = [pullSecret('stale', { [image.split('/')[0]]: 'me:old' })];
    expect(await ask(image, { secrets: stale })).toMatchObject({ outcome: 'denied' });
  });

  test.each([
    ['plain HTTP', () => null],
    ['an unknown CA', () => makeCertificate(undefined)],
  ])('a token service with %s gets nothing', async (_, certificate) => {
    const tls = await certificate();
    const { service, image, secrets } = await startBearer((_, response) => token(response), { tls });
    expect(await ask(image, { secrets })).toMatchObject({ outcome: 'unavailable' });
    expect(service.requests).toEqual([]);
  });

  test('the guard checks the token service too', async () => {
    const { service, image } = await startBearer((_, response) => token(response));
    const prober = loopbackProber({ guard: { allowLoopback: true, allow: ['registry.test'] } });
    expect((await ask(image, { prober })).reason).toBe("auth.test is not probed: it is not on the policy's allow list");
    expect(service.requests).toEqual([]);
  });

  test.each([
    ['too much', 'x'.repeat(100_000), 'sent more than'],
    ['no JSON', 'MARKER', 'JSON object'],
    ['no token', '{"token": "MARKER\\r\\nx: y"}', 'gave no token'],
  ])('a token service that sends %s is not quoted', async (_, body, why) => {
    const { image } = await startBearer((_, response) => answer(response, 200, {}, body));
    const { reason } = await ask(image);
    expect(reason).toContain(why);
    expect(reason).not.toContain('MARKER');
  });
});

describe('a redirect to another host', () => {
  async function startRedirecting(options) {
    const other = await startRegistry(undefined, { name: 'auth.test', ...options });
    const { host } = await startServer(
      (request, response) =>
        requiring(basic(LOGIN))(request, response) ||
        answer(response, 307, { location: `https://${other.host}${request.url}` }),
    );
    return { other, image: `${host}/app:1`, secrets: [pullSecret('login', { [host]: LOGIN })] };
  }

  test('is followed without the credentials', async () => {
    const { other, image, secrets } = await startRedirecting();
    expect(await ask(image, { secrets })).toMatchObject({ outcome: 'found' });
    expect(other.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
  });

  test('cannot ask for them', async () => {
    const { other, image, secrets } = await startRedirecting({ intercept: requiring(basic(LOGIN)) });
    expect((await ask(image, { secrets })).reason).toContain('wants a login');
    expect(other.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
  });

  test('is checked by the guard', async () => {
    const { other, image, secrets } = await startRedirecting();
    const prober = loopbackProber({ guard: { allowLoopback: true, deny: ['auth.test'] } });
    expect((await ask(image, { prober, secrets })).reason).toContain('deny list');
    expect(other.requests).toEqual([]);
  });
});
