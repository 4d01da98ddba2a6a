import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { connect as dial } from 'node:net';
import { delimiter } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/sources/api/connect.js';
import { makeCertificates } from '../../../src/webhook/certificates/issue.js';
import { answering, startApiServer } from '../../support/api-server.js';
import { folderWith, podflight } from '../../support/cli.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const config = (name, cluster, user = {}) => ({
  'current-context': name,
  contexts: [{ name, context: { cluster: name, user: name, namespace: `${name}-namespace` } }],
  clusters: [{ name, cluster }],
  users: [{ name, user }],
});

async function headersOf(api, client) {
  await client.getPath('/version');
  return api.requests.at(-1).headers;
}

test('never guesses an address', async () => {
  for (const name of ['KUBECONFIG', 'KUBERNETES_SERVICE_HOST']) vi.stubEnv(name, '');
  vi.stubEnv('HOME', folderWith({}));
  await expect(connect()).rejects.toThrow('found no cluster to connect to: pass --kubeconfig or set KUBECONFIG');
});

test('merges $KUBECONFIG as kubectl does: the first file wins, and missing ones are passed over', async () => {
  const folder = folderWith({
    empty: '',
    one: config('a', { server: 'https://one.test' }),
    two: config('a', { server: 'https://two.test' }),
    three: config('b', { server: 'https://three.test/' }),
  });
  vi.stubEnv(
    'KUBECONFIG',
    ['missing', 'empty', 'one', 'two', 'three'].map((file) => `${folder}/${file}`).join(delimiter),
  );
  expect(await connect()).toMatchObject({ server: 'https://one.test', namespace: 'a-namespace' });
  expect(await connect({ context: 'b' })).toMatchObject({ server: 'https://three.test' });
});

test.each([
  [{}, 'config: the kubeconfig has no current context'],
  [{ 'current-context': 'x' }, 'config: the kubeconfig has no context named "x"'],
  [{ ...config('a', { server: 'https://a.test' }), users: [] }, 'the kubeconfig has no user named "a"'],
  [
    config('a', { server: 'https://a.test', 'certificate-authority': 'ca.crt', 'insecure-skip-tls-verify': true }),
    'both a certificate-authority and insecure-skip-tls-verify',
  ],
  [
    config('a', { server: 'https://a.test' }, { 'client-certificate': 'user.crt' }),
    'a client-certificate and no client-key',
  ],
  [config('a', { server: 'https://a.test' }, { 'as-groups': ['admins'] }), 'which also need "as"'],
  [config('a', {}), 'clusters[0].cluster.server is missing'],
  [config('a', { server: 'a.test:6443' }), 'the server of cluster "a" is not an http or https URL'],
  [config('a', { server: 'https://a.test', 'certificate-authority': 'ca.crt' }), /cannot load the cred.*ca\.crt/],
  [
    config('a', { server: 'https://a.test', 'certificate-authority-data': btoa('text') }),
    'certificate-authority is not in PEM',
  ],
  [
    config(
      'a',
      { server: 'https://a.test' },
      { 'client-certificate-data': btoa('text'), 'client-key-data': btoa('text') },
    ),
    'the client-certificate and the client-key are not a pair',
  ],
  ['users:\n- user: {token: hunter2\n  name: [', /^(?!.*hunter2).*config:\d: [^\n]*$/s],
])('names what is wrong with the kubeconfig %j', async (content, cause) => {
  await expect(connect({ kubeconfig: `${folderWith({ config: content })}/config` })).rejects.toThrow(cause);
});

test('follows a token file as it is rotated', async () => {
  const api = await startApiServer();
  const folder = folderWith({ token: 'first\n', config: config('a', { server: api.url }, { tokenFile: 'token' }) });
  const client = await connect({ kubeconfig: `${folder}/config` });
  expect((await headersOf(api, client)).authorization).toBe('Bearer first');
  writeFileSync(`${folder}/token`, 'second');
  vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
  expect((await headersOf(api, client)).authorization).toBe('Bearer second');
});

