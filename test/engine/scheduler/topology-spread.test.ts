import { describe, expect, it } from 'vitest';
import { daemonSet, node, pod, runningPod } from '../../support/objects.js';
import { HOST, onlyFinding, outcome, spread, taint, ZONE, zoned } from '../../support/scheduling.js';

const webPod = (name, nodeName) => runningPod(name, nodeName, {}, { labels: { app: 'web' } });

describe('topology spread', () => {
  it('counts a cordoned node as a domain until it has its taint, even with nodeTaintsPolicy: Honor', () => {
    const web = pod('web', spread('web', HOST, { nodeTaintsPolicy: 'Honor' }));
    const cluster = (fields) => [node('n1'), webPod('old', 'n1'), node('n2', { unschedulable: true, ...fields })];
    expect(outcome(web, cluster({}))).toEqual(['possible untolerated-taint']);
    expect(outcome(web, cluster(taint('node.kubernetes.io/unschedulable')))).toEqual([]);
  });

  it("applies maxSkew to a DaemonSet's pods with nodeAffinityPolicy: Ignore", () => {
    const agent = (nodeAffinityPolicy) => daemonSet('agent', spread('agent', ZONE, { nodeAffinityPolicy }));
    const cluster = zoned('a', 'a', 'a', 'b');
    expect(onlyFinding(agent('Ignore'), cluster)).toMatchObject({
      check: 'topology-spread',
      pods: { stuck: 1, wanted: 4 },
    });
    expect(outcome(agent('Honor'), cluster)).toEqual([]);
  });

  it("gives a DaemonSet's pod one domain, which is fewer than minDomains", () => {
    const agent = daemonSet('agent', spread('web', ZONE, { minDomains: 2 }));
    const cluster = [zoned('a', 'a', 'b'), webPod('one', 'n1')];
    expect(outcome(agent, [cluster, webPod('two', 'n2')])).toEqual([]);
    expect(onlyFinding(agent, [cluster, webPod('two', 'n1')])).toMatchObject({ pods: { stuck: 1, wanted: 3 } });
  });
});
