import { describe, expect, it } from 'vitest';
import { evaluated } from '../../support/cluster.js';
import { daemonSet, deployment, node, object, ownedBy, runningPod, statefulSet } from '../../support/objects.js';
import {
  apartFrom,
  asking,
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
  spread,
  taint,
  updated,
} from '../../support/scheduling.js';

const DEADLOCK = ['certain rollout-deadlock'];
const rolling = (maxSurge, maxUnavailable) => ({ type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } });

/** A Deployment with a pod on each of its first `replicas` nodes. */
function deployed(spec, replicas, nodeCount = replicas) {
  const web = deployment('web', spec, { replicas });
  const all = nodes(nodeCount);
  return { web, cluster: [all, running(web, ...all.slice(0, replicas).map(({ metadata }) => metadata.name))] };
}

describe('a Deployment', () => {
  it.each([
    ['a port', port()],
    ['an anti-affinity domain', apartFrom('web')],
    ['the last capacity', asking({ cpu: '3' })],
  ])('hangs when the surge pod needs %s', (_, spec) => {
    const { web, cluster } = deployed(spec, 3);
    expect(onlyFinding(updated(web), cluster)).toMatchObject({
      check: 'rollout-deadlock',
      certainty: 'certain',
      pods: { stuck: 3, wanted: 3 },
    });
    expect(outcome(updated(web), [cluster, node('spare')])).toEqual([]);
  });

  it.each([
    [3, undefined, DEADLOCK],
    [4, undefined, []],
    [3, rolling('25%', '34%'), []],
    [3, rolling('25%', '33%'), DEADLOCK],
    [3, rolling(0, '10%'), []],
    [8, rolling(1, 0), DEADLOCK],
    [3, { type: 'Recreate' }, []],
  ])('rounds as the controller does: %i replicas, %j', (replicas, strategy, expected) => {
    const { web, cluster } = deployed(port(), replicas);
    expect(outcome(updated(web, { strategy }), cluster)).toEqual(expected);
  });

  it('starts no rollout for the same template, or a scale-down', () => {
    const { web, cluster } = deployed(port(), 3);
    expect(outcome(web, cluster)).toEqual([]);
    expect(outcome({ ...web, spec: { ...web.spec, replicas: 2 } }, cluster)).toEqual([]);
  });

  describe('whose live template has more than its manifest', () => {
    const additions = {
      'an annotation': ({ metadata }) => Object.assign(metadata, { annotations: { 'reloader/last-reload': 'x' } }),
      'a label': ({ metadata }) => Object.assign(metadata.labels, { team: 'shop' }),
      'a variable': ({ spec }) => Object.assign(spec.containers[0], { env: [{ name: 'RELOADED', value: 'x' }] }),
      'a hook': ({ spec }) => Object.assign(spec.containers[0], { lifecycle: { preStop: { sleep: { seconds: 5 } } } }),
      'a toleration': ({ spec }) => Object.assign(spec, { tolerations: [{ key: 'spot', operator: 'Exists' }] }),
    };
    const web = deployment('web', port(), { replicas: 1 });
    const changed = (change) => {
      const copy = structuredClone(web);
      change(copy.spec.template);
      return copy;
    };
    const clusterWith = (change) => [node('n1'), running(changed(change), 'n1')];

    it.each(Object.entries(additions))('may not be updated at all, if that is %s', (_, add) => {
      expect(onlyFinding(web, clusterWith(add))).toMatchObject({
        certainty: 'possible',
        doubts: [{ code: 'no-new-pod', text: expect.stringContaining('the apply may start no rollout') }],
      });
      expect(outcome(updated(web), clusterWith(add))).toEqual(DEADLOCK);
      expect(outcome(changed(add), [node('n1'), running(web, 'n1')])).toEqual(DEADLOCK);
    });

    it('is updated if the API server has already merged the two', () => {
      const merged = { ...web, metadata: { ...web.metadata, uid: 'uid-web' } };
      expect(outcome(merged, clusterWith(additions['a label']))).toEqual(DEADLOCK);
    });

    it("is updated by a changed value, if the rest is the API server's defaults and a restart", () => {
      const withValue = (value) => (template) => {
        Object.assign(template.spec.containers[0], { env: [{ name: 'LEVEL', value }] });
      };
      const cluster = clusterWith((template) => {
        withValue('verbose')(template);
        template.metadata.annotations = { 'kubectl.kubernetes.io/restartedAt': '2026-01-01T00:00:00Z' };
        Object.assign(template.spec, { restartPolicy: 'Always', dnsPolicy: 'ClusterFirst', securityContext: {} });
        template.spec.containers[0].ports[0].protocol = 'TCP';
      });
      expect(outcome(changed(withValue('1')), cluster)).toEqual(DEADLOCK);
    });
  });

  it('predicts the next restart when asked to', () => {
    const { web, cluster } = deployed(port(), 2);
    expect(outcome(web, cluster, { restart: true })).toEqual(DEADLOCK);
  });

  it('may return to the template whose pods still run', () => {
    const { web, cluster } = deployed(port(), 1);
    const [stored, ...rest] = cluster[1];
    const stuck = [cluster[0], { ...updated(web), metadata: stored.metadata }, rest];
    const evaluation = evaluated(web, stuck);
    expect(evaluation.findings).toEqual([]);
    expect(evaluation.workloads[0].isRollback).toBe(true);
  });

  it('finds its pods in a view without ReplicaSets', () => {
    const { web, cluster } = deployed(port(), 1);
    const [stored, , onlyPod] = cluster[1];
    expect(
      outcome(updated(web), [cluster[0], stored, onlyPod], { complete: false, declared: { autoscaling: 'off' } }),
    ).toEqual(DEADLOCK);
    expect(outcome(web, [cluster[0], onlyPod], { complete: false })).toEqual([]);
  });

  it('first scales the old pods up into the spare nodes', () => {
    const { web, cluster } = deployed(port(), 1, 3);
    expect(outcome(updated(web, { replicas: 2 }), cluster)).toEqual([]);
    expect(outcome(updated(web, { replicas: 3 }), cluster)).toEqual(['possible rollout-deadlock']);
  });

  it('is only possible when other workloads use the free capacity', () => {
    const { web, cluster } = deployed(asking({ cpu: '2' }), 1);
    expect(outcome(updated(web), [cluster, runningPod('other', 'n1', asking({ cpu: '1' }))])).toEqual([
      'possible rollout-deadlock',
    ]);
  });

  it('depends on where the new pod lands with an attached disk', () => {
    const storage = [disk('data'), csiNode('n1')];
    const one = deployed(mounting('data'), 1);
    const two = deployed(mounting('data'), 1, 2);
    expect(outcome(updated(one.web), [one.cluster, storage])).toEqual([]);
    expect(outcome(updated(two.web), [two.cluster, storage])).toEqual(['possible rollout-deadlock']);
  });

  it('names only a strategy that works', () => {
    const { web, cluster } = deployed(port(), 2);
    expect(onlyFinding(updated(web), cluster).fix).toContain('maxSurge: 0, maxUnavailable: 1');

    const small = deployment('web', asking({ cpu: '1500m' }), { replicas: 2 });
    const packed = [node('n1'), running(small, 'n1', 'n1')];
    const withAntiAffinity = deployment(
      'web',
      {
        ...asking({ cpu: '1' }),
        ...apartFrom('web', 'kubernetes.io/os', { mismatchLabelKeys: ['pod-template-hash'] }),
      },
      { replicas: 2 },
    );
    expect(onlyFinding(withAntiAffinity, packed).fix).toBe('use strategy: {type: Recreate}');
  });
});

