import { describe, expect, it } from 'vitest';
import { expandVariables } from '../../src/gitops/flux/variables.js';
import { podflight } from '../support/cli.js';
import { daemonSet, deployment, node, object, statefulSet } from '../support/objects.js';
import { needsSecret, repository } from '../support/repository.js';

const NODES = [node('a', { labels: { zone: 'a' } }), node('b', { labels: { zone: 'b' } })];

async function check(objects, ...flags) {
  const cwd = repository({ 'apps/all.yaml': objects, 'cluster.yaml': NODES });
  const args = ['check', 'apps', '--cluster', 'cluster.yaml', '--assume-complete', '-o', 'json', ...flags];
  const { status, json } = await podflight(args, { cwd });
  const unresolved = json.notChecked.filter(({ reason }) => reason.includes('unresolved'));
  return { status, checks: json.findings.map((finding) => finding.check), unresolved };
}

const web = (...fields) => deployment('web', ...fields);
const port = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const secretCalled = (name, fields = {}, metadata = {}) => object('v1', 'Secret', name, fields, metadata);
const keyOf = (name, key) => ({ container: { env: [{ name: 'A', valueFrom: { secretKeyRef: { name, key } } }] } });
const near = (app) => ({
  affinity: {
    podAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { labelSelector: { matchLabels: { app } }, topologyKey: 'zone' },
      ],
    },
  },
});

describe('an unresolved variable', () => {
  // Each row is stuck if the variable becomes the last value, which shows that a check does read that field.
  it.each([
    ['an image', [web({ container: { image: 'registry.test/app:${X}' } })], 'a/b:c'],
    ['a reference', [web(needsSecret('${X}'))], 'absent'],
    ['a key', [web(keyOf('db', '${X}')), secretCalled('db', { stringData: { url: 'a' } })], 'absent'],
    ['a workload name', [statefulSet('${X}')], 'a'.repeat(60)],
    ['a namespace', [web(needsSecret('db'), {}, { namespace: '${X}' }), secretCalled('db')], 'other'],
    ["a Secret's name", [web(needsSecret('shop-db')), secretCalled('${X}-db')], 'other'],
    ["a Secret's namespace", [web(needsSecret('db')), secretCalled('db', {}, { namespace: '${X}' })], 'other'],
    ["a Secret's key", [web(keyOf('db', 'url')), secretCalled('db', { stringData: { '${X}': 'a' } })], 'other'],
    ['a quantity', [web({ container: { resources: { requests: { cpu: '${X}' } } } })], '64'],
    [
      'a limit that sets the request',
      [web({ container: { resources: { requests: { cpu: '${X}' }, limits: { cpu: 64 } } } })],
      '64',
    ],
    ['replicas', [web(port, { replicas: '${X}' })], '3'],
    ['a node selector', [web({ nodeSelector: { zone: '${X}' } })], 'c'],
    [
      'a host port',
      [daemonSet('a', port), daemonSet('b', { container: { ports: [{ containerPort: 80, hostPort: '${X}' }] } })],
      '80',
    ],
    [
      'the nodes of a holder',
      [daemonSet('a', { ...port, nodeSelector: { zone: '${X}' } }), web({ ...port, nodeSelector: { zone: 'a' } })],
      'a',
    ],
    ['the label of a wanted neighbour', [deployment('${X}'), web(near('db'))], 'other'],
    ['a service account', [web({ serviceAccountName: '${X}' })], 'absent'],
    ['a class', [web({ priorityClassName: '${X}' })], 'absent'],
  ])('in %s is not checked', async (_, objects, value) => {
    const unknown = await check(objects);
    expect(unknown).toMatchObject({ status: 0, checks: [] });
    expect(unknown.unresolved).not.toEqual([]);
    expect((await check(objects, '--var', `X=${value}`)).checks).not.toEqual([]);
  });

  it('hides nothing that does not depend on it', async () => {
    const container = {
      image: '${IMAGE}',
      envFrom: [{ secretRef: { name: '${X}' } }, { secretRef: { name: 'absent' } }],
    };
    const objects = [web({ container, nodeSelector: { zone: 'c' } }, { replicas: '${N}' }), secretCalled('${APP}-db')];
    expect((await check(objects)).checks.sort()).toEqual(['missing-secret', 'no-matching-node']);
  });

  it('is only text in a script, an env value or data', async () => {
    const container = { command: ['sh', '-c', 'echo ${HOME}'], env: [{ name: 'A', value: '${B}' }] };
    const script = object('v1', 'ConfigMap', 'script', { data: { 'run.sh': 'echo ${HOME}' } });
    const result = await check([web({ container, nodeSelector: { zone: 'c' } }), script]);
    expect(result).toEqual({ status: 1, checks: ['no-matching-node'], unresolved: [] });
  });
});

describe("Flux's expressions", () => {
  const values = new Map(Object.entries({ A: 'eu-west-1', EMPTY: '', SEALED: undefined }));

  it.each([
    ['${A} $A $${A}', 'eu-west-1 $A ${A}'],
    ['${A:=x} ${B:=x} ${B:-x} ${B=x} ${EMPTY:=x}', 'eu-west-1 x x x x'],
    ['${B:=${A}}', 'eu-west-1'],
    ['${A:3} ${A:0:2} ${#A} ${A^^} ${A^}', 'west-1 eu 9 EU-WEST-1 Eu-west-1'],
    ['${A/-/.} ${A//-/.} ${A#eu-} ${A%-1}', 'eu.west-1 eu.west.1 west-1 eu-west'],
    ['${B} ${SEALED} ${SEALED:=x} ${A%-*}', '${B} ${SEALED} ${SEALED:=x} ${A%-*}'],
  ])('%s', (text, expanded) => {
    expect(expandVariables(text, { values, isComplete: true })).toBe(expanded);
  });

  it('trusts no default while a source is out of sight', () => {
    expect(expandVariables('${B:=x}', { values, isComplete: false })).toBe('${B:=x}');
  });
});
