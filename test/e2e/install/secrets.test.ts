import { afterAll, beforeAll, expect, it } from 'vitest';
import { podflight } from '../../support/cli.js';
import { apply, attempt, eventually, get, must, verdictOn } from './support/commands.js';
import { cleanUp, install, judging, logs, metrics, probing, upgrade } from './support/release.js';
import { badPod, deploymentOf, NAMESPACE, pod, podNeeding, secret } from './support/workloads.js';

const MARKER = 'marker-3f9a71c2d8e4b605';
const ACCOUNT = 'system:serviceaccount:podflight:podflight';
const user = deploymentOf(podNeeding('marked'));

// The one kind of Secret whose value podflight uses: it logs in to the registry, which refuses this password.
const LOGIN = btoa(`puller:${MARKER}`);
const LOGINS = JSON.stringify({ auths: { 'registry.lab:5005': { auth: LOGIN } } });
const pullSecret = {
  ...secret('marked-login', { '.dockerconfigjson': LOGINS }),
  type: 'kubernetes.io/dockerconfigjson',
};
const puller = pod('puller', { imagePullSecrets: [{ name: 'marked-login' }] }, { image: 'registry.lab:5005/app:1' });

const can = async (action, account = ACCOUNT) =>
  (await attempt(`kubectl auth can-i ${action} --as ${account}`)).stdout.trim();

async function deletionReviews() {
  const text = await must('kubectl get --raw /metrics');
  const counts = text.matchAll(/^apiserver_admission_webhook_request_total\{.*deleting-in-use.*\} (\d+)$/gm);
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

beforeAll(() => install({ ...probing(), logLevel: 'debug', audit: { enabled: true } }));
afterAll(cleanUp);

it('is not called for ordinary Secret traffic', async () => {
  const before = await deletionReviews();
  await apply(secret('busy', { a: '1' }));
  await apply(secret('busy', { a: '2', b: '2' }));
  await apply({ ...secret('history'), type: 'helm.sh/release.v1' });
  await must(`kubectl delete secret history -n ${NAMESPACE}`);
  expect(await deletionReviews()).toBe(before);

  await must(`kubectl delete secret busy -n ${NAMESPACE}`);
  expect(await deletionReviews()).toBe(before + 1);
});

it("shows a Secret's value in no log, message, Event, metric, annotation, report or snapshot", async () => {
  await must('kubectl create -f -', [secret('marked', { token: MARKER, other: MARKER }), pullSecret, user]);
  await must(`kubectl -n ${NAMESPACE} rollout status deployment/needs-marked --timeout 60s`);

  const dropKey = `kubectl patch secret marked -n ${NAMESPACE} --type json -p [{"op":"remove","path":"/data/token"}]`;
  const outputs = {
    deletion: (await attempt(`kubectl delete secret marked -n ${NAMESPACE} --dry-run=server`)).stderr,
    keyRemoval: (await attempt(dropKey)).stderr,
    denial: (await verdictOn(podNeeding('marked'))).said,
  };
  await eventually(async () => {
    outputs.login = (await verdictOn(puller)).said;
    expect(outputs.login).toContain('[image-pull-denied]');
  });
  await must(`kubectl delete pods --all -n ${NAMESPACE}`);
  await eventually(async () => {
    const { items } = await get('events -A --field-selector source=podflight');
    outputs.events = JSON.stringify(items);
    expect(outputs.events).toContain('missing-key');
  });
  await must('kubectl -n podflight create job audit --from cronjob/podflight-audit');
  await must('kubectl -n podflight wait job/audit --for condition=Complete --timeout 90s');
  Object.assign(outputs, {
    annotations: JSON.stringify((await get(`pods -n ${NAMESPACE}`)).items.map(({ metadata }) => metadata.annotations)),
    report: await must('kubectl -n podflight logs job/audit'),
    snapshot: (await podflight(['snapshot'])).stdout,
    logs: await logs(),
  });

  // Each of these speaks of the Secret, so it had the chance to say too much.
  for (const [name, text] of Object.entries(outputs)) expect(text, name).toContain('marked');
  for (const text of [...Object.values(outputs), ...(await metrics())]) {
    for (const form of [MARKER, btoa(MARKER), LOGIN, btoa(LOGINS), 'PRIVATE KEY']) expect(text).not.toContain(form);
  }
});

it('has a scheduled audit that may write nothing, and whose log is a report of the stuck workload', async () => {
  const { items } = JSON.parse(await must('kubectl -n podflight logs job/audit'));
  expect(items.find(({ scope }) => scope.name === 'needs-marked').results).toContainEqual(
    expect.objectContaining({ policy: 'missing-key', result: 'fail' }),
  );
  expect(await can('create events -A', `${ACCOUNT}-audit`)).toBe('no');
  expect(await can('update secrets/podflight-tls -n podflight', `${ACCOUNT}-audit`)).toBe('no');
});

it('with Secret access off, can read only its own, is sent none, and still judges the rest', async () => {
  await upgrade({ rbac: { secrets: false } });
  expect(await can('list secrets -A')).toBe('no');
  expect(await can(`get secrets/present -n ${NAMESPACE}`)).toBe('no');
  expect(await can('create secrets/other -n podflight')).toBe('no');
  expect(await can('get secrets/podflight-tls -n podflight')).toBe('yes');

  await judging(pod('needs-config', {}, { envFrom: [{ configMapRef: { name: 'absent' } }] }));
  expect((await verdictOn(badPod())).verdict).not.toBe('denied');

  const before = await deletionReviews();
  await must(`kubectl delete secret present -n ${NAMESPACE}`);
  expect(await deletionReviews()).toBe(before);
});