describe('a DaemonSet', () => {
  const agent = daemonSet('agent', port());
  const cluster = [nodes(2), running(agent, 'n1', 'n2')];
  it('does not clash with the pods that it replaces', () => expect(outcome(updated(agent), cluster)).toEqual([]));
  it('hangs with surge, which rounds up', () =>
    expect(outcome(updated(agent, { updateStrategy: rolling('1%', 0) }), cluster)).toEqual(DEADLOCK));
  it('tells its revisions apart', () => {
    const [stored, ...pods] = running(agent, 'n1', 'n2');
    const surging = { updateStrategy: rolling(1, 0) };
    const revision = object(
      'apps/v1',
      'ControllerRevision',
      'agent-abc',
      { data: { spec: { template: agent.spec.template } } },
      ownedBy(stored),
    );
    for (const { metadata } of pods) metadata.labels = { ...metadata.labels, 'controller-revision-hash': 'abc' };
    const midway = [nodes(2), { ...updated(agent, surging), metadata: stored.metadata }, revision, pods];
    expect(outcome({ ...agent, spec: { ...agent.spec, ...surging } }, midway)).toEqual([]);
  });
});

describe('a StatefulSet', () => {
  const db = statefulSet('db', port(), { replicas: 2 });
  it('deletes before it creates', () => expect(outcome(updated(db), [nodes(2), running(db, 'n1', 'n2')])).toEqual([]));
  it('says that a stuck pod must be deleted, and never denies the fix', () => {
    const [stored, first] = running(db, 'n1');
    const containerStatuses = [{ name: 'app', state: { waiting: { reason: 'ImagePullBackOff' } } }];
    const finding = onlyFinding(updated(db), [
      nodes(2),
      stored,
      { ...first, status: { phase: 'Pending', containerStatuses } },
    ]);
    expect(finding).toMatchObject({ certainty: 'possible', fix: 'delete pod db-0 once the template is right' });
  });
});

