import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { readStory, STORIES } from '../../../demo/stories.mjs';
import { node } from '../../support/objects.js';
import { apply, attempt, eventually, get, must, verdictOn } from './support/commands.js';
import { cleanUp, install, probing } from './support/release.js';
import { deploymentOf, NAMESPACE, podNeeding } from './support/workloads.js';

const ZONE = 'topology.kubernetes.io/zone';
const IN_NAMESPACE = `-n ${NAMESPACE}`;
const REGISTRIES = { trusted: 'registry.lab:5000', untrusted: 'registry.lab:5001' };

/** What a story needs besides its own objects. */
const SCENES = {
  'host-port': () => must(`kubectl ${IN_NAMESPACE} rollout status daemonset/default-ingress --timeout 120s`),
  async 'volume-zone'() {
    await must(`kubectl label node real-node ${ZONE}=zone-a`);
    onTestFinished(() => must(`kubectl label node real-node ${ZONE}-`));
    await must('kubectl create --validate=false -f -', node('simulated', { labels: { [ZONE]: 'zone-b' } }));
    onTestFinished(() => must('kubectl delete node simulated'));
    await must(`kubectl ${IN_NAMESPACE} wait pvc/data-postgres-0 --for jsonpath={.status.phase}=Bound --timeout 120s`);
  },
};

/** Waits until a pod of the workload runs on the real node. */
function started(name) {
  return eventually(async () => {
    const { items } = await get(`pods ${IN_NAMESPACE} --field-selector status.phase=Running`);
    expect(items.filter(({ metadata }) => metadata.name.startsWith(name))).not.toEqual([]);
  });
}

beforeAll(() => install(probing()));

afterAll(async () => {
  await must(`kubectl ${IN_NAMESPACE} delete daemonsets,deployments,statefulsets --all`);
  await must(`kubectl ${IN_NAMESPACE} delete pods --all --grace-period 1 --wait=false`);
  await cleanUp();
  await must('kubectl delete persistentvolume postgres-disk --ignore-not-found');
});

it.each(STORIES)('the story %s gets its verdict, and its fix starts', async (name) => {
  const { cluster, stuck, fixed, check, verdict } = readStory(name, REGISTRIES);
  // What kubectl applied may be removed by the same file, and would then give only a warning.
  await must(`kubectl create ${IN_NAMESPACE} -f -`, cluster);
  await SCENES[name]?.();

  // A probe that outlasts one review is ready for the next.
  await eventually(async () => expect(await verdictOn(stuck, IN_NAMESPACE)).toMatchObject({ verdict }));
  const refused = await attempt(`kubectl apply ${IN_NAMESPACE} -f -`, stuck);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining(`[${check}]`) });

  const applied = await attempt(`kubectl apply ${IN_NAMESPACE} -f - -o json`, fixed);
  expect(applied).toMatchObject({ status: 0, stderr: '' });
  await started(applied.json.metadata.name);
});

it('records one Event on the top owner between both replicas, and none for a dry run', async () => {
  const [tried, applied] = ['tried', 'applied'].map((name) => deploymentOf(podNeeding(name)));
  const events = async () =>
    (await get(`events ${IN_NAMESPACE} --field-selector source=podflight`)).items.filter(({ involvedObject }) =>
      involvedObject.name.startsWith('needs-'),
    );
  for (const { spec } of [tried, applied]) spec.replicas = 0;
  await apply([tried, applied]);

  await must(`kubectl ${IN_NAMESPACE} scale deployment/needs-tried --replicas 4 --dry-run=server`);
  await must(`kubectl ${IN_NAMESPACE} scale deployment/needs-applied --replicas 4`);
  await eventually(async () => {
    expect((await get(`pods ${IN_NAMESPACE} -l app=needs-applied`)).items).toHaveLength(4);
    expect(await events()).not.toEqual([]);
  });
  expect(await events()).toMatchObject([
    { reason: 'WillStall', involvedObject: { kind: 'Deployment', name: 'needs-applied' } },
  ]);
});
