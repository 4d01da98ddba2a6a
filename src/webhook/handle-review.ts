import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { PING_ANNOTATION, PING_ANSWER } from '../kube/ping.js';
import { messageOf } from '../util/errors.js';
import { VERSION } from '../util/version.js';
import { refuseMistypedObjects, type Webhook, type WebhookRequest, type WebhookResponse } from './admission-review.js';
import type { EventRecorder } from './events.js';
import type { LoadShedder } from './load-shedder.js';
import type { Metrics } from './metrics.js';
import { notChecked, type Outcome, verdictOf } from './outcome.js';
import { responseOf } from './response.js';
import type { Reviewer } from './reviewer.js';
import type { Scorekeeper } from './score.js';
import { describeGaps } from './wording.js';

// The caller rounds its timeout up to a whole second.
const CALLER_MARGIN_MS = 1100;
// The share of the time that is reserved for sending the answer after the last read has timed out.
const RESPONSE_RESERVE = 0.1;

export interface ReviewHandlerParts {
  reviewer: Pick<Reviewer, Webhook>;
  isSynced(): boolean;
  load: LoadShedder;
  metrics: Metrics;
  log: Logger;
  events?: Pick<EventRecorder, 'record'>;
  score?: Pick<Scorekeeper, 'record'>;
}

export interface Call {
  webhook: Webhook;
  request: WebhookRequest;
  /** A time from `performance.now`. */
  receivedAt: number;
  timeoutMs: number;
}

const hasFailed = ({ gaps }: Outcome): boolean => gaps.some(({ cause }) => cause === 'error');

/**
 * Answers within the caller's timeout. Rejects only if the review is malformed. If podflight itself fails, the request
 * is allowed.
 */
export async function handleReview(parts: ReviewHandlerParts, call: Call): Promise<WebhookResponse> {
  const { uid, dryRun, object } = call.request;
  if (dryRun && object?.metadata?.annotations?.[PING_ANNOTATION]) {
    const state = parts.isSynced() ? '' : ', which has not finished reading the cluster';
    return { uid, allowed: true, warnings: [`${PING_ANSWER} ${hostname()}, version ${VERSION}${state}`] };
  }
  let outcome: Outcome;
  let response: WebhookResponse;
  let stack: string | undefined;
  try {
    outcome = await outcomeOf(parts, call);
    response = responseOf(uid, outcome);
  } catch (error) {
    stack = (error instanceof Error && error.stack) || messageOf(error);
    outcome = notChecked('error', 'podflight failed to review the request; its log has the cause');
    response = responseOf(uid, outcome);
  }
  if (hasFailed(outcome)) refuseMistypedObjects(call.request);
  record(parts, call, outcome, stack);
  return response;
}

async function outcomeOf({ reviewer, isSynced, load }: ReviewHandlerParts, call: Call): Promise<Outcome> {
  if (!isSynced()) return notChecked('not-synced', 'podflight has not finished reading the cluster');
  if (!load.admit()) return notChecked('overload', 'podflight is overloaded');
  const now = performance.now();
  const allowedMs = Math.max(call.timeoutMs / 2, call.timeoutMs - CALLER_MARGIN_MS);
  const leftMs = allowedMs - (now - call.receivedAt) - load.queuedMs();
  const tooLate = (): Outcome => notChecked('timeout', 'the review would have outlasted the timeout of the webhook');
  if (leftMs <= 0) return tooLate();
  let timer: NodeJS.Timeout | undefined;
  load.reviewsUnderWay++;
  try {
    return await new Promise<Outcome>((resolve, reject) => {
      timer = setTimeout(() => resolve(tooLate()), Math.ceil(leftMs));
      reviewer[call.webhook](call.request, now + leftMs * (1 - RESPONSE_RESERVE)).then(resolve, reject);
    });
  } finally {
    load.reviewsUnderWay--;
    clearTimeout(timer);
  }
}

function record(
  { metrics, log, events, score }: ReviewHandlerParts,
  call: Call,
  outcome: Outcome,
  stack?: string,
): void {
  const { webhook, request, receivedAt } = call;
  const verdict = verdictOf(outcome);
  const durationMs = performance.now() - receivedAt;
  metrics.countReview(webhook, verdict, outcome, durationMs / 1000);
  if (outcome.fact && !request.dryRun) events?.record(outcome.fact, outcome.findings);
  if (verdict !== 'denied' && !request.dryRun) score?.record(outcome);

  const findings = outcome.findings.filter(({ action }) => action !== 'off');
  const level = hasFailed(outcome) ? 'error' : findings.length > 0 ? 'info' : 'debug';
  if (!log.isLevelEnabled(level)) return;
  const { uid, operation, subResource, namespace, name, dryRun, userInfo, object, oldObject } = request;
  const kind = outcome.fact?.kind ?? (object ?? oldObject)?.kind;
  log[level](
    {
      webhook,
      uid,
      operation,
      subResource,
      kind,
      namespace,
      name,
      dryRun,
      user: userInfo?.username,
      verdict,
      findings: findings.map(({ check, certainty, doubts, action, field, message, because }) => ({
        check,
        certainty,
        doubts,
        action,
        field,
        message,
        because,
      })),
      notChecked: describeGaps(outcome.gaps),
      durationMs: Math.round(durationMs * 10) / 10,
      stack,
    },
    'reviewed',
  );
}
