import { describe, expect, test } from 'vitest';
import { shippedPolicy } from '../../src/policy/policy.js';
import { container, daemonSet, job, node, object, ownedBy, runningPod, statefulSet } from '../support/objects.js';
import {
  audited,
  deployed,
  JUST_NOW,
  podOf,
  readingSecret,
  rejected,
  running,
  stored,
  TOO_LARGE,
  told,
  unscheduled,
  waiting,
} from './support.js';

const NEEDS_SECRET = readingSecret('db');
const NEEDS_GPU = { nodeSelector: { gpu: 'yes' } };
const HOLDS_PORT = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const misconfigured = waiting('CreateContainerConfigError', 'secret "db" not found');
const bare = (state, spec = {}, metadata = {}) => state(runningPod('web', 'a', spec, metadata));
const warning = (kind, name, reason, message) => ({ kind, namespace: 'shop', name, reason, message });

describe('a stuck pod', () => {
  test('shares one finding with its siblings, which is not told again for next time', () => {
    expect(audited(deployed('web', NEEDS_SECRET, [misconfigured, running, misconfigured]))).toMatchObject([
      {
        when: 'now',
        check: 'missing-secret',
        stuckPods: ['web-1-0', 'web-1-2'],
        clusterSays: 'CreateContainerConfigError: secret "db" not found',
      },
    ]);
  });

  test('is not explained by a fault that it has yet to reach', () => {
    expect(audited(bare(unscheduled('an extender said no'), NEEDS_SECRET))).toMatchObject([
      { check: 'unexplained', clusterSays: 'Unschedulable: an extender said no', action: 'warn' },
      { check: 'missing-secret', when: 'now', clusterSays: undefined },
    ]);
  });

  test('has the cause of its present state first', () => {
    const findings = audited(deployed('web', { ...NEEDS_SECRET, ...NEEDS_GPU }, [unscheduled()]));
    expect(told(findings)).toEqual(['now no-matching-node', 'now missing-secret']);
  });

  test('whose mount fails is not explained by its environment, and its Event is quoted', () => {
    const warnings = [warning('Pod', 'web', 'FailedMount', 'nfs: timed out')];
    const [first] = audited(bare(waiting('ContainerCreating'), NEEDS_SECRET, JUST_NOW), { warnings });
    expect(first).toMatchObject({ check: 'unexplained', clusterSays: 'FailedMount: nfs: timed out' });
  });

  test('that waits in an init container is explained by the script', () => {
    const initContainers = [container({ name: 'wait', command: ['sh', '-c', 'until nslookup db; do sleep 1; done'] })];
    expect(told(audited(bare(waiting('PodInitializing'), { initContainers })))).toEqual(['now endless-init-wait']);
  });

  test('that shows no error is given time, unless it certainly cannot start', () => {
    const creating = waiting('ContainerCreating');
    expect(told(audited(bare(creating, {}, JUST_NOW)))).toEqual([]);
    expect(told(audited(bare(creating)))).toEqual(['now unexplained']);
    expect(told(audited(bare(creating, NEEDS_SECRET, JUST_NOW)))).toEqual(['now missing-secret']);
  });

  test.each([
    ['gated', bare(unscheduled('gated', 'SchedulingGated'), { schedulingGates: [{ name: 'queue' }] })],
    ['being deleted', bare(unscheduled(), NEEDS_GPU, { deletionTimestamp: '2026-03-01T11:00:00Z' })],
    ['crashing', bare(waiting('CrashLoopBackOff', 'back-off', 'Running'))],
    ['failing its readiness probe', { ...bare(running), status: { phase: 'Running' } }],
    ['evicted', { ...bare(running, NEEDS_SECRET), status: { phase: 'Failed', reason: 'Evicted', message: 'low' } }],
    ['complete', { ...bare(running, NEEDS_SECRET), status: { phase: 'Succeeded' } }],
  ])('is not one that is %s', (_, pod) => {
    expect(audited(pod)).toEqual([]);
  });

  test('that its node rejected is explained', () => {
    const securityContext = { sysctls: [{ name: 'net.core.somaxconn', value: '1' }] };
    expect(told(audited(bare(rejected('SysctlForbidden'), { securityContext })))).toEqual(['now forbidden-sysctl']);
  });
});

