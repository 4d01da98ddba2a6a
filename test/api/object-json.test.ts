import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseObjectJson } from '../../src/sources/api/object-json.js';

const entry = (manager, key = 'f:spec') => ({ manager, fieldsV1: { [key]: {} } });
const podWith = (managedFields, spec = { containers: [{ name: 'app' }] }) => ({
  metadata: { name: 'web', managedFields },
  spec,
});

test('empties the managedFields of every object, and keeps the rest', () => {
  const pod = podWith([entry('kubectl', 'k:{"name":"app"}'), entry('kubelet')]);
  expect(parseObjectJson(JSON.stringify({ items: [pod, pod] }))).toEqual({ items: [podWith([]), podWith([])] });
});

test('leaves alone an object that is quoted in a string', () => {
  const object = { annotations: { applied: JSON.stringify(podWith([entry('kubectl')])) } };
  expect(parseObjectJson(JSON.stringify(object))).toEqual(object);
});

test('differs from JSON.parse in managedFields alone, whatever they and the rest hold', () => {
  const pieces = [']', '}]', '}]}', '"', '\\', ',', '{', '[', ':', 'é', ',"managedFields":[{"manager":'];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
  const member = fc.oneof(
    fc.tuple(text, text).map(([manager, key]) => entry(manager, key)),
    text.map((manager) => ({ manager, inner: [{}] })),
    text,
  );
  const pod = fc.tuple(fc.array(member, { maxLength: 3 }), text).map(([all, name]) => podWith(all, [{ name }]));
  fc.assert(
    fc.property(fc.array(pod, { maxLength: 3 }), (pods) => {
      const parsed = parseObjectJson(JSON.stringify(pods));
      const isEmptied = (index) => parsed[index].metadata.managedFields.length === 0;
      expect(parsed).toEqual(pods.map((one, index) => (isEmptied(index) ? podWith([], one.spec) : one)));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test.each(['{"name":"web","managedFields":[{"manager":"a"', '{"name":"web","managedFields":[{"manager":"a"}],}', ''])(
  'throws on %j',
  (text) => {
    expect(() => parseObjectJson(text)).toThrow(SyntaxError);
  },
);