describe('a StatefulSet with a partition', () => {
  const cluster = [nodes(3), running(statefulSet('db', {}, { replicas: 2 }), 'n1', 'n2')];
  const partitioned = (replicas, partition) =>
    statefulSet(
      'db',
      { nodeSelector: { pool: 'new' } },
      { replicas, updateStrategy: { rollingUpdate: { partition } } },
    );

  it.each([
    [3, 3, 'possible'],
    [3, 2, 'certain'],
    [2, 1, 'certain'],
  ])('of %i replicas fills ordinals below %i from the old template', (replicas, partition, certainty) => {
    expect(outcome(partitioned(replicas, partition), cluster)).toEqual([`${certainty} no-matching-node`]);
  });

  it('makes no pod at all from a template that is held back everywhere', () => {
    const lacking = (partition) =>
      statefulSet(
        'db',
        { container: { envFrom: [{ secretRef: { name: 'absent' } }] } },
        { replicas: 3, updateStrategy: { rollingUpdate: { partition } } },
      );
    expect(outcome(lacking(3), cluster)).toEqual(['possible missing-secret']);
    expect(outcome(lacking(2), cluster)).toEqual(['certain missing-secret']);
  });

  it.each([
    ['an earlier revision', statefulSet('db'), 'possible'],
    ['the same revision', partitioned(1, 5), 'certain'],
  ])('scales up beside a pod of %s, once the template is stored', (_, madeFrom, certainty) => {
    const [stored] = running(partitioned(1, 5));
    const revision = object(
      'apps/v1',
      'ControllerRevision',
      'db-1',
      { data: { spec: madeFrom.spec } },
      ownedBy(stored),
    );
    const labels = { app: 'db', 'controller-revision-hash': 'db-1' };
    const pod = runningPod('db-0', 'removed-node', madeFrom.spec.template.spec, { labels, ...ownedBy(stored) });
    expect(outcome(partitioned(2, 5), [node('n1'), stored, revision, pod])).toEqual([`${certainty} no-matching-node`]);
  });

  it('has no old template when it is new', () => {
    expect(outcome(partitioned(3, 3), nodes(3))).toEqual(['certain no-matching-node']);
  });
});

