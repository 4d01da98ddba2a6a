import { expect, test } from 'vitest';
import { deployment, node } from '../support/objects.js';
import { outcome } from '../support/scheduling.js';

const STUCK = deployment('web', { nodeSelector: { pool: 'none' } });
const NODES = [node('n1')];

test.each([
  [true, []],
  [false, ['certain no-matching-node']],
])('an evaluation without answers from registries that will run again (%s) finds %j', (runsAgain, found) => {
  const asked = new Set();
  const images = (query) => void asked.add(query.detail ?? 'existence');
  images.willRunAgain = () => asked.size > 0 && runsAgain;
  expect(outcome(STUCK, NODES, { images })).toEqual(found);
  expect([...asked]).toEqual(['existence', 'platforms']);
});
