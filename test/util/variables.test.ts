import { expect, test } from 'vitest';
import { holdsVariable } from '../../src/util/variables.js';

test.each([
  ['${TAG}', true],
  ['app:${TAG:-${FALLBACK}}', true],
  ['${}', false],
  ['$TAG', false],
  [7, false],
])('%j holds a variable: %s', (value, expected) => {
  expect(holdsVariable(value)).toBe(expected);
});

test('gets through a megabyte of openings that never close', () => {
  expect(holdsVariable('${'.repeat(500_000))).toBe(false);
});
