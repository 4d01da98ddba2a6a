import { describe, expect, it } from 'vitest';
import { deployment, node, object } from '../../support/objects.js';
import { actions, admitted, checked } from '../../support/policy.js';
import { asking, outcome, priorityClass, running, taint } from '../../support/scheduling.js';

const pooled = (pool, fields = {}) => node('n1', { labels: { pool }, ...fields });
const app = (name, spec = {}) => running(deployment(name, { nodeSelector: { pool: 'a' }, ...spec }), 'n1');
const quota = (cpu) => object('v1', 'ResourceQuota', 'budget', { spec: { hard: { 'requests.cpu': cpu } } });
const namespace = (labels) => object('v1', 'Namespace', 'shop', {}, { namespace: undefined, labels });

describe('check', () => {
  const cluster = [pooled('a'), namespace({}), app('web', asking({ cpu: '1' }))];

  it.each([
    ["a Node's label", pooled('b'), ['deny no-matching-node']],
    ["a Node's taint", pooled('a', taint('team')), ['deny untolerated-taint']],
    [
      'a Pod Security level',
      namespace({ 'pod-security.kubernetes.io/enforce': 'restricted' }),
      ['deny pod-security-violation'],
    ],
    ['a tight quota', quota('500m'), ['deny quota-exceeded']],
    ['a wide quota', quota('8'), []],
  ])('judges %s by the running workloads', async (_, change, expected) => {
    expect(actions(await checked({}, change, cluster))).toEqual(expected);
  });

  it('leaves out a fault that was there before', async () => {
    expect(actions(await checked({}, quota('8'), [pooled('b'), app('web', asking({ cpu: '1' }))]))).toEqual([]);
  });
});

describe('the webhook', () => {
  it('never denies an edit of a Node', async () => {
    const policy = { extends: 'strict', situations: { clusterChange: 'deny' } };
    expect(actions(await admitted(policy, pooled('b'), app('web'), { old: pooled('a') }))).toEqual([
      'warn no-matching-node',
    ]);
  });

  it('stops after 40 workloads, and says so', async () => {
    const many = Array.from({ length: 45 }, (_, index) => app(`web${index}`));
    const { findings, notChecked } = await admitted({}, pooled('b'), many, { old: pooled('a') });
    expect(findings).toHaveLength(40);
    expect(notChecked).toContainEqual(expect.objectContaining({ cause: 'too-large' }));
  });

  it('warns when a class in use is deleted', async () => {
    const cluster = [pooled('a'), app('web', { priorityClassName: 'high' })];
    expect(actions(await admitted({}, undefined, cluster, { old: priorityClass('high', 10) }))).toEqual([
      'warn deleting-in-use',
    ]);
    expect(actions(await admitted({}, undefined, cluster, { old: priorityClass('other', 10) }))).toEqual([]);
  });
});

it('preemption is reported only if the victim then has no node', () => {
  const urgent = deployment('urgent', {
    priorityClassName: 'high',
    nodeSelector: { pool: 'a' },
    ...asking({ cpu: '3' }),
  });
  const cluster = [pooled('a'), priorityClass('high', 10), running(deployment('db', asking({ cpu: '3' })), 'n1')];
  expect(outcome(urgent, cluster)).toEqual(['possible preempts-workload']);
  expect(outcome(urgent, [cluster, node('n2')])).toEqual([]);
});
