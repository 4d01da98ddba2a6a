import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ClusterView } from '../../../src/cluster/view.js';
import { readClusterFiles } from '../../../src/sources/files/cluster-files.js';
import { folderWith } from '../../support/cli.js';
import { node, object } from '../../support/objects.js';

async function viewFrom(content) {
  const view = new ClusterView();
  await readClusterFiles([join(folderWith({ 'cluster.yaml': content }), 'cluster.yaml')], view);
  return view;
}

const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

test("kubectl's output covers only its kinds, in the namespaces where it shows them", async () => {
  const view = await viewFrom(
    listOf(node('n1'), object('v1', 'Secret', 'db'), object('v1', 'ConfigMap', 'c', {}, { namespace: 'other' })),
  );
  const state = (...ref) => view.get(...ref).state;
  expect(state('Secret', 'shop', 'db')).toBe('present');
  expect(state('Secret', 'shop', 'cache')).toBe('absent');
  expect(state('Node', '', 'n2')).toBe('absent');
  expect(state('Secret', 'other', 'db')).toBe('unknown');
  expect(state('ConfigMap', 'shop', 'c')).toBe('unknown');
  expect(state('PriorityClass', '', 'high')).toBe('unknown');
});

test('an empty List on its own is refused', async () => {
  await expect(viewFrom(listOf())).rejects.toThrow('the listing holds no object');
});

test.each([
  ['', /cluster\.yaml: it is neither a snapshot nor the output of kubectl get/],
  ['NAME   STATUS\nn1     Ready\n', /cluster\.yaml: it is neither a snapshot nor the output of kubectl get/],
  ['kind: List\nitems: [\n', /cluster\.yaml:2: invalid YAML/],
  [listOf(node('n1', { taints: 'none' })), /cluster\.yaml:\d+: Node n1: spec\.taints must be a list/],
])('%j is refused, since half a view would call things absent', async (content, message) => {
  await expect(viewFrom(content)).rejects.toThrow(message);
});
