import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { configMap, mounting, reading, secret, service } from '../../checks/references/support.js';
import { folderWith, podflight, run } from '../../support/cli.js';
import { objectsOf } from '../../support/cluster.js';
import { container, deployment, job, object, statefulSet } from '../../support/objects.js';
import {
  createNamespace,
  deleteNamespace,
  eventually,
  getJson,
  kubectl,
  testNamespace,
  within,
} from '../support/kubectl.js';

// Each verdict is held against what the real kubelet, CoreDNS and Helm then do.

const image = 'registry.lab:5000/app:1';
const SETTLING_MS = 20_000;

const serving = ({ container: fields = {}, ...spec } = {}) => ({
  terminationGracePeriodSeconds: 0,
  container: { image, command: ['httpd', '-f', '-p', '80'], ...fields },
  ...spec,
});
const initially = (script) =>
  serving({ initContainers: [container({ name: 'wait', image, command: ['sh', '-c', script] })] });
const awaiting = (probe) => initially(`until ${probe}; do sleep 1; done`);
const lookUp = (name) =>
  `nslookup -type=a ${name}.$(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace).svc.cluster.local`;
const connect = (host) => `nc -w 1 ${host} 80 </dev/null`;
const exposed = (name, spec = {}) => service(name, { ports: [{ port: 80 }], ...spec });
const headless = (publishNotReadyAddresses) => exposed('db', { clusterIP: 'None', publishNotReadyAddresses });
const set = (spec, fields = {}) => statefulSet('db', spec, { serviceName: 'db', replicas: 2, ...fields });
const web = (spec) => deployment('web', spec);
const indexed = { completionMode: 'Indexed', completions: 1 };
const ownName = awaiting(lookUp('$(hostname).db'));
const binary = object('v1', 'ConfigMap', 'ui', { binaryData: { theme: 'eA==' } });
const theme = [{ name: 'THEME', valueFrom: { configMapKeyRef: { name: 'ui', key: 'theme' } } }];
const WAIT = 'certain endless-init-wait';

const SCENARIOS = Object.entries({
  'own-name': [WAIT, set(ownName), headless(false)],
  'own-name-published': [undefined, set(ownName), headless(true)],
  'own-name-indexed-job': [undefined, job('db', { ...ownName, subdomain: 'db' }, indexed), headless(true)],
  'own-name-no-hostname': [WAIT, deployment('db', { ...ownName, subdomain: 'db' }), headless(true)],
  'later-peer': [WAIT, set(awaiting(lookUp('db-1.db'))), headless(true)],
  'later-peer-parallel': [
    undefined,
    set(awaiting(lookUp('db-1.db')), { podManagementPolicy: 'Parallel' }),
    headless(true),
  ],
  'no-pods': [WAIT, web(awaiting(connect('db'))), exposed('db')],
  'no-pods-dns-only': [undefined, web(awaiting(lookUp('db'))), exposed('db')],
  'no-pods-headless': [WAIT, web(awaiting(lookUp('db'))), headless(false)],
  'gives-up': [undefined, web(initially(`for i in 1 2; do ${connect('db')} && break; sleep 1; done`))],
  'gives-up-failing': [WAIT, web(initially(`for i in 1 2; do ${connect('db')} && exit 0; done; exit 1`))],
  'never-exits': [WAIT, web(initially('tail -F /var/log/app.log'))],
  'memory-in-bytes': [
    'certain memory-limit-too-low',
    web(serving({ container: { resources: { limits: { memory: '200Ki' } } } })),
  ],
  'memory-small': [undefined, web(serving({ container: { resources: { limits: { memory: '16Mi' } } } }))],
  'node-sysctl': [
    'certain forbidden-sysctl',
    job('once', serving({ securityContext: { sysctls: [{ name: 'vm.max_map_count', value: '262144' }] } }), {
      backoffLimit: 0,
    }),
  ],
  'binary-key-in-env': ['certain missing-key', web(serving({ container: { env: theme } })), binary],
  'missing-sub-path': [
    undefined,
    web(
      serving({
        ...mounting({ configMap: { name: 'ui' } }),
        container: { volumeMounts: [{ name: 'files', mountPath: '/file', subPath: 'absent' }] },
      }),
    ),
    configMap('ui'),
  ],
}).map(([name, [finding, ...objects]]) => ({ name, finding, objects: within(name, objects) }));

