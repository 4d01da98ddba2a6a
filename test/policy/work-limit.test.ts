import { expect, test } from 'vitest';
import { deployment } from '../support/objects.js';
import { actions, admitted, checked } from '../support/policy.js';
import { HOST, nodes, running, spread, updated } from '../support/scheduling.js';

const NODES = nodes(3000);
const BAD_IMAGE = { container: { image: 'registry.test/App' } };
const reasons = ({ notChecked }) => notChecked.filter(({ cause }) => cause === 'too-large').map(({ check }) => check);

test('a review stops at its limit of work and says so, and check does not', async () => {
  const web = deployment('web', spread('web', HOST));
  const [stored, ...rest] = running(web, 'n1');
  const huge = updated(stored, { replicas: 320_000 });
  const decision = await admitted('strict', huge, [NODES, rest], { old: stored });
  expect([decision.allowed, reasons(decision)]).toEqual([true, ['placement']]);
  expect(reasons(await admitted('strict', updated(stored, { replicas: 500 }), [NODES, rest], { old: stored }))).toEqual(
    [],
  );
  expect(actions(await checked('default', deployment('web', {}, { replicas: 1_000_000 }), NODES))).toHaveLength(1);
});

test('the other checks still run, and an edit is not denied while its old version is unknown', async () => {
  const [stored, ...rest] = running(deployment('web', spread('web', HOST)), 'n1');
  const broken = (replicas) => ({
    ...stored,
    spec: deployment('web', { ...spread('web', HOST), ...BAD_IMAGE }, { replicas }).spec,
  });
  const outcome = async (replicas) =>
    actions(await admitted('default', broken(replicas), [NODES, rest], { old: stored }));
  expect([await outcome(1), await outcome(320_000)]).toEqual([
    ['deny invalid-image-name'],
    ['warn invalid-image-name'],
  ]);
});
