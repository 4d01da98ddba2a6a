import { describe, expect, it } from 'vitest';
import { budget } from '../../support/budgets.js';
import { daemonSet, deployment, job, object, ownedBy, pod } from '../../support/objects.js';
import { nodes, onlyFinding, outcome, running } from '../../support/scheduling.js';

const web = (replicas) => deployment('web', {}, { replicas });
const BLOCKED = ['possible eviction-blocked'];

describe('a budget that can never allow an eviction', () => {
  it.each([
    [{ minAvailable: 2 }, 2, BLOCKED],
    [{ minAvailable: 2 }, 3, []],
    [{ minAvailable: '80%' }, 4, BLOCKED],
    [{ minAvailable: '80%' }, 5, []],
    [{ maxUnavailable: 0 }, 9, BLOCKED],
    [{ maxUnavailable: '1%' }, 1, []],
    [{}, 3, BLOCKED],
    [{ minAvailable: 1 }, 0, []],
  ])('%j with %i replicas', (spec, replicas, expected) => {
    expect(outcome([web(replicas), budget('web', spec)], nodes(1))).toEqual(expected);
  });

  it('is found without a cluster view', () => {
    expect(onlyFinding([web(1), budget('web', { minAvailable: 1 })], [], { complete: false }).message).toBe(
      'PodDisruptionBudget shop/web can never allow an eviction: it has minAvailable: 1, and selects 1 pod',
    );
  });

  it('counts the pods of other workloads, in the change or in the cluster, and not its own old pods', () => {
    const shared = budget('all', { minAvailable: 1, selector: {} });
    expect(outcome([web(1), deployment('api'), shared], nodes(1))).toEqual([]);
    expect(outcome(web(1), [nodes(1), shared, running(deployment('api'), 'n1')])).toEqual([]);
    expect(outcome(web(1), [nodes(1), shared, running(web(2), 'n1', 'n1')])).toEqual(BLOCKED);
  });

  it('allows for an autoscaler that may add replicas', () => {
    const autoscaler = (maxReplicas) =>
      object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
        spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, maxReplicas },
      });
    expect(outcome([web(1), budget('web', { minAvailable: 1 }), autoscaler(2)], nodes(1))).toEqual([]);
    expect(outcome([web(1), budget('web', { minAvailable: 1 }), autoscaler(1)], nodes(1))).toEqual(BLOCKED);
  });

  it('includes two budgets on one pod', () => {
    const budgets = ['a', 'b'].map((name) => budget(name, { maxUnavailable: 1 }, 'web'));
    expect(onlyFinding(web(3), [nodes(1), budgets]).message).toContain('PodDisruptionBudgets a and b');
  });

  it("is silent for an operator's budget, and for pods that a drain does not wait for", () => {
    const owned = budget('web', { minAvailable: 1 }, 'web', ownedBy(object('example.com/v1', 'Cluster', 'db')));
    expect(outcome(web(1), [nodes(1), owned])).toEqual([]);
    for (const other of [daemonSet('web'), job('web'), pod('web')])
      expect(outcome(other, [nodes(1), budget('web', { minAvailable: 1 })])).toEqual([]);
  });
});
