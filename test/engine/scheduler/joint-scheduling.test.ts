import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../src/engine/evaluate.js';
import { changeOf, evaluated, viewOf } from '../../support/cluster.js';
import { daemonSet, deployment, node, object, pod, statefulSet } from '../../support/objects.js';
import {
  apartFrom,
  asking,
  claim,
  csiNode,
  disk,
  HOST,
  mounting,
  near,
  nodes,
  onlyFinding,
  outcome,
  port,
  running,
  updated,
  volume,
} from '../../support/scheduling.js';

function eitherOrder(apply, cluster) {
  const sorted = ({ findings }) => findings.toSorted((a, b) => a.object.name.localeCompare(b.object.name));
  expect(sorted(evaluated(apply.toReversed(), cluster.toReversed()))).toEqual(sorted(evaluated(apply, cluster)));
  return outcome(apply, cluster);
}

describe('workloads in one change', () => {
  const withPort = (name, replicas, spec) => deployment(name, { ...port(), ...spec }, { replicas });

  it('run out of nodes for a port together', () => {
    expect(eitherOrder([withPort('a', 2), withPort('b', 2)], nodes(3))).toEqual(['certain host-port-conflict']);
    expect(eitherOrder([withPort('a', 2), withPort('b', 2)], nodes(4))).toEqual([]);
    expect(eitherOrder([withPort('a', 1), withPort('b', 1), withPort('c', 1)], nodes(2))).toEqual([
      'certain host-port-conflict',
    ]);
  });

  it("may take each other's only node", () => {
    const pinned = withPort('b', 1, { nodeSelector: { [HOST]: 'n1' } });
    expect(eitherOrder([withPort('a', 1), pinned], nodes(2))).toEqual(['possible host-port-conflict']);
  });

  it('compete for capacity', () => {
    const big = (name) => deployment(name, asking({ cpu: '3' }));
    expect(eitherOrder([big('a'), big('b')], nodes(1))).toEqual(['possible insufficient-resources']);
    expect(eitherOrder([big('a'), big('b')], nodes(2))).toEqual([]);
  });

  it('block each other through anti-affinity', () =>
    expect(eitherOrder([deployment('a', apartFrom('b')), deployment('b')], nodes(1))).toEqual([
      'certain pod-affinity',
    ]));

  it('satisfy a chain of pod affinities', () =>
    expect(eitherOrder([deployment('a', near('b')), deployment('b', near('c')), deployment('c')], nodes(3))).toEqual(
      [],
    ));

  it("may have affinity to one of a StatefulSet's pods, by a label that no template shows", () => {
    const labelSelector = { matchLabels: { 'statefulset.kubernetes.io/pod-name': 'db-0' } };
    expect(eitherOrder([statefulSet('db'), deployment('web', near('db', HOST, { labelSelector }))], nodes(2))).toEqual(
      [],
    );
  });

  it('cannot each wait for the other', () =>
    expect(eitherOrder([deployment('a', near('b')), deployment('b', near('a'))], nodes(1))).toHaveLength(2));

  it('may hand a port over', () => {
    const cluster = [node('n1'), running(daemonSet('old', port()), 'n1')];
    expect(eitherOrder([daemonSet('new', port()), daemonSet('old', port(8080))], cluster)).toEqual([]);
  });

  it('get the finding on the new workload, not on the one that is only updated', () => {
    const old = daemonSet('old', port());
    expect(onlyFinding([daemonSet('new', port()), updated(old)], [node('n1'), running(old, 'n1')]).object.name).toBe(
      'new',
    );
  });

  it('are evaluated once when their own pods are in the change too', () => {
    const everything = running(deployment('web', { nodeSelector: { pool: 'gone' } }));
    expect(evaluated(everything, node('n1')).workloads).toHaveLength(1);
  });

  const labelled = (name, spec, replicas) => {
    const workload = deployment(name, spec, { replicas, selector: { matchLabels: { name } } });
    workload.spec.template.metadata.labels = { app: 'db', name };
    return workload;
  };

  it('cannot all run when anti-affinity needs more nodes than exist', () => {
    const change = ['primary', 'replica'].map((name) => labelled(name, apartFrom('db'), 2));
    expect(outcome(change, nodes(3))).toEqual(['certain pod-affinity']);
    expect(outcome(change, nodes(4))).toEqual([]);
  });

  it('may fail when only some placements satisfy their anti-affinity', () => {
    const change = [deployment('api', {}, { replicas: 2 }), deployment('web', apartFrom('api'))];
    expect(outcome(change, nodes(2))).toEqual(['possible pod-affinity']);
  });

  it('cannot share a ReadWriteOncePod claim, nor a disk from two nodes', () => {
    const cluster = (fields) => [nodes(2), csiNode('n1'), disk('data', fields)];
    const user = (name, nodeSelector) => deployment(name, { ...mounting('data'), nodeSelector });
    const anywhere = [user('api'), user('web')];
    expect(outcome(anywhere, cluster({ accessModes: ['ReadWriteOncePod'] }))).toEqual(['certain volume-in-use']);
    expect(outcome(anywhere, cluster())).toEqual(['possible volume-in-use']);
    expect(outcome([user('api', { [HOST]: 'n1' }), user('web', { [HOST]: 'n2' })], cluster())).toEqual([
      'certain volume-in-use',
    ]);
  });

  it('are spread as the scheduler spreads them, and compete only when capacity is short', () => {
    const change = (replicas) => [
      daemonSet('agent', asking({ cpu: '500m' })),
      deployment('web', asking({ cpu: '1' }), { replicas }),
    ];
    expect(outcome(change(5), nodes(3))).toEqual([]);
    expect(outcome(change(10), nodes(3))).toEqual(['possible insufficient-resources']);
  });

  it('cannot both have the one static volume', () => {
    const change = ['api', 'web'].map((name) => [
      claim(name, { storageClassName: 'manual' }),
      pod(name, mounting(name)),
    ]);
    expect(outcome(change, [nodes(1), volume('one', { storageClassName: 'manual' })])).toEqual([
      'certain unbound-claim',
    ]);
  });

  it('may wait for a pod that an operator makes', () => {
    const database = object('postgresql.cnpg.io/v1', 'Cluster', 'orders', { spec: { instances: 1 } });
    expect(outcome([pod('web', near('orders')), database], nodes(1))).toEqual(['possible pod-affinity']);
  });
});

