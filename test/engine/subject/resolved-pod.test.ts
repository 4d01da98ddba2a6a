import { describe, expect, it } from 'vitest';
import { daemonSet, deployment, node, object, pod } from '../../support/objects.js';
import { asking, onlyFinding, outcome, taint } from '../../support/scheduling.js';

describe('what admission adds', () => {
  it("is not seen by the DaemonSet controller, so a RuntimeClass's selector leaves pods Pending", () => {
    const scheduling = { nodeSelector: { sandbox: 'yes' } };
    const cluster = [
      node('n1'),
      node('n2', { labels: scheduling.nodeSelector }),
      object('node.k8s.io/v1', 'RuntimeClass', 'kata', { scheduling }),
    ];
    const agent = (fields) => daemonSet('agent', { runtimeClassName: 'kata', ...fields });
    expect(onlyFinding(agent(), cluster)).toMatchObject({ check: 'no-matching-node', pods: { stuck: 1, wanted: 2 } });
    expect(outcome(agent(scheduling), cluster)).toEqual([]);
  });

  it('lets pods that select Arm onto the tainted Arm nodes of GKE', () => {
    const arm = { 'kubernetes.io/arch': 'arm64' };
    const taints = [{ key: 'kubernetes.io/arch', value: 'arm64', effect: 'NoSchedule' }];
    const onGke = node('n1', { labels: { ...arm, 'cloud.google.com/gke-nodepool': 'arm' }, taints });
    const web = deployment('web', { nodeSelector: arm });
    expect(outcome(web, onGke)).toEqual([]);
    expect(outcome(deployment('web'), onGke)).toEqual(['certain untolerated-taint']);
    expect(outcome(web, node('n1', { labels: arm, taints }))).toEqual(['certain untolerated-taint']);
  });

  it("may include a namespace's default tolerations", () => {
    const annotations = { 'scheduler.alpha.kubernetes.io/defaultTolerations': '[{"key":"team","operator":"Exists"}]' };
    const cluster = [node('n1', taint('team')), object('v1', 'Namespace', 'shop', {}, { annotations })];
    expect(outcome(deployment('web'), cluster)).toEqual(['possible untolerated-taint']);
  });
});

it('charges a pod with empty pod-level resources as BestEffort, whatever its containers ask', () => {
  const quota = object('v1', 'ResourceQuota', 'idle', { spec: { hard: { pods: 0 }, scopes: ['BestEffort'] } });
  const web = (resources) => pod('web', { ...asking({ cpu: '1' }), resources });
  expect(outcome(web({}), [node('n1'), quota])).toEqual(['certain quota-exceeded']);
  expect(outcome(web(undefined), [node('n1'), quota])).toEqual([]);
});
