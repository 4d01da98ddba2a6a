import { describe, expect, it } from 'vitest';
import { evaluated } from '../../support/cluster.js';
import { container, daemonSet, deployment, job, object, pod, runningPod, statefulSet } from '../../support/objects.js';
import {
  claimSpec,
  evaluatedIn,
  limitRange,
  priorityClass,
  quota,
  requesting,
  running,
  runtimeClass,
  STORAGE_CLASS,
  verdictsIn,
  withClaims,
} from './support.js';

const CERTAIN = ['certain quota-exceeded'];
const POSSIBLE = ['possible quota-exceeded'];
const web = (replicas, cpu = '1', fields = {}) => deployment('web', requesting(cpu), { replicas, ...fields });
const cpus = (hard, used?) => quota({ 'requests.cpu': hard }, {}, used && { 'requests.cpu': used });

describe('the limits of a quota', () => {
  it('says how many replicas fit, and who holds the rest', () => {
    const { findings } = evaluatedIn([cpus('3', '1'), runningPod('db', 'n1', requesting('1'))], web(5));
    expect(findings).toMatchObject([
      { certainty: 'certain', field: 'spec.replicas', pods: { stuck: 3, wanted: 5 }, curable: true },
    ]);
    expect(findings[0].message).toBe(
      '5 new pods need 5 of requests.cpu, and ResourceQuota shop/budget allows 3; 1 is used by Pod shop/db; 2 of 5 fit',
    );
  });

  const ending = { deletionTimestamp: '2030-01-01T00:00:00Z' };
  const finished = { ...runningPod('old', 'n1', requesting('2')), status: { phase: 'Succeeded' } };
  const gpu = { container: { resources: { limits: { 'example.test/gpu': 2 } } } };
  it.each([
    ['an exact fit', cpus('2'), web(2), []],
    ['one millicore too many', cpus('1999m'), web(2), CERTAIN],
    ['a terminating holder', [cpus('2', '2'), runningPod('old', 'n1', requesting('2'), ending)], web(1), POSSIBLE],
    ["a Job's pod as holder", [cpus('2', '2'), running(job('batch', requesting('2')))], web(1), POSSIBLE],
    [
      'a holder whose owner is scaled to zero',
      [cpus('2', '2'), running(deployment('old', requesting('2'), { replicas: 0 }), 1)],
      web(1),
      POSSIBLE,
    ],
    ['a status that no pod explains', cpus('2', '2'), web(1), POSSIBLE],
    ['a finished pod', [cpus('2'), finished], web(1), []],
    ['a finished pod under count/pods', [quota({ 'count/pods': 1 }), finished], web(1), POSSIBLE],
    ['a request of 0 in an exceeded quota', [cpus('1', '2'), runningPod('db', 'n1', requesting('2'))], web(1, '0'), []],
    ['a Job whose pods take turns', cpus('2'), job('batch', requesting('1'), { parallelism: 3 }), POSSIBLE],
    ['a Job of which no pod fits', cpus('2'), job('batch', requesting('3')), CERTAIN],
    ['a LimitRange default', [cpus('2'), limitRange({ max: { cpu: 3 } })], deployment('web'), CERTAIN],
    [
      'overhead',
      [cpus('1'), runtimeClass('vm', { overhead: { podFixed: { cpu: '1m' } } })],
      pod('p', { ...requesting('1'), runtimeClassName: 'vm' }),
      CERTAIN,
    ],
    ['an extended resource', quota({ 'requests.example.test/gpu': 1 }), pod('p', gpu), CERTAIN],
    ['a Pod that is already admitted', cpus('1'), pod('p', requesting('2'), { uid: 'u' }), []],
    ['an unchanged workload over a lowered quota', [cpus('1', '3'), running(web(3))], web(3), []],
    ['a scale-up that fits', [cpus('3', '2'), running(web(2))], web(3), []],
    ['a scale-up that does not', [cpus('3', '2'), running(web(2))], web(4), CERTAIN],
    ['a quota that the change raises', [cpus('2', '2'), running(web(2))], [web(4), cpus('4')], []],
    ['a quota that the change adds', runningPod('db', 'n1', requesting('1')), [web(2), cpus('2')], CERTAIN],
    [
      'quota that a scale-down in the change releases',
      [cpus('3', '3'), running(web(3))],
      [web(1), pod('p', requesting('2'))],
      [],
    ],
    ['a quota on ReplicaSets', quota({ 'count/replicasets.apps': 0 }), web(1), CERTAIN],
    ['a scale-up that needs no ReplicaSet', [quota({ 'count/replicasets.apps': 1 }), running(web(1))], web(2), []],
    ['an update that needs one', [quota({ 'count/replicasets.apps': 1 }), running(web(1))], web(1, '2'), CERTAIN],
  ])('%s', (_, cluster, apply, expected) => {
    expect(verdictsIn(cluster, apply)).toEqual(expected);
  });

  it('counts the quota that a deletion releases', () => {
    const other = deployment('other', requesting('2'));
    expect(verdictsIn([cpus('2', '2'), running(other)], web(2), { deleted: other })).toEqual([]);
  });

  it('reports the same workload of a change in either order', () => {
    const change = [deployment('small', requesting('1')), web(2)];
    for (const apply of [change, change.toReversed()]) {
      const { findings } = evaluatedIn(cpus('2'), apply);
      expect(findings).toMatchObject([{ object: { name: 'web' }, pods: { stuck: 1, wanted: 2 } }]);
      expect(findings[0].message).toContain('1 goes to Deployment shop/small in this change');
    }
  });

  it('answers for 100,000 replicas', () => {
    expect(evaluatedIn(cpus('10'), web(100_000)).findings).toMatchObject([{ pods: { stuck: 99_990 } }]);
  });

  it('does not charge an update for its own old pods when pods are unknown', () => {
    const { findings, notChecked } = evaluated(web(2), [cpus('2', '2'), running(web(2), 0)], { complete: false });
    expect(findings).toEqual([]);
    expect(notChecked.map(({ reason }) => reason).join()).toContain(
      'the usage of ResourceQuota shop/budget is unknown',
    );
  });
});

