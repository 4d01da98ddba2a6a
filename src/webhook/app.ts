import express, { type ErrorRequestHandler, type Express, type Request, type RequestHandler } from 'express';
import { BadRequest, requestOf, reviewOf, type Webhook } from './admission-review.js';
import { handleReview, type ReviewHandlerParts } from './handle-review.js';
import { fullBucket } from './token-bucket.js';

// A review holds an object and its old version, of up to 3 MiB each.
const LARGEST_BODY_MIB = 7;
const DEFAULT_TIMEOUT_MS = 10_000;
const LONGEST_TIMEOUT_MS = 30_000;
const REFUSAL_WARNING_SECONDS = 60;
const JSON_TYPE = 'application/json';
const NOT_JSON = 'the body is not a valid JSON object';
const NOT_PLAIN = 'the body must be uncompressed UTF-8';

export interface AppParts extends ReviewHandlerParts {
  isDraining(): boolean;
  /** Runs before a review's body is read. */
  authenticate?: RequestHandler;
}

/** Serves reviews, health and metrics. */
export function createWebhookApp(parts: AppParts): Express {
  const app = plainApp();
  const readBody = express.raw({ type: () => true, limit: LARGEST_BODY_MIB * 1024 * 1024, inflate: false });
  for (const webhook of ['validate', 'mutate'] as const) {
    const guards = parts.authenticate ? [parts.authenticate] : [];
    app.post(`/${webhook}`, ...guards, reviewRoute(parts, webhook, readBody));
    app.all(`/${webhook}`, (_request, response) => {
      response.set('Allow', 'POST');
      throw new BadRequest('send an AdmissionReview with POST', 405);
    });
  }
  return withStatusRoutes(app, parts);
}

/** Serves only health and metrics, for a port without TLS. */
export function createStatusApp(parts: AppParts): Express {
  return withStatusRoutes(plainApp(), parts);
}

function plainApp(): Express {
  return express().disable('x-powered-by').disable('etag');
}

function reviewRoute(parts: AppParts, webhook: Webhook, readBody: RequestHandler): RequestHandler {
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
    outgoing.setHeader('Content-Type', JSON_TYPE);
    outgoing.end(JSON.stringify(reviewOf(response)));
  };
}

function requireJson({ headers }: Request): void {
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
function timeoutOf({ url }: Request): number {
  const [, amount, unit] = /[?&]timeout=(\d+(?:\.\d+)?)(m?s)(?:&|$)/.exec(url) ?? [];
  return Math.min(Number(amount) * (unit === 's' ? 1000 : 1) || DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
}

function withStatusRoutes(app: Express, parts: AppParts): Express {
  app.get('/healthz', (_request, response) => {
    response.type('text').send('ok\n');
  });
  app.get('/readyz', (_request, response) => {
    const whyNotReady = parts.isDraining() ? 'shutting down' : parts.isSynced() ? undefined : 'starting';
    response
      .status(whyNotReady ? 503 : 200)
      .type('text')
      .send(`${whyNotReady ?? 'ok'}\n`);
  });
  app.get('/metrics', async (_request, response) => {
    const { registry } = parts.metrics;
    response.type(registry.contentType).send(await registry.metrics());
  });
  app.use(() => {
    throw new BadRequest('there is nothing at this path', 404);
  });
  return app.use(refuse(parts));
}

function refuse({ metrics, log }: AppParts): ErrorRequestHandler {
  const warnings = fullBucket(1, 1 / REFUSAL_WARNING_SECONDS);
  return (error: unknown, { path }, response, _next) => {
    const refusal = refusalOf(error);
    if (refusal) metrics.badRequests.inc({ code: refusal.status });
    else log.error({ path, stack: (error as Error).stack }, 'a request failed');
    // Log this, because an API server that is refused silently admits everything unchecked.
    if ((refusal?.status === 401 || refusal?.status === 403) && warnings.tryRemoveTokens(1)) {
      log.warn({ cause: refusal.message }, 'refused a caller');
    }
    response.status(refusal?.status ?? 500).json({ error: refusal?.message ?? 'podflight failed' });
  };
}

function refusalOf(error: unknown): BadRequest | undefined {
  if (error instanceof BadRequest) return error;
  const { status = 500 } = error as { status?: number };
  if (status === 413) return new BadRequest(`the body is larger than ${LARGEST_BODY_MIB} MiB`, status);
  if (status === 415) return new BadRequest(NOT_PLAIN, status);
  return status < 500 ? new BadRequest(NOT_JSON, status) : undefined;
}
