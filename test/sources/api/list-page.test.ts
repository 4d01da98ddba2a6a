import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startApiServer } from '../../support/api-server.js';

const PODS = { apiVersion: 'v1', plural: 'pods' };

/** Reads one page whose text the server sends in pieces of 1,001 bytes. */
async function read(text) {
  const api = await startApiServer();
  api.fault = (_call, response) => {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += 1001) response.write(bytes.subarray(at, at + 1001));
    return response.end();
  };
  const items = [];
  const metadata = await api.client.listPage(PODS, { limit: 100 }, (item) => items.push(item));
  return { metadata, items };
}

test('reads a page whole, even where a piece ends inside a character', async () => {
  const items = Array.from({ length: 100 }, (_, n) => ({ metadata: { name: `p${n}` }, text: 'é😀'.repeat(500) }));
  const page = { items, metadata: { resourceVersion: '7', continue: 'next' } };
  expect(await read(JSON.stringify(page))).toEqual(page);
});

test('takes null for no items', async () => {
  expect((await read('{"metadata":{},"items":null}')).items).toEqual([]);
});

test.each([
  ['{"items":[{"data":{"key":"hunter2"', 'not JSON'],
  ['<html>hunter2</html>', 'not JSON'],
  ['{"status":"hunter2"}', 'not a list'],
  ['null', 'not a list'],
])('refuses %s without quoting it', async (text, cause) => {
  await expect(read(text)).rejects.toThrow(new RegExp(`^the API server sent something that is ${cause}$`));
});

test('any page, whole or cut, gives what JSON.parse gives or is refused', async () => {
  const api = await startApiServer();
  const pages = fc.array(
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }), { maxKeys: 3 }),
    { maxLength: 5 },
  );
  await fc.assert(
    fc.asyncProperty(pages, fc.nat(3), fc.integer({ min: 1, max: 50 }), async (items, lost, size) => {
      const text = JSON.stringify({ metadata: {}, items });
      const bytes = Buffer.from(text.slice(0, text.length - lost));
      api.fault = (_call, response) => {
        for (let at = 0; at < bytes.length; at += size) response.write(bytes.subarray(at, at + size));
        return response.end();
      };
      const taken = [];
      const reading = api.client.listPage(PODS, { limit: 100 }, (item) => taken.push(item));
      await (lost > 0 ? expect(reading).rejects.toThrow('not JSON') : reading);
      expect(taken).toEqual(lost > 0 ? [] : JSON.parse(text).items);
    }),
    { seed: 1, numRuns: 200 },
  );
});
