import { describe, expect, it } from 'vitest';
import { deployment, node, object, pod, runningPod } from '../../support/objects.js';
import {
  apartFrom,
  asking,
  HOST,
  near,
  nodes,
  onlyFinding,
  outcome,
  running,
  spread,
  spreadRule,
  taint,
  updated,
  ZONE,
  zoned,
} from '../../support/scheduling.js';

describe('pod affinity', () => {
  const CERTAIN = ['certain pod-affinity'];

  it('needs a matching pod in the domain, which the same apply may add', () => {
    expect(onlyFinding(pod('web', near('db')), node('n1'))).toMatchObject({ certainty: 'certain', curable: true });
    expect(outcome(pod('web', near('db')), [node('n1'), runningPod('db', 'n1')])).toEqual([]);
  });

  it('lets the first pod of a group go anywhere, but only the first', () => {
    expect(outcome(pod('web', near('web')), node('n1'))).toEqual([]);
    const cluster = [node('n1'), node('n2', taint('team')), runningPod('first', 'n2', {}, { labels: { app: 'web' } })];
    expect(outcome(pod('web', near('web')), cluster)).toEqual(CERTAIN);
  });

  it('needs one pod that matches all the terms', () => {
    const termsOf = (app) => near(app).affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution;
    const both = {
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: ['db', 'cache'].flatMap(termsOf) } },
    };
    expect(outcome(pod('web', both), [node('n1'), runningPod('db', 'n1'), runningPod('cache', 'n1')])).toEqual(CERTAIN);
  });

  it('looks in other namespaces only when told to', () => {
    const namespace = object('v1', 'Namespace', 'data', {}, { labels: { tier: 'data' } });
    const cluster = [node('n1'), namespace, runningPod('db', 'n1', {}, { namespace: 'data' })];
    const reaching = (fields) => outcome(pod('web', near('db', HOST, fields)), cluster);
    expect(reaching({})).toEqual(CERTAIN);
    expect(reaching({ namespaces: ['data'] })).toEqual([]);
    expect(reaching({ namespaceSelector: { matchLabels: { tier: 'data' } } })).toEqual([]);
    expect(reaching({ namespaceSelector: { matchLabels: { tier: 'web' } } })).toEqual(CERTAIN);
  });

  it('is possible when the first pod may be scheduled where the rest do not fit', () => {
    const web = deployment('web', { ...near('web'), ...asking({ cpu: '2' }) }, { replicas: 2 });
    expect(outcome(web, nodes(2))).toEqual([]);
    expect(outcome(web, [node('n1'), node('n2', { allocatable: { cpu: '2' } })])).toEqual(['possible pod-affinity']);
  });

  it('keeps replicas apart by node and by zone', () => {
    const web = (key, replicas) => deployment('web', apartFrom('web', key), { replicas });
    expect(outcome(web(HOST, 3), zoned('a', 'a', 'b'))).toEqual([]);
    expect(onlyFinding(web(ZONE, 3), zoned('a', 'a', 'b')).pods).toEqual({ stuck: 1, wanted: 3 });
  });

  it('does not apply anti-affinity to nodes without the topologyKey', () =>
    expect(outcome(deployment('web', apartFrom('web', ZONE), { replicas: 3 }), node('n1'))).toEqual([]));

  it("respects a running pod's anti-affinity", () =>
    expect(outcome(pod('web'), [node('n1'), runningPod('db', 'n1', apartFrom('web'))])).toEqual(CERTAIN));

  it('lets revisions share a node through matchLabelKeys', () => {
    const web = deployment('web', apartFrom('web', HOST, { matchLabelKeys: ['pod-template-hash'] }));
    const cluster = running(web, 'n1');
    const folded = { key: 'pod-template-hash', operator: 'In', values: ['abc'] };
    cluster[2] = structuredClone(cluster[2]);
    cluster[2].spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchExpressions =
      [folded];
    expect(outcome(updated(web), [node('n1'), cluster])).toEqual([]);
  });
});

describe('topology spread', () => {
  const web = (replicas, ...rule) => deployment('web', spread('web', ...rule), { replicas });
  const oneTainted = [nodes(2), node('n3', taint('team'))];

  it('counts a tainted node as an empty domain, unless told not to', () => {
    expect(onlyFinding(web(4, HOST), oneTainted)).toMatchObject({ check: 'topology-spread', pods: { stuck: 2 } });
    expect(outcome(web(4, HOST, { nodeTaintsPolicy: 'Honor' }), oneTainted)).toEqual([]);
    expect(outcome(web(4, HOST, { maxSkew: 2 }), oneTainted)).toEqual([]);
  });

  it('leaves out nodes that the pod does not select, unless told not to', () => {
    const selecting = (fields) =>
      deployment('web', { ...spread('web', ZONE, fields), nodeSelector: { [ZONE]: 'a' } }, { replicas: 2 });
    expect(outcome(selecting({}), zoned('a', 'b'))).toEqual([]);
    expect(outcome(selecting({ nodeAffinityPolicy: 'Ignore' }), zoned('a', 'b'))).toEqual(['certain topology-spread']);
  });

  it('holds each domain at maxSkew while there are fewer than minDomains', () => {
    expect(outcome(web(2, ZONE, { minDomains: 3 }), zoned('a', 'b'))).toEqual([]);
    expect(onlyFinding(web(3, ZONE, { minDomains: 3 }), zoned('a', 'b')).message).toContain('minDomains is 3');
  });

  it('needs the label, unless it is only a preference', () => {
    expect(outcome(web(1, ZONE), node('n1'))).toEqual(['certain topology-spread']);
    expect(outcome(web(1, ZONE, { whenUnsatisfiable: 'ScheduleAnyway' }), node('n1'))).toEqual([]);
  });

  it('finds two constraints that together leave no node', () => {
    const rules = { topologySpreadConstraints: [spreadRule('web', ZONE), spreadRule('web', HOST)] };
    expect(outcome(deployment('web', rules, { replicas: 8 }), zoned('a', 'a', 'b', 'b'))).toEqual([]);
    expect(outcome(deployment('web', rules, { replicas: 8 }), zoned('a', 'a', 'a', 'b'))).toEqual([
      'possible topology-spread',
    ]);
  });
});
