import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { whatIf } from '../../src/index.js';
import { folderWith, podflight } from '../support/cli.js';
import { objectsOf } from '../support/cluster.js';
import { daemonSet, deployment, node, object, runningPod, statefulSet } from '../support/objects.js';
import {
  apartFrom,
  asking,
  disk,
  mounting,
  nodes,
  pinnedTo,
  port,
  running,
  spread,
  taint,
  ZONE,
  zoned,
} from '../support/scheduling.js';

const saved = (objects) =>
  join(folderWith({ 'a.json': { apiVersion: 'v1', kind: 'List', items: objectsOf(objects) } }), 'a.json');
const ask = (kind, cluster, options = { nodes: ['n1'] }) =>
  whatIf(kind, { cluster: [saved(cluster)], assumeComplete: true, ...options });
const found = async (...args) =>
  (await ask(...args)).findings.map(({ certainty, check, object }) => `${certainty} ${check} ${object.name}`).sort();

const budget = (name, limit, metadata?) =>
  object(
    'policy/v1',
    'PodDisruptionBudget',
    name,
    { spec: { selector: { matchLabels: { app: 'web' } }, ...limit } },
    metadata,
  );
const web = (spec, ...homes) => running(deployment('web', spec, { replicas: homes.length }), ...homes);
const database = [running(statefulSet('db', mounting('data')), 'n1'), disk('data', pinnedTo(ZONE, 'a'))];

describe('drain', () => {
  it.each([
    ['room elsewhere', [nodes(2), web({}, 'n1')], []],
    ['a port that is taken elsewhere', [nodes(2), web(port(), 'n1', 'n2')], ['certain host-port-conflict web']],
    ['a disk in a zone of one node', [zoned('a', 'b'), database], ['certain untolerated-taint db']],
    ['a disk in a zone of two nodes', [zoned('a', 'a'), database], []],
    [
      'a Secret that has vanished',
      [nodes(2), web({ container: { envFrom: [{ secretRef: { name: 'gone' } }] } }, 'n1')],
      ['certain missing-secret web'],
    ],
    ['a pod without a controller', [nodes(2), runningPod('lone', 'n1')], ['certain eviction-blocked lone']],
    ["a DaemonSet's pod", [nodes(2), running(daemonSet('agent', port()), 'n1', 'n2')], []],
    ['a budget with room', [nodes(2), web({}, 'n1', 'n1'), budget('a', { maxUnavailable: 1 })], []],
    [
      'a budget without room',
      [nodes(2), web({}, 'n1'), budget('a', { minAvailable: 1 })],
      ['certain eviction-blocked web'],
    ],
    [
      'a percentage that rounds up',
      [nodes(2), web({}, 'n1', 'n2', 'n2'), budget('a', { minAvailable: '67%' })],
      ['certain eviction-blocked web'],
    ],
    [
      'two budgets',
      [nodes(2), web({}, 'n1', 'n2'), ['a', 'b'].map((name) => budget(name, { maxUnavailable: 1 }))],
      ['certain eviction-blocked web'],
    ],
  ])('with %s', async (_, cluster, expected) => {
    expect(await found('drain', cluster)).toEqual(expected);
  });

  it('still counts the cordoned node as a spread domain', async () => {
    const { scenarios } = await ask('drain', [zoned('a', 'b'), web(spread('web', ZONE), 'n1', 'n2')]);
    expect(scenarios).toMatchObject([{ verdict: 'unsafe', workloads: [{ before: 2, after: 1 }] }]);
  });

  it('doubts a budget that an operator holds at zero', async () => {
    const ownerReferences = [{ apiVersion: 'example.test/v1', kind: 'Database', name: 'web', controller: true }];
    const cluster = [nodes(2), web({}, 'n1'), budget('a', { minAvailable: 1 }, { ownerReferences })];
    expect(await found('drain', cluster)).toEqual(['possible eviction-blocked web']);
  });

  it('loses only as many pods as the budget lets go', async () => {
    const cluster = [
      node('n1'),
      node('n2', taint('team')),
      web({}, 'n1', 'n1', 'n1'),
      budget('a', { maxUnavailable: 1 }),
    ];
    const { findings, scenarios } = await ask('drain', cluster);
    expect(scenarios[0].workloads).toMatchObject([{ before: 3, after: 2 }]);
    expect(findings.map(({ message }) => message)).toContainEqual(expect.stringContaining('is spent'));
  });

  it('never calls a view without budgets safe', async () => {
    const report = await ask('drain', [nodes(2), web({}, 'n1')], { nodes: ['n1'], assumeComplete: false });
    expect(report.scenarios[0].verdict).toBe('unknown');
    expect(JSON.stringify(report.notChecked)).toContain('PodDisruptionBudget');
  });
});