describe('a failing pull', () => {
  const failing = (message, spec = {}) => bare(waiting('ErrImagePull', message), spec);

  test.each([
    ['untrusted-registry', 'unknown authority', 'tls: x509: certificate signed by unknown authority'],
    ['untrusted-registry', 'expired', 'x509: certificate has expired or is not yet valid: current time 2 is after 1'],
    ['untrusted-registry', 'TLS', 'http: server gave HTTP response to HTTPS client'],
    ['image-not-found', 'does not exist', 'registry.test/app:1: not found'],
    ['image-pull-denied', 'no pull Secret', 'pull access denied'],
    ['unexplained', 'cannot get an image', 'no match for platform in manifest: not found'],
    ['unexplained', 'cannot get an image', 'content digest sha256:1: not found'],
    ['unexplained', 'cannot get an image', 'i/o timeout'],
  ])("is %s (%s) by the kubelet's words alone", (check, words, message) => {
    expect(audited(failing(message))).toMatchObject([{ check, message: expect.stringContaining(words) }]);
  });

  test('is read from its Event while an older kubelet backs off', () => {
    const message = 'Failed to pull image "registry.test/app:1": manifest unknown';
    const pod = bare(waiting('ImagePullBackOff', 'Back-off pulling image "registry.test/app:1"'));
    const warnings = [warning('Pod', 'web', 'Failed', message)];
    expect(told(audited(pod, { warnings }))).toEqual(['now image-not-found']);
  });

  test('is not blamed on a tag that has been pushed since', () => {
    const images = () => ({ outcome: 'found' });
    expect(told(audited(failing('registry.test/app:1: not found'), { images }))).toEqual(['now unexplained']);
  });

  test('is blamed on a CA that podflight has and the node lacks', () => {
    const pod = failing('x509: certificate signed by unknown authority');
    expect(told(audited(pod, { images: () => ({ outcome: 'found' }) }))).toEqual(['now untrusted-registry']);
  });
});

describe('a controller without its pods', () => {
  const AS_NOBODY = { serviceAccountName: 'nobody' };
  const failure = (message) => ({ conditions: [{ type: 'ReplicaFailure', status: 'True', message }] });

  test.each([statefulSet, daemonSet, job])('is explained with no word from the cluster (%#)', (make) => {
    expect(told(audited(stored(make('web', AS_NOBODY))))).toEqual(['now missing-service-account']);
  });

  test("has its ReplicaSet's condition quoted where nothing explains it", () => {
    expect(audited(deployed('web', {}, [], { replicas: 1, status: failure('a webhook said no') }))).toMatchObject([
      { check: 'unexplained', object: { kind: 'ReplicaSet' }, clusterSays: 'FailedCreate: a webhook said no' },
    ]);
  });

  test.each([statefulSet, daemonSet, job])('has its Event quoted only until it recovers (%#)', (make) => {
    const workload = stored(make('web'));
    const warnings = [warning(workload.kind, 'web', 'FailedCreate', 'a webhook said no')];
    expect(told(audited(workload, { warnings }))).toEqual(['now unexplained']);
    expect(audited([workload, podOf(workload, 'web-0')], { warnings })).toEqual([]);
    expect(audited(workload)).toEqual([]);
  });

  test('whose pods the kubelet rejects is stuck only until one runs', () => {
    const outOfCpu = rejected('OutOfcpu');
    const spec = { nodeName: 'a', ...TOO_LARGE };
    expect(told(audited(deployed('web', spec, [outOfCpu])))).toEqual(['now insufficient-resources']);
    expect(audited(deployed('web', {}, [outOfCpu, running], { replicas: 1 }))).toEqual([]);
  });
});

