import { expect, test, vi } from 'vitest';
import { SharedReads } from '../../../src/sources/api/shared-reads.js';

test('callers share the next read, and never one that started before they asked', async () => {
  const shared = new SharedReads();
  const answers = [];
  const read = () => new Promise((resolve) => answers.push(resolve));
  const first = shared.run('nodes', read);
  await vi.waitFor(() => expect(answers).toHaveLength(1));
  const later = [shared.run('nodes', read), shared.run('nodes', read)];
  answers[0]('old');
  await vi.waitFor(() => expect(answers).toHaveLength(2));
  answers[1]('new');
  expect(await Promise.all([first, ...later])).toEqual(['old', 'new', 'new']);
});

test('a read that hangs does not hold up the next one', async () => {
  const shared = new SharedReads();
  await new Promise((started) => void shared.run('nodes', () => new Promise(() => started(true))));
  expect(await shared.run('nodes', async () => 'new')).toBe('new');
});
