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
