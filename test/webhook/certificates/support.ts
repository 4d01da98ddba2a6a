import { once } from 'node:events';
import { connect, createServer } from 'node:tls';

export const HOST = 'podflight.tools.svc';

export function recordingLog() {
  const lines = [];
  const record = (fields, message) => lines.push({ ...fields, message });
  return { lines, info: record, warn: record };
}

/** A real handshake: resolves to the verifier's error, or to undefined. */
export async function handshakeFault(pair, ca, servername = HOST) {
  const server = createServer(pair, (socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const socket = connect({ host: '127.0.0.1', port: server.address().port, ca, servername, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const fault = socket.authorizationError ?? undefined;
  socket.destroy();
  server.close();
  return fault;
}