test('keeps one connection for many requests', async () => {
  const api = await startApiServer();
  const sockets = new Set();
  api.fault = (_call, { socket }) => void sockets.add(socket);
  const client = await connect({ kubeconfig: api.kubeconfig({ token: 'plain' }) });
  for (let n = 0; n < 3; n++) await client.getPath('/version');
  expect(sockets.size).toBe(1);
});

test("goes through the kubeconfig's proxy", async () => {
  const api = await startApiServer();
  const asked = [];
  const proxy = createHttpServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(dial(new URL(api.url).port, '127.0.0.1')).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  const cluster = { server: api.url, 'proxy-url': `http://127.0.0.1:${proxy.address().port}` };
  const folder = folderWith({ config: config('a', cluster, { token: 'plain' }) });
  const client = await connect({ kubeconfig: `${folder}/config` });
  expect((await headersOf(api, client)).authorization).toBe('Bearer plain');
  expect(asked).toEqual([new URL(api.url).host]);
});

test("a proxy's short Keep-Alive hint does not cut a quiet watch", async () => {
  const api = await startApiServer();
  api.fault = answering(404, { verb: 'get', headers: { 'keep-alive': 'timeout=2', connection: 'keep-alive' } });
  const pods = { apiVersion: 'v1', plural: 'pods' };
  await api.client.get(pods, 'shop', 'web');
  const events = [];
  await api.client.watch(pods, { resourceVersion: '0', timeoutSeconds: 1.5 }, ({ type }) => events.push(type));
  expect(events).toEqual(['BOOKMARK']);
});

test('runs a login plugin once for many requests', async () => {
  const api = await startApiServer();
  const runs = `${folderWith({})}/runs`;
  const script = `fs.appendFileSync(process.argv[1], 'x'); console.log('{"status": {"token": "from-plugin"}}')`;
  const exec = { command: process.execPath, args: ['-e', script, runs] };
  const client = await connect({ kubeconfig: api.kubeconfig({ exec, as: 'someone' }) });
  for (const headers of await Promise.all([headersOf(api, client), headersOf(api, client)])) {
    expect(headers).toMatchObject({ authorization: 'Bearer from-plugin', 'impersonate-user': 'someone' });
  }
  expect(readFileSync(runs, 'utf8')).toBe('x');
});

test("verifies the server against the kubeconfig's CA, also through an auth provider", async () => {
  const { ca, ...pair } = await makeCertificates(['api.test']);
  const server = createServer(pair, ({ headers }, response) => response.end(JSON.stringify([headers.authorization])));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const ask = async (cluster, user) => {
    const whole = { server: `https://127.0.0.1:${server.address().port}`, 'tls-server-name': 'api.test', ...cluster };
    const folder = folderWith({ 'ca.crt': ca, config: config('a', whole, user) });
    return (await connect({ kubeconfig: `${folder}/config` })).getPath('/version');
  };
  const provider = { 'auth-provider': { name: 'gcp', config: { 'access-token': 'provided', expiry: '2999-01-01' } } };
  expect(await ask({ 'certificate-authority': 'ca.crt' }, { token: 'plain' })).toEqual(['Bearer plain']);
  expect(await ask({ 'certificate-authority-data': btoa(ca) }, provider)).toEqual(['Bearer provided']);
  expect(await ask({ 'insecure-skip-tls-verify': true }, { token: 'plain' })).toEqual(['Bearer plain']);
  await expect(ask({}, { token: 'plain' })).rejects.toThrow(/cannot reach the API server.*certificate/);
});

