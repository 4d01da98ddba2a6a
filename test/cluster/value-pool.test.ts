import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ValuePool } from '../../src/cluster/value-pool.js';
import { deepFreeze } from '../support/cluster.js';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('', 'a', 'b', '0', 0, 1, true, false, null),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('a', 'b', '0', 'length', '__proto__'), tie('value'), { maxKeys: 2 }),
  ),
}));
const parsed = value.map((one) => deepFreeze(JSON.parse(JSON.stringify(one))));

test('a shared value has the text of the original, even when every part competes for two slots', () => {
  const property = fc.property(fc.array(fc.tuple(parsed, parsed), { maxLength: 30 }), (pairs) => {
    const pool = new ValuePool(2);
    for (const [one, model] of pairs) expect(JSON.stringify(pool.share(one, model))).toBe(JSON.stringify(one));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('equal parts become one object, wherever they stand', () => {
  const pool = new ValuePool(1024);
  const first = pool.share({ env: [{ name: 'A' }, { name: 'B' }] });
  expect(pool.share({ env: [{ name: 'B' }] }).env[0]).toBe(first.env[1]);
});

test('a model supplies the parts that the pool has forgotten', () => {
  const model = { image: 'app:1', resources: { requests: { cpu: '1' } } };
  const shared = new ValuePool(2).share({ image: 'app:2', resources: { requests: { cpu: '1' } } }, model);
  expect(shared.resources).toBe(model.resources);
});