describe('next time', () => {
  const cronJob = (fields = {}) =>
    object('batch/v1', 'CronJob', 'nightly', { spec: { jobTemplate: job('', NEEDS_SECRET), ...fields } });
  const operated = ownedBy({ apiVersion: 'db.example/v1', kind: 'Cluster', metadata: { name: 'pg', uid: 'pg' } });

  test.each([
    ['missing-secret', deployed('web', NEEDS_SECRET)],
    ['no-matching-node', deployed('web', NEEDS_GPU)],
    ['rollout-deadlock', deployed('web', HOLDS_PORT)],
    ['missing-service-account', deployed('web', { serviceAccountName: 'gone' })],
    ['missing-secret', cronJob()],
    ['missing-secret', bare(running, NEEDS_SECRET)],
    ['missing-secret', ['pg-1', 'pg-2'].map((name) => runningPod(name, 'a', NEEDS_SECRET, operated))],
  ])('it meets %s (%#)', (check, objects) => {
    expect(told(audited(objects))).toEqual([`next ${check}`]);
  });

  test.each([
    ['a healthy Deployment', deployed('web', {}, [running, running])],
    ['one that frees its port first', deployed('web', HOLDS_PORT, [running], { strategy: { type: 'Recreate' } })],
    ['one scaled to zero', deployed('web', NEEDS_SECRET, [])],
    ['a suspended CronJob', cronJob({ suspend: true })],
    [
      'a complete Job',
      { ...job('once', NEEDS_SECRET), status: { conditions: [{ type: 'Complete', status: 'True' }] } },
    ],
    ['a Pod that keeps its node', bare(running, NEEDS_GPU)],
    ['a Pod that never restarts', bare(running, { ...NEEDS_SECRET, restartPolicy: 'Never' })],
  ])('%s meets nothing', (_, objects) => {
    expect(audited(objects)).toEqual([]);
  });

  test.each([statefulSet, daemonSet, job])('a workload does not stand in its own way (%#)', (make) => {
    const resources = { requests: { cpu: '3' } };
    const workload = stored(make('web', { container: { ...HOLDS_PORT.container, resources } }));
    const fields = { spec: { hard: { pods: '1' } }, status: { hard: { pods: '1' }, used: { pods: '1' } } };
    expect(audited([workload, podOf(workload, 'web-0'), object('v1', 'ResourceQuota', 'full', fields)])).toEqual([]);
  });

  test('nor does a CronJob whose Job is running', () => {
    const resources = { requests: { cpu: '3' } };
    const made = job('nightly-1', { container: { ...HOLDS_PORT.container, resources } });
    const nightly = stored(cronJob({ jobTemplate: made }));
    const run = stored({ ...made, metadata: { ...made.metadata, ...ownedBy(nightly) } });
    expect(audited([nightly, run, podOf(run, 'nightly-1-a')])).toEqual([]);
  });

  test('a full quota stops the rollout of a running Deployment', () => {
    const fields = { spec: { hard: { pods: '1' } }, status: { hard: { pods: '1' }, used: { pods: '1' } } };
    const findings = audited([deployed('web'), object('v1', 'ResourceQuota', 'full', fields)]);
    expect(findings).toMatchObject([{ when: 'next', message: expect.stringContaining('ResourceQuota shop/full') }]);
  });

  test('a second node undoes the deadlock', () => {
    expect(audited(deployed('web', HOLDS_PORT), { nodes: [node('a'), node('b')] })).toEqual([]);
  });

  test('the tag is gone', () => {
    const objects = deployed('web', { container: { imagePullPolicy: 'Always' } });
    expect(told(audited(objects, { images: () => ({ outcome: 'not-found' }) }))).toEqual(['next image-not-found']);
  });
});

test.each([
  ['default', TOO_LARGE, 'deny', 'deny'],
  ['default', NEEDS_SECRET, 'deny', 'warn'],
  ['strict', NEEDS_SECRET, 'deny', 'deny'],
  ['observe', TOO_LARGE, 'warn', 'warn'],
])('the %s policy, for %j: %s, and at admission %s', (mode, spec, action, atAdmission) => {
  const policy = shippedPolicy(mode);
  const stuck = spec === TOO_LARGE ? unscheduled() : misconfigured;
  for (const state of [running, stuck]) {
    expect(audited(deployed('web', spec, [state]), { policy })).toMatchObject([{ action, atAdmission }]);
  }
});
