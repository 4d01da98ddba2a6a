import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderWith, podflight } from '../../support/cli.js';
import { evaluated } from '../../support/cluster.js';
import { deployment, node, object, podSpec } from '../../support/objects.js';
import { POLICY_HEAD } from '../../support/policy.js';
import { nodes, onlyFinding, outcome, port, running, storageClass, updated } from '../../support/scheduling.js';

const NOWHERE = { nodeSelector: { pool: 'none' } };
const rollout = (spec, fields?) => ({
  ...deployment('web', spec, fields),
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Rollout',
});

describe('an Argo Rollout', () => {
  it.each([
    [{ blueGreen: { activeService: 'web' } }, ['certain rollout-deadlock']],
    [{ canary: { trafficRouting: { nginx: {} } } }, ['certain rollout-deadlock']],
    [{ canary: {} }, []],
  ])('with one spare node and the strategy %j', (strategy, expected) => {
    const old = rollout(port(), { replicas: 2, strategy });
    expect(outcome(updated(old), [nodes(3), running(old, 'n1', 'n2')])).toEqual(expected);
  });

  it("runs an idle Deployment's template through workloadRef", () => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'base' };
    const borrowing = rollout({}, { template: undefined, workloadRef });
    expect(onlyFinding(borrowing, [node('n1'), deployment('base', NOWHERE, { replicas: 0 })])).toMatchObject({
      check: 'no-matching-node',
      field: 'spec.workloadRef',
    });
  });

  it('is not checked if it does not fit its descriptor', () => {
    const { findings, notChecked } = evaluated(rollout(NOWHERE, { replicas: 'many' }), node('n1'));
    expect([findings, notChecked]).toMatchObject([[], [{ cause: 'not-modelled' }]]);
  });
});

it.each([
  [{ replicas: 1 }, ['certain no-matching-node']],
  [{ replicas: 0 }, []],
  [{ replicas: 0, minReplicas: 1 }, ['certain no-matching-node']],
  [{ replicas: 1, maxReplicas: 0 }, []],
  [{ replicas: 1, suspend: true }, []],
])('a Ray worker group with %j', (fields, expected) => {
  const spec = {
    headGroupSpec: { template: { spec: podSpec() } },
    workerGroupSpecs: [{ ...fields, template: { spec: podSpec(NOWHERE) } }],
  };
  expect(outcome(object('ray.io/v1', 'RayCluster', 'ray', { spec }), node('n1'))).toEqual(expected);
});

it.each([
  ['standard', []],
  ['absent', ['certain unbound-claim']],
  [undefined, ['possible unbound-claim']],
])('a database operator is held to the storage class that its resource states: %s', (name, expected) => {
  const spec = { instances: 1, storage: { size: '1Gi', storageClass: name } };
  const cluster = [node('n1'), storageClass('standard', { provisioner: 'example/local' })];
  expect(outcome(object('postgresql.cnpg.io/v1', 'Cluster', 'db', { spec }), cluster)).toEqual(expected);
});

describe("a policy's own descriptor", () => {
  const policy = (path) => `${POLICY_HEAD}facts:
  workloads:
    - kind: Worker.example.com
      resource: workers
      behavesLike: Deployment
      podSets:
        - template: [${path}]
`;
  const worker = object('example.com/v1', 'Worker', 'mail', { spec: { podTemplate: { spec: podSpec(NOWHERE) } } });
  const check = (text) => {
    const cwd = folderWith({ 'policy.yaml': text, 'app.json': worker, 'node.json': node('n1') });
    return podflight(
      [
        'check',
        'app.json',
        '--cluster',
        join(cwd, 'node.json'),
        '--assume-complete',
        '--policy',
        'policy.yaml',
        '-o',
        'json',
      ],
      { cwd },
    );
  };

  it('makes a finding certain that is otherwise possible', async () => {
    const field = 'spec.podTemplate.spec.nodeSelector';
    expect((await check(policy('spec.podTemplate'))).json.findings).toMatchObject([
      { certainty: 'certain', field: expect.stringContaining(field) },
    ]);
    expect((await check(POLICY_HEAD)).json.findings).toMatchObject([
      { certainty: 'possible', doubts: [{ code: 'operator' }] },
    ]);
  });

  it('is refused with its line if a path is wrong', async () => {
    expect(await check(policy('spec..podTemplate'))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('policy.yaml:9'),
    });
  });
});