describe('evaluate', () => {
  it('leaves the view as it was', () => {
    const web = deployment('web', port(), { replicas: 2 });
    const view = viewOf([nodes(3), running(web, 'n1', 'n2')]);
    const contents = () => new Set(view.kinds().flatMap((kind) => view.list(kind)));
    const before = contents();
    const change = changeOf([updated(web), daemonSet('edge', port())]);
    const first = evaluate(change, view).findings;
    expect(first).not.toEqual([]);
    expect(contents()).toEqual(before);
    expect(evaluate(change, view).findings).toEqual(first);
  });

  it('isolates a check that throws', () => {
    const run = () => {
      throw new Error('oops');
    };
    const apply = changeOf(pod('web', asking({ cpu: '5' })));
    const { findings, notChecked } = evaluate(apply, viewOf(node('n1')), { rules: [{ id: 'faulty', run }] });
    expect(findings.map(({ check }) => check)).toEqual(['insufficient-resources']);
    expect(notChecked).toContainEqual(
      expect.objectContaining({ check: 'faulty', cause: 'error', reason: 'internal error: oops' }),
    );
  });

  it.each(['Node', 'Pod'])('finds no placement fault while %s is stale', (kind) => {
    const view = viewOf(node('n1'));
    view.coverage.markStale(kind, 'the watch is down');
    const { findings, notChecked } = evaluate(changeOf(pod('web', asking({ cpu: '5' }))), view);
    expect(findings).toEqual([]);
    expect(notChecked).toContainEqual(expect.objectContaining({ check: 'placement', reason: 'the watch is down' }));
  });
});

it('a ConfigMap that is applied without keys keeps those that it has', () => {
  const settings = (data?, metadata?) => object('v1', 'ConfigMap', 'settings', { data }, metadata);
  const reading = (key) =>
    deployment('web', {
      container: { env: [{ name: 'URL', valueFrom: { configMapKeyRef: { name: 'settings', key } } }] },
    });
  const cluster = [node('n1'), settings({ url: 'x' }, { uid: 'uid-settings' })];
  expect(outcome([settings(), reading('url')], cluster)).toEqual([]);
  expect(outcome([settings(), reading('other')], cluster)).toEqual(['certain missing-key']);
});
