import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { refKey } from '../../src/cluster/facts/meta.js';
import { ClusterView } from '../../src/cluster/view.js';
import { evaluate } from '../../src/engine/evaluate.js';
import { warmIndexes } from '../../src/engine/warm.js';
import { changeOf, factsOf, viewOf } from '../support/cluster.js';
import { deployment, node, object, ownedBy, pod, replicaSet } from '../support/objects.js';
import {
  apartFrom,
  asking,
  claim,
  csiNode,
  mounting,
  near,
  port,
  spread,
  taint,
  volume,
  ZONE,
} from '../support/scheduling.js';

const oneOf = (...values) => fc.constantFrom(...values);
const nodeName = oneOf('n1', 'n2', 'n3');
const app = oneOf('web', 'db');
const podSpecs = oneOf(
  ...[{}, port(), port(80, { hostIP: '10.0.0.1' }), asking({ cpu: '1500m' }), asking({ 'example.com/gpu': 1 })],
  ...[apartFrom('web'), apartFrom('db', ZONE), near('db'), spread('web', ZONE), mounting('data'), { priority: -1 }],
  ...[{ schedulerName: 'batch' }, { container: { envFrom: [{ secretRef: { name: 'login' } }] } }],
);
const owners = ['one', 'two'].map((name) => replicaSet(name, {}, {}, { uid: name }));
const pulled = [{ name: 'app', image: 'registry.test/app:1', imageID: 'sha256:1', state: {} }];

const pods = fc
  .record({
    name: oneOf('a', 'b', 'c', 'd', 'e'),
    namespace: oneOf('shop', 'bank'),
    spec: podSpecs,
    on: fc.option(nodeName, { nil: undefined }),
    label: app,
    owner: oneOf({}, ...owners.map(ownedBy)),
    status: oneOf({ phase: 'Pending' }, { phase: 'Running', containerStatuses: pulled }, { phase: 'Succeeded' }),
  })
  .map(({ name, namespace, spec, on, label, owner, status }) => ({
    ...pod(name, { ...spec, nodeName: on }, { namespace, uid: name, labels: { app: label }, ...owner }),
    status,
  }));
const nodes = fc
  .tuple(nodeName, oneOf('a', 'b'), oneOf('2', '4'), oneOf({}, taint('team'), { unschedulable: true }))
  .map(([name, zone, cpu, spec]) => node(name, { labels: { [ZONE]: zone }, allocatable: { cpu }, ...spec }));
const others = oneOf(
  ...[
    ...owners,
    claim('data'),
    claim('data', { volumeName: 'pv' }),
    csiNode('n1'),
    csiNode('n1', { topologyKeys: [ZONE] }),
  ],
  ...[volume('pv'), volume('pv', { claimRef: { namespace: 'shop', name: 'data' } }), object('v1', 'Secret', 'login')],
);
const changes = fc.tuple(app, podSpecs, fc.integer({ min: 1, max: 3 }));
const steps = fc.oneof(
  { weight: 6, arbitrary: fc.record({ put: fc.oneof(pods, pods, nodes, others) }) },
  { weight: 2, arbitrary: fc.record({ remove: fc.oneof(pods, nodes, others) }) },
  { weight: 1, arbitrary: fc.record({ review: changes }) },
);
const changeFrom = ([name, spec, replicas]) => changeOf(deployment(name, spec, { replicas }));

/** Index contents without their order, in which a fact counts by its content. */
function unordered(value) {
  const sorted = (items) => items.map((item) => JSON.stringify(unordered(item))).sort();
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Map) return [...value].map(([key, item]) => JSON.stringify([key, unordered(item)])).sort();
  if (value instanceof Set || Array.isArray(value)) return sorted([...value]);
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, unordered(value[key])]),
  );
}

function emptyView() {
  const view = new ClusterView();
  view.coverage.assumeComplete = true;
  return view;
}

it('keeps every index equal to one rebuilt from scratch, through any events and reviews', () => {
  const property = fc.property(fc.array(steps, { maxLength: 60, size: 'max' }), changes, (history, last) => {
    const kept = emptyView();
    warmIndexes(kept);
    const latest = new Map();
    for (const { put, remove, review } of history) {
      const [fact] = factsOf(put ?? remove);
      if (review) evaluate(changeFrom(review), kept);
      else if (put) kept.put(latest.set(refKey(fact), fact).get(refKey(fact)));
      else if (latest.delete(refKey(fact))) kept.remove(fact);
    }
    const rebuilt = emptyView();
    for (const fact of latest.values()) rebuilt.put(fact);

    expect(kept.indexes.all.size).toBeGreaterThan(10);
    for (const [definition, { state }] of kept.indexes.all)
      expect(unordered(state)).toEqual(unordered(rebuilt.index(definition)));
    const wordsOf = (view) => evaluate(changeFrom(last), view).findings;
    expect(wordsOf(kept)).toEqual(wordsOf(rebuilt));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it("shares a late pod's parts with its siblings, however many pods of other controllers came between", () => {
  const view = emptyView();
  const put = (name, family, status) => {
    const owner = replicaSet(family, {}, {}, { uid: family });
    view.put(factsOf({ ...pod(name, port(), { labels: { app: family }, ...ownedBy(owner) }), status })[0]);
    return view.getCached('Pod', 'shop', name);
  };
  const first = put('first', 'web', { phase: 'Running' });
  for (let index = 0; index < 5000; index++) put(`other-${index}`, `family-${index}`, {});
  put('late', 'web', { phase: 'Pending' });
  const late = put('late', 'web', { phase: 'Running' });
  for (const part of ['spec', 'labels', 'status', 'controller']) expect(late[part]).toBe(first[part]);
});

describe('a lookup', () => {
  const login = object('v1', 'Secret', 'login');
  const stateOf = (view, kind, name) => view.get(kind, 'shop', name).state;

  it('is absent only where the view covers the kind', () => {
    const view = viewOf(login, { complete: false });
    expect(stateOf(view, 'Secret', 'login')).toBe('present');
    expect(stateOf(view, 'Secret', 'other')).toBe('absent');
    expect(stateOf(view, 'ConfigMap', 'other')).toBe('unknown');
    view.coverage.cover('ConfigMap', 'bank');
    expect(stateOf(view, 'ConfigMap', 'other')).toBe('unknown');
  });

  it('is unknown while the kind is stale or hidden, whatever is assumed', () => {
    const view = viewOf(login);
    view.coverage.markStale('Secret', 'the watch is down');
    view.coverage.hide('ConfigMap', 'RBAC forbids it');
    expect(view.get('Secret', 'shop', 'login')).toEqual({
      state: 'unknown',
      gap: { cause: 'stale', reason: 'the watch is down' },
    });
    expect(view.get('ConfigMap', 'shop', 'other')).toEqual({
      state: 'unknown',
      gap: { cause: 'hidden', reason: 'RBAC forbids it' },
    });
  });

  it('forgets a trial, even one that throws', () => {
    const view = viewOf(login);
    const failing = () =>
      view.trial(() => {
        view.markDeleted(factsOf(login)[0]);
        view.addUnreadInput({ reason: 'a chart was not rendered' });
        throw new Error('oops');
      });
    expect(failing).toThrow('oops');
    expect([stateOf(view, 'Secret', 'login'), stateOf(view, 'Secret', 'other')]).toEqual(['present', 'absent']);
  });
});
