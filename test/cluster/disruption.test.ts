import { describe, expect, it } from 'vitest';
import { budgetStatus, budgetsSelecting, disruptionsAllowed, isEvictable } from '../../src/cluster/disruption.js';
import { budget, unready } from '../support/budgets.js';
import { viewOf } from '../support/cluster.js';
import { deployment, job, object, ownedBy, runningPod } from '../support/objects.js';
import { running } from '../support/scheduling.js';

const web = (replicas, pods = replicas) => running(deployment('web', {}, { replicas }), ...Array(pods).fill('n1'));

function allowed(spec, cluster, status?) {
  const view = viewOf([cluster, { ...budget('web', spec), status }]);
  return disruptionsAllowed(budgetStatus(view, view.list('PodDisruptionBudget')[0]));
}

describe('the disruptions that a budget allows', () => {
  it.each([
    [{ minAvailable: 1 }, 1, 1, 0],
    [{ minAvailable: 1 }, 3, 3, 2],
    [{ minAvailable: 0 }, 1, 1, 1],
    [{ minAvailable: '80%' }, 4, 4, 0],
    [{ minAvailable: '80%' }, 5, 5, 1],
    [{ maxUnavailable: '10%' }, 2, 2, 1],
    [{ maxUnavailable: 0 }, 3, 3, 0],
    [{ maxUnavailable: 1 }, 3, 2, 0],
    [{ maxUnavailable: 5 }, 2, 2, 2],
    [{}, 3, 3, 0],
  ])('%j with %i replicas and %i pods: %i', (spec, replicas, pods, expected) => {
    expect(allowed(spec, web(replicas, pods))).toBe(expected);
  });

  it('needs a scale for maxUnavailable, which bare pods and Jobs lack', () => {
    const owner = job('web', {}, {}, { uid: 'job' });
    for (const cluster of [runningPod('web', 'n1'), [owner, runningPod('web', 'n1', {}, ownedBy(owner))]]) {
      expect(allowed({ maxUnavailable: 1 }, cluster)).toBe(0);
      expect(allowed({ minAvailable: 0 }, cluster)).toBe(1);
    }
  });

  it("takes a custom controller's scale from the status", () => {
    const owner = ownedBy(object('example.com/v1', 'Queue', 'queue'));
    const pods = ['a', 'b'].map((name) => runningPod(name, 'n1', {}, { labels: { app: 'web' }, ...owner }));
    expect(allowed({ maxUnavailable: 1 }, pods)).toBe(1);
    expect(allowed({ maxUnavailable: 1 }, pods, { expectedPods: 3 })).toBe(0);
    expect(allowed({ maxUnavailable: 1 }, pods, { conditions: [{ reason: 'SyncFailed' }] })).toBe(0);
  });
});

describe('an eviction', () => {
  function evicts(pod, others, ...budgets) {
    const view = viewOf([pod, others, budgets]);
    const fact = view.getCached('Pod', 'shop', pod.metadata.name);
    return isEvictable(fact, budgetsSelecting(view, 'shop', fact.labels), (one) => budgetStatus(view, one));
  }
  const pod = runningPod('web', 'n1');
  const sibling = runningPod('other', 'n2', {}, { labels: { app: 'web' } });

  it('is refused under two budgets, whatever they allow, unless the pod is Pending', () => {
    const two = [budget('a', { minAvailable: 0 }, 'web'), budget('b', { minAvailable: 0, selector: {} })];
    expect(evicts(pod, [], ...two)).toBe(false);
    expect(evicts({ ...pod, status: { phase: 'Pending' } }, [], ...two)).toBe(true);
  });

  it('ignores a budget without a selector', () => {
    expect(evicts(pod, [], budget('web', { minAvailable: 1, selector: undefined }))).toBe(true);
  });

  it('takes an unready pod only while the budget is met, or with AlwaysAllow', () => {
    expect(evicts(unready(pod), sibling, budget('web', { minAvailable: 1 }))).toBe(true);
    expect(evicts(unready(pod), sibling, budget('web', { minAvailable: 2 }))).toBe(false);
    expect(evicts(unready(pod), [], budget('web', { minAvailable: 0 }))).toBe(false);
    const always = budget('web', { minAvailable: 2, unhealthyPodEvictionPolicy: 'AlwaysAllow' });
    expect(evicts(unready(pod), sibling, always)).toBe(true);
  });
});
