// Counting steps does not detect a regular expression that backtracks. These tests lift the length limit, so such an
// expression would hang.

import { expect, test, vi } from 'vitest';
import { unlessItHangs } from '../support/work.js';
import { filling, LONG_VALUE_CASES, REPEATED_UNITS, readContainer, running } from './support.js';

vi.mock('../../src/shell/values.js', async (original) => ({ ...(await original()), LONGEST_VALUE: 500_000 }));

const SIZE = 400_000;

const expectAnswer = (container) => expect(unlessItHangs(() => readContainer(container))).toHaveProperty('waits');

test('the limit is lifted', () => {
  const { waits } = readContainer(running(`#${filling(SIZE, 'a')}\nuntil nslookup db; do :; done`));
  expect(waits).toHaveLength(1);
});

test.each(REPEATED_UNITS)('the shell reader ends on 400,000 characters of %j', (unit) => {
  expectAnswer(running(filling(SIZE, unit), 'a'));
});

test.each(LONG_VALUE_CASES)('the shell reader ends on %j with a value of 400,000 characters', (unit, valueUnit) => {
  // The reader's budget of steps grows with the script, so a comment makes the script long.
  expectAnswer(running(`#${filling(SIZE, 'a')}\n${unit}`, valueUnit && filling(SIZE, valueUnit)));
});
