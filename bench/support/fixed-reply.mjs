// The baseline: a process in which express reads each review and allows it. With `isRouterOnly`, express's router runs
// without an app, as it does in podflight.
import { once } from 'node:events';
import { createServer } from 'node:https';
import express from 'express';

const { tls, isRouterOnly } = JSON.parse(process.argv[2]);
const readBody = express.json({ limit: '7mb' });
const replyTo = ({ request: { uid } }) => ({
  ...{ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' },
  response: { uid, allowed: true },
});

const app = express().disable('x-powered-by').disable('etag');
app.post('/:path', readBody, ({ body }, response) => response.json(replyTo(body)));

const router = express.Router();
router.post('/:path', readBody, ({ body }, response) =>
  response.setHeader('Content-Type', 'application/json').end(JSON.stringify(replyTo(body))),
);
const route = (request, response) => router(request, response, () => response.destroy());

const server = createServer({ ...tls, keepAliveTimeout: 120_000 }, isRouterOnly ? route : app);
await once(server.listen(0, '127.0.0.1'), 'listening');
process.on('disconnect', () => process.exit());
process.send({ port: server.address().port });
