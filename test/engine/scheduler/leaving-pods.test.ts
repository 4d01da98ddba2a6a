import { describe, expect, it } from 'vitest';
import { deployment, node, object, statefulSet } from '../../support/objects.js';
import { apartFrom, nodes, outcome, port, running, taint, updated, ZONE } from '../../support/scheduling.js';

describe('the holder of a port', () => {
  const holder = deployment('old', port());
  const [stored, set, pod] = running(holder, 'n1');
  const given = (...cluster) => outcome(deployment('web', port()), [node('n1'), cluster]);

  it('stays while its owner claims the port', () => {
    expect(given(stored, set, pod)).toEqual(['certain host-port-conflict']);
  });

  it("is leaving once its owner's template has given the port up", () => {
    expect(given({ ...stored, spec: deployment('old').spec }, set, pod)).toEqual(['possible host-port-conflict']);
  });

  it('is leaving if it is outside the ordinals of its StatefulSet', () => {
    expect(given(running(statefulSet('old', port(), { ordinals: { start: 5 } }), 'n1'))).toEqual([
      'possible host-port-conflict',
    ]);
  });
});

it('a pod on a dead node does not keep its zone for good', () => {
  const given = (fields) => {
    const zone = [node('n1', { labels: { [ZONE]: 'a' }, ...fields }), node('n2', { labels: { [ZONE]: 'a' } })];
    return outcome(deployment('web', apartFrom('old', ZONE)), [zone, running(deployment('old'), 'n1')]);
  };
  expect(given({})).toEqual(['certain pod-affinity']);
  expect(given(taint('node.kubernetes.io/unreachable', 'NoExecute'))).toEqual(['possible pod-affinity']);
});

it('a pod on a dead node gives its quota back, and a new pod may get it first', () => {
  const quota = object('v1', 'ResourceQuota', 'a', { spec: { hard: { pods: 1 } }, status: { used: { pods: 1 } } });
  const given = (fields) =>
    outcome(deployment('web'), [node('n1', fields), node('n2'), quota, running(deployment('old'), 'n1')]);
  expect(given({})).toEqual(['certain quota-exceeded']);
  expect(given(taint('node.kubernetes.io/unreachable', 'NoExecute'))).toEqual(['possible quota-exceeded']);
});

it('a node that the cloud has not initialised may still get its zone', () => {
  const given = (fields) => outcome(deployment('web', { nodeSelector: { [ZONE]: 'a' } }), node('n1', fields));
  expect(given({})).toEqual(['certain no-matching-node']);
  expect(given(taint('node.cloudprovider.kubernetes.io/uninitialized'))).toEqual(['possible no-matching-node']);
});

describe('controllers', () => {
  const web = deployment('web', port());

  it('a restored Deployment adopts its ReplicaSet, and does not clash with its pods', () => {
    const [, set, pod] = running(web, 'n1');
    const orphan = { ...set, metadata: { ...set.metadata, ownerReferences: undefined, labels: { app: 'web' } } };
    expect(outcome(web, [node('n1'), orphan, pod])).toEqual([]);
    expect(outcome(updated(web), [node('n1'), orphan, pod])).toEqual(['certain rollout-deadlock']);
  });

  it('a paused Deployment rolls nothing out, but it scales', () => {
    const paused = deployment('web', port(), { paused: true, replicas: 1 });
    const cluster = [node('n1'), running(paused, 'n1')];
    expect(outcome(updated(paused), cluster)).toEqual([]);
    expect(outcome({ ...paused, spec: { ...paused.spec, replicas: 2 } }, cluster)).toEqual([
      'certain host-port-conflict',
    ]);
  });

  it("an autoscaler's maximum limits the replicas", () => {
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const given = (maxReplicas) =>
      outcome(deployment('web', port(), { replicas: 5 }), [
        nodes(2),
        object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
          spec: { scaleTargetRef, minReplicas: maxReplicas, maxReplicas },
        }),
      ]);
    expect(given(2)).not.toContain('certain host-port-conflict');
    expect(given(5)).toEqual(['certain host-port-conflict']);
  });
});

it.each([
  [{ 'karpenter.sh/capacity-type': 'spot' }, []],
  [{ 'karpenter.sh/capacity-type': 'ON_DEMAND' }, ['certain no-matching-node']],
  [{ team: 'data' }, ['certain no-matching-node']],
])('a NodePool without requirements, for the selector %j', (nodeSelector, expected) => {
  const pool = object(
    'karpenter.sh/v1',
    'NodePool',
    'default',
    { spec: { template: { spec: {} } } },
    { namespace: undefined },
  );
  expect(outcome(deployment('web', { nodeSelector }), [node('n1'), pool])).toEqual(expected);
});
