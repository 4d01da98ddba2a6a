import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { folderWith, ROOT } from '../../support/cli.js';
import { apply, attempt, eventually, get, must, verdictOn } from './support/commands.js';
import { buildImage } from './support/image.js';
import {
  CONFIGURATIONS,
  cleanUp,
  install,
  judging,
  prepareNamespaces,
  RELEASE,
  replicas,
  rolledOut,
  upgrade,
  valuesWith,
} from './support/release.js';
import { badPod, deploymentOf, goodPod, NAMESPACE, pod } from './support/workloads.js';

const ALLOWED = { verdict: 'allowed', said: '' };

async function expectClusterAsBefore() {
  expect(await verdictOn(badPod())).toEqual(ALLOWED);
  await apply(deploymentOf(goodPod()));
  await must(`kubectl -n ${NAMESPACE} rollout status deployment/needs-present --timeout 60s`);
  await must(`kubectl -n ${NAMESPACE} delete deployment/needs-present`);
}

async function leftOvers() {
  const clusterWide = await must(`kubectl get ${CONFIGURATIONS},clusterroles,clusterrolebindings -o name`);
  const namespaced = await must('kubectl get -n podflight all,secrets,configmaps,leases,sa,roles,pdb -o name');
  return `${clusterWide}${namespaced}`.split('\n').filter((name) => name.includes('podflight'));
}

describe('a Helm release', () => {
  beforeAll(() => install());
  afterAll(cleanUp);

  it('runs two replicas under their own ServiceAccount', async () => {
    expect((await replicas()).map(({ spec }) => spec.serviceAccountName)).toEqual(['podflight', 'podflight']);
    expect(await verdictOn(goodPod())).toEqual(ALLOWED);
  });

  it.each(['kube-system', 'podflight'])('leaves %s alone', async (namespace) => {
    const stuck = deploymentOf(pod('huge', {}, { resources: { requests: { cpu: '1000' } } }));
    await judging(stuck);
    const { verdict } = await verdictOn({ ...stuck, metadata: { name: 'huge', namespace } });
    expect(verdict).not.toBe('denied');
  });

  it('shows GitOps tools no drift, and keeps its caBundle and pods through an upgrade', async () => {
    const manifests = await must(`helm template ${RELEASE} -f -`, valuesWith({}));
    const diff = await attempt('kubectl diff --server-side --field-manager gitops -f -', manifests);
    expect(diff).toEqual({ status: 0, stdout: '', stderr: '' });

    const generations = async () =>
      (await get(`${CONFIGURATIONS},deployment podflight -n podflight`)).items.map((one) => one.metadata.generation);
    const before = await generations();
    await upgrade({});
    expect(await generations()).toEqual(before);
  });

  it('is off once its configurations are deleted, and on again after an upgrade', async () => {
    await must(`kubectl delete ${CONFIGURATIONS} podflight`);
    await eventually(async () => expect(await verdictOn(badPod())).toEqual(ALLOWED));
    await upgrade({});
    await judging();
  });

  it('lets the cluster work as before with no replica up', async () => {
    await upgrade({ replicas: 0 });
    expect(await replicas()).toEqual([]);
    await expectClusterAsBefore();
    await upgrade({ replicas: 1 });
    await judging();
  });

  it('leaves nothing behind when uninstalled', async () => {
    await must('kubectl annotate secret podflight-tls -n podflight podflight.io/rotate=leaf');
    await eventually(async () => expect(await leftOvers()).toContain('lease.coordination.k8s.io/podflight'));
    await must('helm uninstall podflight -n podflight');
    await eventually(async () => expect(await leftOvers()).toEqual([]));
    await expectClusterAsBefore();
  });
});

it('installs and uninstalls with kubectl apply -k', async () => {
  const { repository: newName, tag: newTag } = buildImage();
  const noProbes = [{ op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '--no-probe-registries' }];
  const folder = folderWith({});
  writeFileSync(
    join(folder, 'kustomization.yaml'),
    JSON.stringify({
      resources: [relative(folder, join(ROOT, 'manifests/plain'))],
      images: [{ name: 'podflight', newName, newTag }],
      patches: [{ target: { kind: 'Deployment' }, patch: JSON.stringify(noProbes) }],
    }),
  );
  onTestFinished(cleanUp);
  onTestFinished(() => must(`kubectl delete -k ${folder} --ignore-not-found`));

  await must(`kubectl apply -k ${folder}`);
  await prepareNamespaces();
  await rolledOut();
  await judging();
  expect(await attempt(`kubectl diff -k ${folder}`)).toMatchObject({ status: 0, stdout: '' });

  await must(`kubectl delete -k ${folder}`);
  expect(await leftOvers()).toEqual([]);
});