test('logs in with a client certificate, from files beside the kubeconfig or from its data, or with a password', async () => {
  const { ca, ...pair } = await makeCertificates(['127.0.0.1']);
  const server = createServer(
    { ...pair, requestCert: true, rejectUnauthorized: false },
    ({ socket, headers }, response) =>
      response.end(JSON.stringify([socket.getPeerCertificate().subjectaltname ?? headers.authorization])),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { cert, key } = await makeCertificates(['user.test']);
  const ask = async (user) => {
    const cluster = { server: `https://127.0.0.1:${server.address().port}`, 'certificate-authority-data': btoa(ca) };
    const folder = folderWith({ cert, key, config: config('a', cluster, user) });
    return (await connect({ kubeconfig: `${folder}/config` })).getPath('/version');
  };
  expect(await ask({ 'client-certificate': 'cert', 'client-key': 'key' })).toEqual(['DNS:user.test']);
  expect(await ask({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) })).toEqual(['DNS:user.test']);
  expect(await ask({ username: 'admin', password: 'word' })).toEqual([`Basic ${btoa('admin:word')}`]);
});

test('a login plugin gets KUBERNETES_EXEC_INFO, and what it prints for the user is shown', async () => {
  const api = await startApiServer();
  const script = `console.error('enter code 1234'); console.log(JSON.stringify({ status: { token: btoa(process.env.KUBERNETES_EXEC_INFO) } }))`;
  const apiVersion = 'client.authentication.k8s.io/v1';
  const exec = { apiVersion, command: process.execPath, args: ['-e', script], provideClusterInfo: true };
  const { stderr } = await podflight(['snapshot', '--kubeconfig', api.kubeconfig({ exec })]);
  expect(stderr).toMatch(/^enter code 1234$/m);
  expect(JSON.parse(atob(api.requests[0].headers.authorization.slice('Bearer '.length)))).toEqual({
    kind: 'ExecCredential',
    apiVersion,
    spec: { interactive: false, cluster: { server: api.url, config: null } },
  });
});

test.each([
  [
    { command: 'no-such-login', installHint: 'Ask the platform team.' },
    /cannot run no-such-login[\s\S]*Ask the platform team/,
  ],
  [{ command: 'false' }, /false exited with status 1/],
  [{ command: 'echo', args: ['hunter2'] }, /: echo printed no ExecCredential with a token or a certificate$/],
  [{ command: 'true', interactiveMode: 'Always' }, /needs a terminal/],
])('a login plugin that fails is named: %j', async (exec, words) => {
  const api = await startApiServer();
  await expect(connect({ kubeconfig: api.kubeconfig({ exec }) })).rejects.toThrow(words);
});

test('impersonates the groups, uid and extras of the context too', async () => {
  const api = await startApiServer();
  const user = { as: 'dev', 'as-groups': ['a', 'b'], 'as-uid': '7', 'as-user-extra': { 'example.test/team': ['web'] } };
  expect(await headersOf(api, await connect({ kubeconfig: api.kubeconfig(user) }))).toMatchObject({
    'impersonate-user': 'dev',
    'impersonate-group': 'a, b',
    'impersonate-uid': '7',
    'impersonate-extra-example.test%2fteam': 'web',
  });
});

test('reads YAML as kubectl does, and impersonates a user whose name is not ASCII', async () => {
  const { cert, key } = await makeCertificates(['other.test']);
  const server = createServer({ cert, key }, ({ headers }, response) =>
    response.end(Buffer.from(`"${headers['impersonate-user']}"`, 'latin1')),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const text = `
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
users: [{name: a, user: {as: zoë李}}]
clusters:
- {name: b, cluster: &shared {server: "https://127.0.0.1:${server.address().port}"}}
- {name: a, cluster: {<<: *shared, insecure-skip-tls-verify: yes}}
`;
  const client = await connect({ kubeconfig: `${folderWith({ config: text })}/config` });
  expect(await client.getPath('/version')).toBe('zoë李');
});

test('HTTPS_PROXY applies to the API server, unless that is this machine', async () => {
  const asked = [];
  const proxy = createHttpServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: '', no_proxy: '' };
  const local = `https://127.0.0.1:${proxy.address().port}`;
  for (const server of [local, 'https://api.invalid:6443']) {
    await podflight(['ping', '--kubeconfig', `${folderWith({ config: config('a', { server }, {}) })}/config`], { env });
  }
  expect(asked).toEqual(['api.invalid:6443']);
});