describe('updates', () => {
  const withControlPlane = [nodes(2), node('control', taint('node-role.kubernetes.io/control-plane'))];

  it('hang for certain when the surge pod breaks the spread', () => {
    const web = deployment('web', spread('web', HOST), { replicas: 2 });
    expect(outcome(updated(web), [withControlPlane, running(web, 'n1', 'n2')])).toEqual(['certain rollout-deadlock']);
  });

  it.each([
    ['affinity to an absent pod', near('db'), 'certain pod-affinity'],
    ['a spread that a tainted node limits', spread('web', HOST), 'certain topology-spread'],
  ])('that add %s fail although the old pods are running', (_, spec, expected) => {
    const web = (fields) => deployment('web', fields, { replicas: 3 });
    expect(outcome(web(spec), [withControlPlane, running(web({}), 'n1', 'n1', 'n2')])).toEqual([expected]);
  });

  it('create no pod by themselves with OnDelete', () => {
    const db = (spec, replicas = 1) => statefulSet('db', spec, { replicas, updateStrategy: { type: 'OnDelete' } });
    const cluster = [nodes(1), running(db({}), 'n1')];
    expect(outcome(db(asking({ cpu: '64' })), cluster)).toEqual(['possible insufficient-resources']);
    expect(outcome(db(asking({ cpu: '64' }), 2), cluster)).toEqual(['certain insufficient-resources']);
  });

  it('may be rollbacks when the view has pods of two revisions and no ReplicaSet', () => {
    const good = deployment('web', port());
    const [, , serving] = running(good, 'n1');
    const [stored, , made] = running(updated(good), undefined);
    const labels = { app: 'web', 'pod-template-hash': 'new' };
    const ownerReferences = [{ ...made.metadata.ownerReferences[0], name: 'web-new' }];
    const stuck = { ...made, metadata: { ...made.metadata, name: 'web-new-0', labels, ownerReferences }, status: {} };
    const outcomeOf = (next) =>
      outcome(next, [nodes(1), stored, serving, stuck], { complete: false, declared: { autoscaling: 'off' } });
    expect(outcomeOf(good)).toEqual([]);
    const third = deployment('web', { container: { ...port().container, image: 'registry.test/app:3' } });
    expect(outcomeOf(third)).toEqual(['certain rollout-deadlock']);
  });

  it('are not checked when the view has the pods and not their workload', () => {
    const web = deployment('web', port());
    const cluster = [nodes(1), running(web, 'n1').filter(({ kind }) => kind === 'Pod')];
    const reasons = evaluated(updated(web), cluster, { complete: false }).notChecked.map(({ reason }) => reason);
    expect(reasons).toContainEqual(expect.stringContaining('its rollout cannot be simulated'));
  });

  it('name the other holders of a quota that is too full for a surge pod', () => {
    const web = deployment('web');
    const quota = object('v1', 'ResourceQuota', 'budget', { spec: { hard: { pods: '3' } } });
    const cluster = [nodes(1), quota, running(web, 'n1'), running(deployment('api', {}, { replicas: 2 }), 'n1', 'n1')];
    expect(onlyFinding(updated(web), cluster).message).toContain(
      'the old pods hold 1 of that and other workloads hold 2',
    );
  });
});

describe('rollouts', () => {
  it("hang when a StatefulSet's new pod is blocked by the anti-affinity of old pods that are replaced later", () => {
    const before = statefulSet('db', apartFrom('db'), { replicas: 2 });
    const moved = statefulSet('db', { nodeSelector: { [HOST]: 'n1' } }, { replicas: 2 });
    expect(outcome(moved, [nodes(2), running(before, 'n1', 'n2')])).toEqual(['certain rollout-deadlock']);
    expect(outcome(updated(before), [nodes(2), running(before, 'n1', 'n2')])).toEqual([]);
  });

  it("hang when two Deployments' old pods leave no capacity for either surge pod", () => {
    const both = ['web', 'api'].map((name) => deployment(name, asking({ cpu: '2' })));
    const cluster = [node('n1'), both.map((one) => running(one, 'n1'))];
    const change = both.map((one) => updated(one));
    expect(outcome(change, cluster)).toEqual(['possible rollout-deadlock', 'possible rollout-deadlock']);
    expect(outcome(change, [cluster, node('n2', { allocatable: { cpu: '2' } })])).toEqual([]);
  });

  it('hang when a new workload of the same change takes the capacity that the surge pod needs', () => {
    const web = deployment('web', asking({ cpu: '2' }));
    const change = [updated(web), deployment('api', asking({ cpu: '2' }))];
    expect(outcome(change, [node('n1'), running(web, 'n1')])).toEqual(['possible rollout-deadlock']);
  });
});

it('doubts a deadlock while a pod of an unfinished rollout is about to get a node', () => {
  const anywhere = deployment('web', apartFrom('web'));
  const [stored, set, serving] = running(anywhere, 'n2');
  const cluster = (spec) => [
    nodes(2),
    stored,
    set,
    serving,
    {
      ...runningPod(
        'web-next',
        undefined,
        { ...serving.spec, ...spec },
        { ...serving.metadata, name: 'web-next', uid: 'next' },
      ),
      status: { phase: 'Pending' },
    },
  ];
  const pinned = deployment('web', { ...apartFrom('web'), nodeSelector: { [HOST]: 'n2' } });
  expect(outcome(pinned, cluster({}))).toEqual(['possible rollout-deadlock']);
  expect(outcome(pinned, cluster({ nodeSelector: { pool: 'gone' } }))).toEqual(DEADLOCK);
});
