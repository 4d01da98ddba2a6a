import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import express, { type Request, type Response, type Router } from 'express';
import { BadRequest, requestOf, reviewOf, type Webhook } from './admission-review.js';
import { handleReview, type ReviewHandlerParts } from './handle-review.js';
import { fullBucket } from './token-bucket.js';

// A review holds an object and its old version, of up to 3 MiB each.
const LARGEST_BODY_MIB = 7;
const DEFAULT_TIMEOUT_MS = 10_000;
const LONGEST_TIMEOUT_MS = 30_000;
const REFUSAL_WARNING_SECONDS = 60;
const JSON_TYPE = 'application/json';
const TEXT_TYPE = 'text/plain; charset=utf-8';
const NOT_JSON = 'the body is not a valid JSON object';
const NOT_PLAIN = 'the body must be uncompressed UTF-8';

/** A step of a route. It gets Node's own request and response, without the methods that an express app adds. */
export type Handler = (
  incoming: IncomingMessage & { body?: Buffer },
  outgoing: ServerResponse,
  next: (error?: unknown) => void,
) => unknown;

export interface AppParts extends ReviewHandlerParts {
  isDraining(): boolean;
  /** Runs before a review's body is read. */
  authenticate?: Handler;
}

/** Serves reviews, health and metrics. */
export function createWebhookApp(parts: AppParts): RequestListener {
  const router = express.Router();
  const readBody = express.raw({ type: () => true, limit: LARGEST_BODY_MIB * 1024 * 1024, inflate: false });
  for (const webhook of ['validate', 'mutate'] as const) {
    const guards = parts.authenticate ? [parts.authenticate] : [];
    router.post(`/${webhook}`, ...guards, reviewRoute(parts, webhook, readBody));
    router.all(`/${webhook}`, (_incoming, outgoing) => {
      outgoing.setHeader('Allow', 'POST');
      throw new BadRequest('send an AdmissionReview with POST', 405);
    });
  }
  return listenerOf(withStatusRoutes(router, parts), parts);
}

/** Serves only health and metrics, for a port without TLS. */
export function createStatusApp(parts: AppParts): RequestListener {
  return listenerOf(withStatusRoutes(express.Router(), parts), parts);
}

/**
 * The router runs without an express app around it. With an app, about 15 KB of each request stays in the heap until a
 * full garbage collection, which takes a long time when the view is large.
 */
function listenerOf(router: Router, parts: AppParts): RequestListener {
  const refuse = refuser(parts);
  return (incoming, outgoing) =>
    router(incoming as Request, outgoing as Response, (error: unknown) =>
      refuse(error ?? new BadRequest('there is nothing at this path', 404), incoming, outgoing),
    );
}

function send(outgoing: ServerResponse, status: number, type: string, body: string): void {
  outgoing.statusCode = status;
  outgoing.setHeader('Content-Type', type).end(body);
}

function reviewRoute(parts: AppParts, webhook: Webhook, readBody: Handler): Handler {
  return async (incoming, outgoing) => {
    const receivedAt = performance.now();
    requireJson(incoming);
    await new Promise<void>((resolve, reject) => {
      readBody(incoming, outgoing, (error?: unknown) => (error ? reject(error) : resolve()));
    });
    const request = requestOf(jsonOf(incoming.body));
    const response = await handleReview(parts, { webhook, request, receivedAt, timeoutMs: timeoutOf(incoming) });
    // Ask the API server to close the connection. It does not retry a review if podflight closes the connection first.
    if (parts.isDraining()) outgoing.setHeader('Connection', 'close');
    send(outgoing, 200, JSON_TYPE, JSON.stringify(reviewOf(response)));
  };
}

function requireJson({ headers }: IncomingMessage): void {
  const type = headers['content-type'] ?? '';
  if (type === JSON_TYPE) return;
  if (!/^application\/json\s*(;|$)/i.test(type)) throw new BadRequest(`the Content-Type must be ${JSON_TYPE}`, 415);
  if (/charset=(?!"?utf-8)/i.test(type)) throw new BadRequest(NOT_PLAIN, 415);
}

function jsonOf(body: Buffer | undefined): unknown {
  try {
    return body?.length ? JSON.parse(body.toString()) : undefined;
  } catch {
    // The parser's error message is not used, because it quotes the body.
    throw new BadRequest(NOT_JSON);
  }
}

/** The API server appends the time that it will wait, such as `?timeout=5s`. */
function timeoutOf({ url = '' }: IncomingMessage): number {
  const [, amount, unit] = /[?&]timeout=(\d+(?:\.\d+)?)(m?s)(?:&|$)/.exec(url) ?? [];
  return Math.min(Number(amount) * (unit === 's' ? 1000 : 1) || DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
}

function withStatusRoutes(router: Router, parts: AppParts): Router {
  router.get('/healthz', (_incoming, outgoing) => send(outgoing, 200, TEXT_TYPE, 'ok\n'));
  router.get('/readyz', (_incoming, outgoing) => {
    const whyNotReady = parts.isDraining() ? 'shutting down' : parts.isSynced() ? undefined : 'starting';
    send(outgoing, whyNotReady ? 503 : 200, TEXT_TYPE, `${whyNotReady ?? 'ok'}\n`);
  });
  router.get('/metrics', async (_incoming, outgoing) => {
    const { registry } = parts.metrics;
    send(outgoing, 200, registry.contentType, await registry.metrics());
  });
  return router;
}

function refuser({
  metrics,
  log,
}: AppParts): (error: unknown, incoming: IncomingMessage, outgoing: ServerResponse) => void {
  const warnings = fullBucket(1, 1 / REFUSAL_WARNING_SECONDS);
  return (error, { url }, outgoing) => {
    const refusal = refusalOf(error);
    if (refusal) metrics.badRequests.inc({ code: refusal.status });
    else log.error({ path: url?.split('?')[0], stack: (error as Error).stack }, 'a request failed');
    // Log this, because an API server that is refused silently admits everything unchecked.
    if ((refusal?.status === 401 || refusal?.status === 403) && warnings.tryRemoveTokens(1)) {
      log.warn({ cause: refusal.message }, 'refused a caller');
    }
    const body = JSON.stringify({ error: refusal?.message ?? 'podflight failed' });
    send(outgoing, refusal?.status ?? 500, `${JSON_TYPE}; charset=utf-8`, body);
  };
}

function refusalOf(error: unknown): BadRequest | undefined {
  if (error instanceof BadRequest) return error;
  const { status = 500 } = error as { status?: number };
  if (status === 413) return new BadRequest(`the body is larger than ${LARGEST_BODY_MIB} MiB`, status);
  if (status === 415) return new BadRequest(NOT_PLAIN, status);
  return status < 500 ? new BadRequest(NOT_JSON, status) : undefined;
}
