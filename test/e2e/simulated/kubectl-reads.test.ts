import { expect, test } from 'vitest';
import { readManifests } from '../../../src/sources/files/manifests.js';
import { KUBECTL_READS } from '../../sources/files/yaml-cases.js';
import { run } from '../../support/cli.js';

test.each(KUBECTL_READS)('kubectl reads %j as the table says', async (yaml, value) => {
  const input = `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\nv: ${yaml}\n`;
  const { json } = await run('kubectl', ['label', '--local', '-f', '-', 'a=b', '-o', 'json'], { input });
  expect(json.v).toEqual(value);
});

const POD = 'apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: app\n    image: app\n';

test.each([
  ['    ports: [{containerPort: 80}]', true],
  ['    ports: [{containerPort: 80.0}]', true],
  ['    ports: [{containerPort: "80"}]', false],
  ['    ports: {containerPort: 80}', false],
  ['    env:\n    args: ~\n  volumes:', true],
  ['    env: [{name: A, value: 22:22}, {name: B, value: 2024-01-02}]', true],
  ['    env: [{name: A, value: on}]', false],
  ['    env: [{name: A, value: 1}]', false],
  ['    args: [--port, 80]', false],
  ['    command: sleep', false],
  ['    resources: {limits: {cpu: 0.5, memory: 129e6}}', true],
  ['    resources: {limits: {cpu: " 1 ", memory: "+1Gi"}}', true],
  ['    resources: {limits: {memory: 1GB}}', false],
  ['    resources: {limits: {memory: ""}}', false],
  ['    resources: {limits: {cpu: null}}', true],
  ['  nodeSelector: {gpu: true}', false],
  ['  nodeSelector: {gpu: }', true],
  ['  hostNetwork: yes', true],
  ['  hostNetwork: "true"', false],
  ['  securityContext: {runAsUser: "1000"}', false],
  ['  volumes: [{name: a, secret: {secretName: a, defaultMode: 0400}}]', true],
])('podflight and the API server agree on the types in %j', async (tail, isAccepted) => {
  const input = `${POD}${tail}\n`;
  const { status, stderr } = await run('kubectl', ['create', '--dry-run=server', '-f', '-'], { input });
  expect(status === 0, stderr).toBe(isAccepted);
  expect(readManifests(input, 'pod.yaml').errors).toHaveLength(isAccepted ? 0 : 1);
});
