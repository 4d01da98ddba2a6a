import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/sources/api/connect.js';
import { makeCertificates } from '../../../src/webhook/certificates/issue.js';
import { folderWith } from '../../support/cli.js';
import { stopClock } from '../../support/clock.js';

const mount = vi.hoisted(() => ({ folder: '/absent' }));

vi.mock('@kubernetes/client-node', () => {
  throw new Error('the client library was loaded');
});

// The ServiceAccount's folder is replaced by one of the test's.
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const moved = (path) => String(path).replace('/var/run/secrets/kubernetes.io/serviceaccount', mount.folder);
  return {
    ...fs,
    existsSync: (path) => fs.existsSync(moved(path)),
    readFileSync: (path, options) => fs.readFileSync(moved(path), options),
  };
});

test("in a pod it follows the ServiceAccount's token and CA, and loads no client library", async () => {
  const { ca, ...pair } = await makeCertificates(['127.0.0.1']);
  const server = createServer(pair, ({ headers }, response) => response.end(JSON.stringify([headers.authorization])));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  mount.folder = folderWith({ token: 'first\n', 'ca.crt': ca, namespace: 'podflight\n' });
  vi.stubEnv('KUBECONFIG', '').stubEnv('HOME', folderWith({}));
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1').stubEnv('KUBERNETES_SERVICE_PORT', `${server.address().port}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const advance = stopClock();

  const client = await connect();
  expect([client.namespace, await client.getPath('/version')]).toEqual(['podflight', ['Bearer first']]);
  writeFileSync(`${mount.folder}/token`, 'second');
  advance(60_000);
  expect(await client.getPath('/version')).toEqual(['Bearer second']);
  writeFileSync(`${mount.folder}/ca.crt`, (await makeCertificates(['other.test'])).ca);
  advance(60_000);
  await expect(client.getPath('/version')).rejects.toThrow(/cannot reach the API server.*certificate/);
});