describe('scopes', () => {
  const byClass = (operator, values?) => ({
    scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator, values }] },
  });
  const far = { labelSelector: {}, topologyKey: 'zone', namespaces: ['other'] };
  const avoiding = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [far] } } };
  it.each([
    [{ scopes: ['BestEffort'] }, {}, requesting('1')],
    [{ scopes: ['NotBestEffort'] }, requesting('1'), {}],
    [{ scopes: ['Terminating'] }, { activeDeadlineSeconds: 5 }, {}],
    [{ scopes: ['NotTerminating'] }, {}, { activeDeadlineSeconds: 5 }],
    [{ scopes: ['CrossNamespacePodAffinity'] }, avoiding, {}],
    [byClass('In', ['urgent']), { priorityClassName: 'urgent' }, {}],
    [byClass('NotIn', ['urgent']), {}, { priorityClassName: 'urgent' }],
  ])('%j', (scope, inside, outside) => {
    const cluster = [quota({ pods: 0 }, scope), priorityClass('urgent', { value: 1 })];
    expect(verdictsIn(cluster, pod('p', inside))).toEqual(CERTAIN);
    expect(verdictsIn(cluster, pod('p', outside))).toEqual([]);
  });
});

describe('requests and limits that must be set', () => {
  const withInit = deployment('web', { ...requesting('1'), initContainers: [container({ name: 'setup' })] });

  it('names the container that lacks them', () => {
    expect(evaluatedIn(cpus('9'), withInit).findings).toMatchObject([
      {
        certainty: 'certain',
        field: 'spec.template.spec.initContainers[0].resources',
        message: expect.stringContaining('setup'),
      },
    ]);
  });

  it.each([
    ['a LimitRange supplies them', [cpus('9'), limitRange({ defaultRequest: { cpu: 1 } })], withInit, []],
    ['the pod has its own', cpus('9'), pod('p', { resources: { limits: { memory: '1Gi' } } }), []],
    ['the quota is on another resource', quota({ 'requests.ephemeral-storage': '1Gi' }), withInit, []],
    [
      'its pods got them from somewhere',
      [cpus('9'), running(deployment('web'), 1, requesting('1'))],
      deployment('web', {}, { replicas: 2 }),
      [],
    ],
    [
      'its pods predate the quota',
      [cpus('9'), running(deployment('web'))],
      deployment('web', {}, { replicas: 2 }),
      CERTAIN,
    ],
  ])('%s', (_, cluster, apply, expected) => {
    expect(verdictsIn(cluster, apply)).toEqual(expected);
  });

  it('is not checked when LimitRanges are unknown', () => {
    const { findings, notChecked } = evaluatedIn(cpus('9'), withInit, { complete: false });
    expect(findings).toEqual([]);
    expect(notChecked).toContainEqual(
      expect.objectContaining({ check: 'quota-exceeded', reason: expect.stringContaining('LimitRange') }),
    );
  });
});