const listOf = (objects) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objectsOf(objects) });

async function findingsFor(objects) {
  const { json } = await podflight(['check', '-', '--live', '-o', 'json'], { input: listOf(objects) });
  return json.findings.map(({ certainty, check, object }) => ({ ...object, verdict: `${certainty} ${check}` }));
}

describe('on the real node', () => {
  let findings = [];
  let pods = [];
  const podsIn = (namespace) => pods.filter(({ metadata }) => metadata.namespace === namespace);
  const areUp = (namespace) =>
    podsIn(namespace).length > 0 && podsIn(namespace).every(({ status }) => status.containerStatuses?.[0]?.ready);

  beforeAll(async () => {
    await Promise.all(SCENARIOS.map(({ name }) => createNamespace(name)));
    const everything = SCENARIOS.map(({ objects }) => objects);
    findings = await findingsFor(everything);
    await kubectl(['create', '-f', '-'], everything);
    await eventually(async () => {
      pods = (await getJson('pods', '-A')).items;
      expect(SCENARIOS.filter(({ name, finding }) => !finding && !areUp(name)).map(({ name }) => name)).toEqual([]);
    }, 240_000);
    await sleep(SETTLING_MS);
    pods = (await getJson('pods', '-A')).items;
  }, 400_000);

  afterAll(() => Promise.all(SCENARIOS.map(({ name }) => deleteNamespace(name))));

  it.each(SCENARIOS)('$name', ({ name, finding }) => {
    const verdicts = findings.filter(({ namespace }) => namespace === name).map(({ verdict }) => verdict);
    expect(verdicts).toEqual(finding ? [finding] : []);
    expect(podsIn(name)).not.toEqual([]);
    expect(areUp(name)).toBe(!finding);
  });
});

describe('with real Helm', () => {
  const hook = (more = {}) => ({ annotations: { 'helm.sh/hook': 'pre-install', ...more } });
  const migration = (name, metadata) =>
    job('migrate', { container: { image, command: ['true'], ...reading(name).container } }, {}, metadata);
  // Argo CD deletes a hook later than Helm, so that case is certain only if the deployer is known.
  const release = { 'meta.helm.sh/release-name': 'app' };
  const app = deployment('web', serving(reading('db')), {}, { annotations: release });

  it.each([
    ['an ordinary Secret', 'certain', [migration('db', hook()), secret('db')]],
    [
      'a lighter hook',
      undefined,
      [migration('db', hook()), secret('db', undefined, hook({ 'helm.sh/hook-weight': '-1' }))],
    ],
    ['a hook with an earlier name', undefined, [migration('db', hook()), secret('db', undefined, hook())]],
    ['a hook with a later name', 'possible', [migration('tls', hook()), secret('tls', undefined, hook())]],
    [
      'a deleted hook',
      'certain',
      [app, secret('db', undefined, hook({ ...release, 'helm.sh/hook-delete-policy': 'hook-succeeded' }))],
    ],
  ])('needing %s', async (_, certainty, templates) => {
    const namespace = await testNamespace();
    const objects = within(namespace, templates);
    const verdicts = (await findingsFor(objects)).map(({ verdict }) => verdict);
    expect(verdicts).toEqual(certainty ? [`${certainty} wrong-apply-order`] : []);
    const chart = folderWith({
      'Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
      ...Object.fromEntries(objects.map((object, n) => [`templates/${n}.yaml`, object])),
    });
    const timeout = certainty ? '10s' : '120s';
    const { status, stderr } = await run('helm', [
      'install',
      'app',
      chart,
      '-n',
      namespace,
      '--wait',
      '--timeout',
      timeout,
    ]);
    expect(status, stderr).toBe(certainty ? 1 : 0);
    if (!certainty) return;
    await eventually(async () => {
      const [stuck] = (await getJson('pods', '-n', namespace)).items;
      expect(stuck.status.containerStatuses[0].state.waiting.message).toMatch(/secret "\w+" not found/);
    });
  });
});
