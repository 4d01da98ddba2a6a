import { createServer } from 'node:https';
import { expect, test, vi } from 'vitest';
import { CERTIFICATE, listen, loopbackProber, makeCa } from '../../support/registry.js';
import { ask } from './ask.js';

/** A registry that has every image. `drops` says, by a request's position on its connection, whether to hang up. */
async function start(drops = (_position) => false) {
  const sockets = [];
  const server = createServer(CERTIFICATE, ({ socket }, response) => {
    socket.requests = (socket.requests ?? 0) + 1;
    if (drops(socket.requests)) socket.destroy();
    else response.writeHead(200, { 'content-length': 0 }).end();
  });
  server.keepAliveTimeout = 60_000;
  const port = await listen(server.on('secureConnection', (socket) => sockets.push(socket)));
  const prober = loopbackProber();
  const outcomeOf = async (tag, route?) => (await ask(`registry.test:${port}/app:${tag}`, { prober, route })).outcome;
  return { sockets, outcomeOf };
}

test('probes that follow each other share a connection, which is then closed', async () => {
  const { sockets, outcomeOf } = await start();
  expect([await outcomeOf(1), await outcomeOf(2), await outcomeOf(3)]).toEqual(['found', 'found', 'found']);
  expect(sockets).toHaveLength(1);
  await vi.waitFor(() => expect(sockets[0].destroyed).toBe(true), { timeout: 20_000 });
});

test('a registry that hangs up on a reused connection is asked again on a new one', async () => {
  const { sockets, outcomeOf } = await start((position) => position > 1);
  expect([await outcomeOf(1), await outcomeOf(2)]).toEqual(['found', 'found']);
  expect(sockets).toHaveLength(2);
});

test('a connection does not serve nodes that trust other CAs', async () => {
  const { outcomeOf } = await start();
  const other = { key: 'other', ca: [(await makeCa('Other CA')).cert] };
  expect(await outcomeOf(1)).toBe('found');
  expect(await outcomeOf(2, other)).toBe('untrusted');
  expect(await outcomeOf(3, { ...other, key: 'insecure', insecure: true })).toBe('found');
  expect(await outcomeOf(4, other)).toBe('untrusted');
});
