import { expect, test } from 'vitest';
import { shortHash } from '../../src/util/hash.js';

test.each([
  ['', '0ztntfp07myykz'],
  ['a', '1r9wi7g0an8hup'],
  ['db-login', '0b29yv30zizqzd'],
  ['päss', '1f0xj1r1a9c51a'],
  ['name-17', '185pqwl0bc312x'],
])('the digest of "%s" is the one that stored snapshots hold', (text, digest) => {
  expect(shortHash(text)).toBe(digest);
});
