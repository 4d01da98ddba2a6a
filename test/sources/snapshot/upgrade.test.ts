import { expect, test } from 'vitest';
import { ClusterView } from '../../../src/cluster/view.js';
import { evaluate } from '../../../src/engine/evaluate.js';
import { SNAPSHOT_VERSION } from '../../../src/sources/snapshot/format.js';
import { addSnapshot } from '../../../src/sources/snapshot/read.js';
import { upgradeSnapshot } from '../../../src/sources/snapshot/upgrade.js';
import { snapshotText } from '../../../src/sources/snapshot/write.js';
import { fixture, released } from '../../contract/support.js';
import { changeOf, verdicts, viewOf } from '../../support/cluster.js';
import { node, pod } from '../../support/objects.js';

function opened(snapshot, view = new ClusterView()) {
  view.coverage.assumeComplete = true;
  addSnapshot(snapshot, 'snapshot.json', view);
  return view;
}

test('a version 1 snapshot is upgraded with all its facts', () => {
  const { facts } = released('snapshot.json');
  expect(upgradeSnapshot(released('snapshot.json'))).toMatchObject({ version: SNAPSHOT_VERSION, facts });
  const view = opened(released('snapshot.json'));
  expect(view.kinds().flatMap((kind) => view.list(kind))).toHaveLength(facts.length);
});

test('a field that the snapshot never recorded is unknown, and one that it recorded is known', () => {
  expect(opened(released('snapshot.json')).coverage.fieldGap('kubeletVersion').reason).toMatch(
    /did not record the kubelets/,
  );
  const current = JSON.parse([...snapshotText(viewOf(node('n1')), [], new Date())].join(''));
  expect(opened(current).coverage.fieldGap('kubeletVersion')).toBeUndefined();
});

test('a kind that the snapshot never recorded is unknown even if the view is assumed to be complete', () => {
  const snapshot = released('snapshot.json');
  delete snapshot.coverage.kinds.RuntimeClass;
  const change = changeOf(pod('web', { runtimeClassName: 'gvisor' }));
  expect(verdicts(evaluate(change, opened(released('snapshot.json'))))).toEqual(['certain missing-class']);
  const { findings, notChecked } = evaluate(change, opened(snapshot));
  expect(findings).toEqual([]);
  expect(notChecked.find(({ check }) => check === 'missing-class').reason).toMatch(/not record the kind RuntimeClass/);
});

test('another file can supply a kind that the snapshot never recorded, before or after it', () => {
  const snapshot = released('snapshot.json');
  delete snapshot.coverage.kinds.Node;
  expect(opened(snapshot, viewOf(node('n2'))).gap('Node')).toBeUndefined();
  const view = opened(snapshot);
  view.coverage.cover('Node');
  expect(view.gap('Node')).toBeUndefined();
});

test.each([
  ['an unchanged template', fixture('ingress.yaml'), 'possible rollout-deadlock'],
  ['a changed image', fixture('ingress.yaml').replace('proxy:1', 'proxy:2'), 'certain rollout-deadlock'],
])('fingerprints of another version prove nothing about %s', (_, manifest, verdict) => {
  const snapshot = { ...upgradeSnapshot(released('snapshot.json')), fingerprintVersion: 99 };
  expect(verdicts(evaluate(changeOf(manifest), opened(snapshot)))).toEqual([verdict]);
});
