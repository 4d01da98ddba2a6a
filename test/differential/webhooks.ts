// The webhooks of the production family: the built podflight, and three mutators like those of real clusters.
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { createServer, get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { until } from './api.js';

/** podflight does not see this user's requests, so that the cluster can decide what podflight denied. */
export const UNREVIEWED = 'unreviewed';
const PORT = 18443;

const MUTATIONS = {
  sidecar: () => [
    {
      op: 'add',
      path: '/spec/containers/-',
      value: { name: 'proxy', image: 'registry.test/proxy:1', resources: { requests: { cpu: '400m' } } },
    },
  ],
  tenant: () => [{ op: 'add', path: '/spec/tolerations/-', value: { key: 'tenant', operator: 'Exists' } }],
  rightsize: () => [{ op: 'add', path: '/spec/containers/0/resources', value: { requests: { cpu: '200m' } } }],
};
export const MUTATORS = Object.keys(MUTATIONS);

const OTHER_MUTATIONS = {
  // An old webhook that does not know sidecars drops the field.
  strip: () => [{ op: 'remove', path: '/spec/initContainers/0/restartPolicy' }],
  // A secret store's webhook takes the place of the Secret.
  vault: () => [{ op: 'remove', path: '/spec/containers/0/envFrom' }],
};

export async function startWebhooks(api) {
  const folder = mkdtempSync(join(tmpdir(), 'podflight-production-'));
  const [keyFile, certFile] = [join(folder, 'key'), join(folder, 'cert')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1'.split(' ');
  execFileSync('openssl', [...request, '-keyout', keyFile, '-out', certFile], { stdio: 'ignore' });
  const cert = readFileSync(certFile, 'utf8');
  const server = createServer({ key: readFileSync(keyFile), cert }, async (incoming, reply) => {
    const review = await json(incoming);
    const patch = btoa(JSON.stringify({ ...MUTATIONS, ...OTHER_MUTATIONS }[incoming.url.slice(1).split('?')[0]]()));
    const response = { uid: review.request.uid, allowed: true, patchType: 'JSONPatch', patch };
    reply
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...review, request: undefined, response }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));

  const flags = ['--host', '127.0.0.1', '--port', String(PORT), '--tls-cert', certFile, '--tls-key', keyFile];
  const podflight = spawn(
    process.execPath,
    ['dist/podflight.js', 'serve', '--no-probe-registries', '--kubeconfig', process.env.KUBECONFIG, ...flags],
    { stdio: 'ignore' },
  );
  const url = `https://127.0.0.1:${PORT}`;
  await until(
    'podflight',
    () =>
      new Promise((resolve) =>
        get(`${url}/readyz`, { ca: cert }, (answer) => resolve(answer.resume().statusCode === 200)).on('error', () =>
          resolve(false),
        ),
      ),
  );
  const registration = load(readFileSync('manifests/plain/validating-webhook.yaml', 'utf8'));
  for (const webhook of registration.webhooks) {
    webhook.clientConfig = { url: url + webhook.clientConfig.service.path, caBundle: btoa(cert) };
    const reviewed = { name: 'reviewed', expression: `request.userInfo.username != '${UNREVIEWED}'` };
    webhook.matchConditions = [...(webhook.matchConditions ?? []), reviewed];
  }
  const registered = await api.create(registration);
  return {
    folder,
    /** The registration of a mutator for the pods of one namespace. */
    mutator: (name, namespace) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: `${name}-${namespace}` },
      webhooks: [
        {
          name: `${name}.example.com`,
          clientConfig: { url: `https://127.0.0.1:${server.address().port}/${name}`, caBundle: btoa(cert) },
          rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        },
      ],
    }),
    async stop() {
      await api.remove(registered);
      podflight.kill();
      server.close().closeAllConnections();
    },
  };
}