describe('storage', () => {
  const db = statefulSet('db', {}, withClaims(3, '10Gi'));
  const kept = object('v1', 'PersistentVolumeClaim', 'data-db-0', { spec: claimSpec('1Gi') });
  const scratch = { volumes: [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: claimSpec('10Gi') } } }] };
  it.each([
    ['claims that fit', quota({ 'requests.storage': '30Gi' }), db, []],
    ['claims that do not', quota({ 'requests.storage': '29Gi' }), db, CERTAIN],
    ['a claim that is reused as it is', [quota({ 'requests.storage': '21Gi' }), kept], db, []],
    ['the number of claims', quota({ persistentvolumeclaims: 2 }), db, CERTAIN],
    ['the default class', quota({ 'fast.storageclass.storage.k8s.io/requests.storage': '1Gi' }), db, CERTAIN],
    ['another class', quota({ 'slow.storageclass.storage.k8s.io/requests.storage': '1Gi' }), db, []],
    ['ephemeral volumes', quota({ 'requests.storage': '15Gi' }), deployment('web', scratch, { replicas: 2 }), CERTAIN],
  ])('%s', (_, cluster, apply, expected) => {
    expect(verdictsIn([STORAGE_CLASS, cluster], apply)).toEqual(expected);
  });
});

describe('a rollout under a quota', () => {
  const DEADLOCK = ['certain rollout-deadlock'];
  const released = (workload) => {
    const next = structuredClone(workload);
    next.spec.template.spec.containers[0].image = 'registry.test/app:2';
    return next;
  };
  const rolling = (maxSurge, maxUnavailable) => ({ strategy: { rollingUpdate: { maxSurge, maxUnavailable } } });
  it('is not simulated for a billion replicas', () => {
    const { notChecked } = evaluatedIn([quota({ pods: '2000000000' }), running(web(1, '0'))], released(web(2e9, '0')));
    expect(notChecked).toContainEqual(
      expect.objectContaining({ check: 'rollout-deadlock', reason: expect.stringContaining('at most') }),
    );
  });

  const surging = daemonSet('agent', requesting('1'), {
    updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
  });
  it.each([
    ['3 replicas fill it, and none may go', '3', web(3), released(web(3)), DEADLOCK],
    ['one more pod fits', '4', web(3), released(web(3)), []],
    ['one of 4 replicas may go', '4', web(4), released(web(4)), []],
    ['maxUnavailable is 1', '3', web(3), released(web(3, '1', rolling(0, 1))), []],
    ['the strategy is Recreate', '3', web(3), released(web(3, '1', { strategy: { type: 'Recreate' } })), []],
    ['larger pods hang halfway', '6', web(3), web(3, '2'), DEADLOCK],
    ['the end state does not fit', '5', web(3), web(3, '2'), CERTAIN],
    ['the old ReplicaSet may take the quota of a scale-up', '4', web(1, '2'), web(2), ['possible rollout-deadlock']],
    ['a DaemonSet surges', '1', surging, released(surging), DEADLOCK],
    [
      'a DaemonSet does not',
      '1',
      daemonSet('agent', requesting('1')),
      released(daemonSet('agent', requesting('1'))),
      [],
    ],
  ])('%s', (_, hard, before, after, expected) => {
    expect(verdictsIn([cpus(hard), running(before)], after)).toEqual(expected);
  });

  it('names a strategy that works', () => {
    expect(evaluatedIn([cpus('3'), running(web(3))], released(web(3))).findings[0].fix).toContain('maxUnavailable: 1');
    expect(evaluatedIn([cpus('3'), running(web(3, '2'))], web(3)).findings[0].fix).toContain('Recreate');
  });

  it('lets two workloads use spare quota one after another, but only if there is some', () => {
    const both = [web(1), deployment('api', requesting('1'))];
    const present = both.map((workload) => running(workload));
    expect(verdictsIn([cpus('3'), present], both.map(released))).toEqual([]);
    expect(verdictsIn([cpus('2'), present], both.map(released))).toEqual([...DEADLOCK, ...DEADLOCK]);
  });
});
