// What `audit` says of stalls that a real scheduler, kubelet and controllers bring about.
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { folderWith, podflight, run } from '../../support/cli.js';
import { container, daemonSet, deployment, job, object, pod, statefulSet } from '../../support/objects.js';
import {
  createNamespace,
  deleteNamespace,
  eventually,
  getJson,
  kubectl,
  testNamespace,
  within,
} from '../support/kubectl.js';

const LAB = dirname(process.env.KUBECONFIG ?? '');
const APP = 'registry.lab:5000/app:1';
const PROBING = ['--probe-registries', '--registry-ca', join(LAB, 'pki/registry-ca.crt')];

const spec = (fields = {}, rest = {}) => ({
  terminationGracePeriodSeconds: 0,
  container: { image: APP, ...fields },
  ...rest,
});
const mounting = (source) =>
  spec({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes: [{ name: 'data', ...source }] });
const reading = (name) => spec({ envFrom: [{ secretRef: { name } }] });
const create = (namespace, objects) => kubectl(['create', '-f', '-'], within(namespace, objects));

async function audit(...args) {
  const result = await podflight(['audit', '-o', 'json', ...args]);
  expect(result.status, result.stderr).not.toBe(2);
  return result.json;
}

const about = (name, { findings }) => findings.filter(({ owner }) => owner.name === name);
const verdicts = (findings) => findings.map(({ when, check }) => `${when} ${check}`);

describe('stuck now', () => {
  const claim = { storageClassName: 'gone', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } };
  const wait = container({ name: 'wait', image: APP, command: ['sh', '-c', 'until nslookup db; do sleep 2; done'] });
  const sysctls = [{ name: 'net.core.somaxconn', value: '1024' }];

  // The check, the workload, and some of the cluster's own words.
  const STALLS = [
    [
      'no-matching-node',
      deployment('gpu', spec({}, { nodeSelector: { gpu: 'yes' } }), { replicas: 2 }),
      "didn't match",
    ],
    ['insufficient-resources', pod('huge', spec({ resources: { requests: { cpu: '999' } } })), 'Insufficient cpu'],
    ['unbound-claim', statefulSet('disk', mounting({ persistentVolumeClaim: { claimName: 'data' } })), 'unbound'],
    ['missing-secret', deployment('env', reading('gone')), 'secret "gone" not found'],
    ['missing-config-map', daemonSet('mount', mounting({ configMap: { name: 'lost' } })), 'FailedMount'],
    ['missing-service-account', job('account', spec({}, { serviceAccountName: 'nobody' })), 'service account'],
    ['quota-exceeded', deployment('greedy', spec({}, { priorityClassName: 'rationed' })), 'exceeded quota'],
    ['pod-security-violation', statefulSet('host', spec({}, { hostPID: true })), 'violates PodSecurity'],
    ['image-not-found', deployment('tag', spec({ image: 'registry.lab:5000/app:gone' })), 'not found'],
    ['untrusted-registry', pod('stranger', spec({ image: 'registry.lab:5001/app:1' })), 'unknown authority'],
    ['untrusted-registry', pod('expired', spec({ image: 'registry.lab:5002/app:1' })), 'has expired'],
    ['untrusted-registry', pod('misnamed', spec({ image: 'registry.lab:5003/app:1' })), 'other.lab'],
    ['untrusted-registry', pod('plain', spec({ image: 'registry.lab:5004/app:1' })), 'HTTP response'],
    ['image-pull-denied', pod('private', spec({ image: 'registry.lab:5005/app:1' })), '401 Unauthorized'],
    ['image-platform-mismatch', pod('arm', spec({ image: 'registry.lab:5000/app:arm64-only' })), 'no match'],
    ['invalid-image-name', pod('upper', spec({ image: 'registry.lab:5000/App' })), 'InvalidImageName'],
    ['run-as-non-root', pod('root', spec({ securityContext: { runAsNonRoot: true } })), 'will run as root'],
    ['endless-init-wait', deployment('waiting', spec({}, { initContainers: [wait] })), undefined],
    ['forbidden-sysctl', pod('sysctl', spec({}, { securityContext: { sysctls } })), 'SysctlForbidden'],
    ['unexplained', pod('path', mounting({ hostPath: { path: '/gone', type: 'File' } })), 'type check failed'],
    ['unexplained', statefulSet('vetoed', spec()), 'not today'],
  ].map(([check, workload, words]) => ({ check, workload, words, name: workload.metadata.name }));

  // These live where Pod Security is enforced.
  const isGuarded = ({ name }) => name === 'host';
  const policyApi = 'admissionregistration.k8s.io/v1';
  const CLUSTER_WIDE = [
    object('scheduling.k8s.io/v1', 'PriorityClass', 'rationed', { value: 0 }),
    object(policyApi, 'ValidatingAdmissionPolicy', 'veto', {
      spec: {
        matchConstraints: {
          objectSelector: { matchLabels: { app: 'vetoed' } },
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
        },
        validations: [{ expression: 'false', message: 'not today' }],
      },
    }),
    object(policyApi, 'ValidatingAdmissionPolicyBinding', 'veto', {
      spec: { policyName: 'veto', validationActions: ['Deny'] },
    }),
  ];
  const scopeSelector = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['rationed'] }] };

  beforeAll(async () => {
    await Promise.all([createNamespace('audit'), createNamespace('audit-guarded')]);
    await kubectl(['label', 'namespace', 'audit-guarded', 'pod-security.kubernetes.io/enforce=baseline']);
    await kubectl(['create', '-f', '-'], CLUSTER_WIDE);
    await create('audit', [
      object('v1', 'PersistentVolumeClaim', 'data', { spec: claim }),
      object('v1', 'ResourceQuota', 'none', { spec: { hard: { pods: '0' }, scopeSelector } }),
      deployment('healthy', spec()),
    ]);
    await kubectl(['rollout', 'status', 'deployment/healthy', '-n', 'audit']);
    await eventually(async () => {
      const vetoed = kubectl(['create', '--dry-run=server', '-f', '-'], within('audit', pod('vetoed', spec())));
      await expect(vetoed).rejects.toThrow('not today');
    });
    for (const stall of STALLS) await create(isGuarded(stall) ? 'audit-guarded' : 'audit', stall.workload);
  });
  afterAll(async () => {
    await Promise.all([deleteNamespace('audit'), deleteNamespace('audit-guarded')]);
    await kubectl(['delete', '--ignore-not-found', '-f', '-'], CLUSTER_WIDE);
  });

  function expectCause({ name, check, words }, report) {
    const findings = about(name, report);
    // A StatefulSet never replaces a pod that is not ready.
    expect(verdicts(findings), name).toEqual([`now ${check}`, ...(name === 'disk' ? ['next rollout-deadlock'] : [])]);
    if (words) expect(findings[0].clusterSays, name).toContain(words);
  }

  test('each stall of each family gets its cause, and a healthy Deployment none', () =>
    eventually(async () => {
      const report = await audit('--stuck-after', '0', ...PROBING);
      for (const stall of STALLS) expectCause(stall, report);
      expect(about('healthy', report)).toEqual([]);
    }, 180_000));

  test('a snapshot gives the same causes without the cluster or its registries', async () => {
    const file = join(folderWith({}), 'cluster.json');
    // Only the image's manifest shows its platforms.
    const needsProbe = ({ name }) => name === 'arm';
    await eventually(async () => {
      expect((await podflight(['snapshot', '--file', file])).status).toBe(0);
      const saved = await audit('--cluster', file, '--stuck-after', '0');
      for (const stall of STALLS) expectCause(needsProbe(stall) ? { ...stall, check: 'unexplained' } : stall, saved);
      expect(about('healthy', saved)).toEqual([]);
      expect(about('gpu', saved)[0].stuckPods).toHaveLength(2);
    });
  });
});