describe('outage', () => {
  it('ignores budgets, and does not replace the pod of a StatefulSet', async () => {
    const cluster = [zoned('a', 'a'), database, web({}, 'n1'), budget('a', { minAvailable: 1 })];
    expect(await found('outage', cluster)).toEqual(['certain eviction-blocked db']);
  });

  it('answers for each zone', async () => {
    const { scenarios, answer } = await ask('outage', [zoned('a', 'b'), database], { each: ZONE });
    expect(scenarios.map(({ verdict }) => verdict)).toEqual(['unsafe', 'safe']);
    expect(answer).toMatch(/^1 of 2 zones can be lost/);
  });
});

describe('replace', () => {
  const all = { nodes: ['n1', 'n2'] };

  it('has room for pods that keep apart, and keeps each zone', async () => {
    expect(await found('replace', [zoned('a', 'b'), database, web(apartFrom('web'), 'n1', 'n2')], all)).toEqual([]);
  });

  it("charges a DaemonSet's quota for one more node, and only for a while", async () => {
    const quota = (pods) =>
      object('v1', 'ResourceQuota', 'a', { spec: { hard: { pods } }, status: { hard: { pods }, used: { pods: 2 } } });
    const given = (pods) => found('replace', [nodes(2), running(daemonSet('agent'), 'n1', 'n2'), quota(pods)], all);
    expect(await given(3)).toEqual([]);
    expect(await given(2)).toEqual(['possible quota-exceeded agent']);
  });

  it('strands a pod that is too large for the new shape', async () => {
    const options = { ...all, with: saved(node('new', { allocatable: { cpu: '2' } })) };
    expect(await found('replace', [nodes(2), web(asking({ cpu: '3' }), 'n1')], options)).toEqual([
      'certain insufficient-resources web',
    ]);
  });
});

describe('the command', () => {
  const command = (...args) =>
    podflight([
      'what-if',
      ...args,
      '--cluster',
      saved([zoned('a', 'b'), database]),
      '--assume-complete',
      '--no-progress',
    ]);

  it.each([
    ['n1', 1, 'Node n1 cannot be drained safely, because of StatefulSet shop/db.'],
    ['n2', 0, 'Node n2 can be drained: no pod has to move.'],
  ])('ends with the answer for %s', async (name, status, answer) => {
    const result = await command('drain', name);
    expect([result.status, result.stdout.trimEnd().split('\n').at(-1)]).toEqual([status, answer]);
  });

  it.each(['markdown', 'html'])('writes %s', async (format) => {
    expect((await command('drain', 'n1', '-o', format)).stdout).toContain('StatefulSet shop/db');
  });

  it.each([
    [() => ['drain', 'n11'], 'no node named n11'],
    [() => ['drain', '-l', 'pool=none'], 'pool=none'],
    [() => ['replace', 'n1', '--with', saved({ ...node('new'), status: {} })], 'status.allocatable'],
  ])('refuses bad input %#', async (args, cause) => {
    expect(await command(...args())).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });
});
