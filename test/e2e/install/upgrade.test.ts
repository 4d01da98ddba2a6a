import { afterAll, expect, it } from 'vitest';
import { podflight } from '../../support/cli.js';
import { eventually, get, must } from './support/commands.js';
import { buildImage } from './support/image.js';
import {
  cleanUp,
  install,
  judging,
  prepareNamespaces,
  replicas,
  rolledOut,
  upgrade,
  valuesWith,
} from './support/release.js';
import { streamDuring } from './support/stream.js';
import { NAMESPACE } from './support/workloads.js';

afterAll(cleanUp);

const ping = (namespace = NAMESPACE) => podflight(['ping', '-n', namespace]);
const unanswered = (words) => ({ status: 1, stdout: expect.stringContaining(words) });

// A clone without history has no release to start from.
it.skipIf(!process.env.PODFLIGHT_RELEASE)(
  'upgrades from the release, and judges every request meanwhile',
  async () => {
    const release = process.env.PODFLIGHT_RELEASE;
    const values = valuesWith({ image: buildImage('release', release) });
    await prepareNamespaces();
    await must(`helm install podflight ${release}/manifests/chart -n podflight -f -`, values);
    await rolledOut();
    await judging();
    const ca = async () => (await get('secret podflight-tls -n podflight')).data['ca.crt'];
    const before = await ca();
    expect(before).toBeTruthy();
    expect(await streamDuring(() => upgrade({}, '--reuse-values'))).toMatchObject({ refused: [], missedAtMs: [] });
    expect((await replicas()).map(({ spec }) => spec.containers[0].image)).toEqual(
      Array(2).fill('registry.lab:5000/podflight:now'),
    );
    expect(await ca()).toBe(before);
    await cleanUp();
  },
  900_000,
);

it('ping tells a webhook that is reached from one that is not, also on the host network', async () => {
  await prepareNamespaces();
  expect(await ping()).toMatchObject(unanswered('No podflight webhook is registered'));
  const values = {
    replicas: 1,
    networkPolicy: { enabled: true },
    webhook: { annotations: { 'admissions.enforcer/disabled': 'true' } },
  };
  await install(values);
  expect(await ping()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`reached ${(await replicas())[0].metadata.name}`),
  });
  expect(await ping('kube-system')).toMatchObject(unanswered('leaves out namespace kube-system'));
  expect((await get('mutatingwebhookconfiguration podflight')).metadata.annotations).toMatchObject(
    values.webhook.annotations,
  );

  await must('kubectl label namespace podflight --overwrite pod-security.kubernetes.io/enforce=privileged');
  await upgrade({ ...values, hostNetwork: true, port: 19443, metricsPort: 19080 });
  expect((await replicas())[0].spec.hostNetwork).toBe(true);
  await eventually(async () => expect((await ping()).status).toBe(0));
  await upgrade({ ...values, replicas: 0 });
  expect(await ping()).toMatchObject(unanswered('pods are ready'));
}, 600_000);