describe('stuck next time', () => {
  /** Runs the Deployment, breaks something, and holds the forecast against a real restart. */
  async function expectForeseen(check, objects, breakIt, words, certainty = 'certain') {
    const namespace = await testNamespace();
    const audited = async () => about('web', await audit('-n', namespace, '--stuck-after', '0', ...PROBING));
    await create(namespace, objects);
    await kubectl(['rollout', 'status', 'deployment/web', '-n', namespace]);
    if (breakIt) {
      expect(await audited()).toEqual([]);
      await breakIt(namespace);
    }
    expect(await audited()).toMatchObject([{ when: 'next', check, certainty }]);

    await kubectl(['rollout', 'restart', 'deployment/web', '-n', namespace]);
    await eventually(async () => {
      const { items } = await getJson('pods', '-n', namespace);
      expect(JSON.stringify(items.map(({ status }) => status))).toContain(words);
      expect(verdicts(await audited())).toEqual([`now ${check}`]);
    });
  }

  test('the Secret was deleted', () =>
    expectForeseen(
      'missing-secret',
      [object('v1', 'Secret', 'db', { stringData: { PASSWORD: 'x' } }), deployment('web', reading('db'))],
      (namespace) => kubectl(['delete', 'secret', 'db', '-n', namespace]),
      'CreateContainerConfigError',
    ));

  test('the tag is gone', async () => {
    const image = 'registry.lab:5000/app:fleeting';
    const tls = ['--src-tls-verify=false', '--dest-tls-verify=false'];
    expect((await run('skopeo', ['copy', '-q', ...tls, `docker://${APP}`, `docker://${image}`])).status).toBe(0);
    await expectForeseen(
      'image-not-found',
      deployment('web', spec({ image, imagePullPolicy: 'Always' })),
      () =>
        rmSync(join(LAB, 'images/docker/registry/v2/repositories/app/_manifests/tags/fleeting'), { recursive: true }),
      'not found',
    );
  });

  test('the node label was removed', async () => {
    const unlabel = () => kubectl(['label', 'node', 'real-node', 'pool-']);
    await kubectl(['label', 'node', 'real-node', 'pool=web']);
    onTestFinished(unlabel);
    const web = deployment('web', spec({}, { nodeSelector: { pool: 'web' } }));

    await expectForeseen('no-matching-node', web, unlabel, "didn't match Pod's node affinity/selector");
  });

  test('the update will deadlock', () =>
    expectForeseen(
      'rollout-deadlock',
      deployment('web', spec({ ports: [{ containerPort: 80, hostPort: 18_080 }] })),
      undefined,
      "didn't have free ports",
    ));
});
