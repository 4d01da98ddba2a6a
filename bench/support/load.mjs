import { once } from 'node:events';
import { connect } from 'node:tls';
import { quantile } from './measure.mjs';

const CONNECTIONS = 16;

/** Whole HTTP requests, so that sending one costs the load generator as little as it can. */
export function requestsOf(reviews) {
  const head =
    'POST /validate?timeout=5s HTTP/1.1\r\nHost: podflight\r\nContent-Type: application/json\r\nContent-Length: ';
  return reviews.map(({ body, ...facts }) => ({
    ...facts,
    bytes: Buffer.concat([Buffer.from(`${head}${body.length}\r\n\r\n`), body]),
  }));
}

/** Sends requests over kept-alive connections, one at a time on each, until `next` gives none. */
export async function sendLoad({ port, ca }, next, onAnswer = () => {}, connections = CONNECTIONS) {
  const sockets = Array.from({ length: connections }, () => connect({ host: '127.0.0.1', port, ca }).setNoDelay());
  await Promise.all(sockets.map((socket) => once(socket, 'secureConnect')));
  const latencies = [];
  const startedAt = performance.now();
  await Promise.all(sockets.map((socket) => converse(socket, next, onAnswer, latencies)));
  const seconds = (performance.now() - startedAt) / 1000;
  return {
    count: latencies.length,
    perSecond: latencies.length / seconds,
    p99: quantile(latencies, 0.99),
    longest: quantile(latencies, 1),
  };
}

function converse(socket, next, onAnswer, latencies) {
  return new Promise((resolve, reject) => {
    let request;
    let sentAt;
    let received = '';
    const send = () => {
      request = next();
      if (!request) return socket.end(resolve);
      sentAt = performance.now();
      socket.write(request.bytes);
    };
    socket.setEncoding('latin1').on('error', reject);
    socket.on('close', () => reject(new Error('the server closed a connection')));
    socket.on('data', (text) => {
      received += text;
      const bodyAt = received.indexOf('\r\n\r\n') + 4;
      if (bodyAt < 4 || received.length < bodyAt + Number(/content-length: (\d+)/i.exec(received)[1])) return;
      latencies.push(performance.now() - sentAt);
      if (!received.startsWith('HTTP/1.1 200')) return reject(new Error(`a review failed: ${received}`));
      onAnswer(request, received.slice(bodyAt));
      received = '';
      send();
    });
    send();
  });
}

export function eachOf(items) {
  let index = 0;
  return () => items[index++];
}
