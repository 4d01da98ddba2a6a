import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { issueAuthority, issueLeaf } from '../../../src/webhook/certificates/issue.js';
import { apply, attempt, eventually, get, must, verdictOn } from './support/commands.js';
import { SERVICE_HOST, servedCertificates } from './support/handshake.js';
import { cleanUp, install, judging, refreshMounts, replicas, upgrade } from './support/release.js';
import { badPod, deploymentOf, NAMESPACE, pod, podNeeding } from './support/workloads.js';

const VALUES = {
  replicas: 1,
  rbac: { extraKinds: [{ apiGroup: 'example.com', resources: ['tokens'] }] },
  policy: { facts: { producers: [{ makes: 'Secret', kind: 'Token.example.com', name: '{name}' }] } },
};

const TOKEN_KIND = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'tokens.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Token', plural: 'tokens' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

const processes = async () => (await replicas()).map(({ status }) => status.containerStatuses[0].containerID);

async function withoutRestart(change, assertion) {
  const before = await processes();
  await change();
  await eventually(async () => {
    await refreshMounts();
    await assertion();
  });
  expect(await processes()).toEqual(before);
}

beforeAll(() => install(VALUES));
afterAll(cleanUp);

it('picks up a custom kind that is installed later', async () => {
  onTestFinished(() => must('kubectl delete crd tokens.example.com'));
  await judging(podNeeding('minted'));
  await withoutRestart(
    async () => {
      await apply(TOKEN_KIND);
      await must('kubectl wait crd/tokens.example.com --for condition=Established');
      await apply({ apiVersion: 'example.com/v1', kind: 'Token', metadata: { name: 'minted', namespace: NAMESPACE } });
    },
    async () => expect(await verdictOn(podNeeding('minted'))).toEqual({ verdict: 'allowed', said: '' }),
  );
  await judging();
});

it('denies an Argo Rollout whose port is taken, and a scale-up of one, once the CRD is installed', async () => {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const subresources = { scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' } };
  const names = { kind: 'Rollout', plural: 'rollouts' };
  const versions = [{ name: 'v1alpha1', served: true, storage: true, schema, subresources }];
  const spec = { group: 'argoproj.io', scope: 'Namespaced', names, versions };
  const withPort = (name, hostPort) => pod(name, {}, { ports: [{ containerPort: 80, hostPort }] });
  const rollout = (hostPort, replicas) => {
    const web = deploymentOf(withPort('web', hostPort));
    return { ...web, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', spec: { ...web.spec, replicas } };
  };
  onTestFinished(() => must(`kubectl delete crd/rollouts.argoproj.io pod/holder -n ${NAMESPACE}`));
  await apply([{ ...TOKEN_KIND, metadata: { name: 'rollouts.argoproj.io' }, spec }, withPort('holder', 8099)]);
  await must('kubectl wait crd/rollouts.argoproj.io --for condition=Established');
  await must(`kubectl wait pod/holder -n ${NAMESPACE} --for condition=PodScheduled`);
  const create = (object) => attempt('kubectl create --dry-run=server -f -', object);
  await eventually(async () =>
    expect((await create(rollout(8099, 1))).stderr).toMatch(/denied.*Rollout.*\[host-port-conflict\]/),
  );
  expect(await create(rollout(8098, 1))).toMatchObject({ status: 0, stderr: '' });

  await apply(rollout(8099, 0));
  const { stderr } = await attempt(`kubectl scale rollout/web -n ${NAMESPACE} --replicas 1 --dry-run=server`);
  expect(stderr).toContain('[host-port-conflict]');
});

it('leaves a kind that RBAC forbids not checked, and picks it up once it is allowed', async () => {
  const needsConfig = pod('needs-config', {}, { envFrom: [{ configMapRef: { name: 'absent' } }] });
  const { rules } = await get('clusterrole podflight-read');
  for (const rule of rules) rule.resources = rule.resources.filter((one) => one !== 'configmaps');
  await judging(needsConfig);

  await must(`kubectl patch clusterrole podflight-read -p ${JSON.stringify({ rules })}`);
  await eventually(async () => {
    expect((await verdictOn(needsConfig)).said).toMatch(/^Warning: podflight: not checked: .*RBAC .* ConfigMap/);
  });
  await withoutRestart(
    () => upgrade(VALUES, '--force-conflicts'),
    async () => expect(await verdictOn(needsConfig)).toMatchObject({ verdict: 'denied' }),
  );
});

it('picks up a changed policy', async () => {
  await withoutRestart(
    () => upgrade({ ...VALUES, policy: { extends: 'observe' } }),
    async () => expect(await verdictOn(badPod())).toMatchObject({ verdict: 'warned' }),
  );
});

it('moves to supplied certificates, reloads them, and never writes them', async () => {
  const authority = await issueAuthority();
  const [first, second] = await Promise.all([1, 2].map(() => issueLeaf(authority, [SERVICE_HOST])));
  const supply = ({ cert, key }) =>
    apply({
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/tls',
      metadata: { name: 'supplied', namespace: 'podflight' },
      stringData: { 'tls.crt': cert, 'tls.key': key },
    });

  await supply(first);
  const certificates = { mode: 'supplied', supplied: { secretName: 'supplied', caBundle: authority.cert } };
  await upgrade({ replicas: 1, certificates }, '--force-conflicts');
  await judging();
  expect(await servedCertificates()).toEqual([{ fault: null, cert: first.cert }]);

  await withoutRestart(
    () => supply(second),
    async () => expect(await servedCertificates()).toEqual([{ fault: null, cert: second.cert }]),
  );
  const { metadata } = await get('secret supplied -n podflight --show-managed-fields');
  expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(['kubectl-client-side-apply']);
});
