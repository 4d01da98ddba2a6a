import { setTimeout as sleep } from 'node:timers/promises';
import { LARGE, withNodes } from '../cluster/generate.mjs';
import { largeRequests } from '../cluster/large-requests.mjs';
import { PERSON, reviewMaker, reviewOf, rolloutMaker } from '../cluster/reviews.mjs';
import { eachOf, requestsOf, sendLoad } from '../support/load.mjs';
import { absoluteRow, interleaved, MIB, memoryOf, ROUNDS, ratioRow } from '../support/measure.mjs';
import { randomFrom } from '../support/random.mjs';
import { startCluster, startFixedReply, startPodflight } from '../support/servers.mjs';

const REVIEWS_PER_ROUND = 10_000;
const REVIEWS_PER_RELIST = 100_000;
const WARMING_ROUNDS = 2;
const STEADY_ROUNDS = 11;
const POLL_MS = 250;
const SETTLING_MS = 8000;

/** A fast answer counts only if it is the right one. */
function expectVerdict({ fault, isBare }, answer) {
  const isRight = fault ? answer.includes(fault) : !answer.includes('podflight') && !answer.includes('not-checked');
  if (!isRight || answer.includes('"allowed":false') !== (isBare && !!fault)) {
    throw new Error(`a ${isBare ? 'bare' : 'controlled'} pod with ${fault ?? 'no fault'} got ${answer}`);
  }
}

const figure = (results, name) => results.map((result) => result[name]);
const rateRow = (work, { podflight, express }, target) =>
  ratioRow(work, figure(podflight, 'perSecond'), figure(express, 'perSecond'), '/s', target);

export default async function* reviews() {
  const cluster = await startCluster(withNodes(Number(process.env.BENCH_NODES ?? LARGE.nodes)));
  const [podflight, express] = [await startPodflight(cluster.kubeconfig), await startFixedReply()];
  const makeReview = reviewMaker(cluster.plan);
  const fresh = (count) => requestsOf(Array.from({ length: count }, makeReview));
  let requests;
  /** express and then podflight answer the same new requests. */
  const rounds = (make, count, onAnswer, server = podflight) =>
    interleaved(
      {
        express() {
          requests = requestsOf(Array.from({ length: REVIEWS_PER_ROUND }, make));
          return sendLoad(express, eachOf(requests));
        },
        podflight: () => sendLoad(server, eachOf(requests), onAnswer),
      },
      count,
    );
  await rounds(makeReview, WARMING_ROUNDS);
  const steady = await rounds(makeReview, STEADY_ROUNDS, expectVerdict);
  const p99s = figure(steady.podflight, 'p99');
  yield rateRow('Reviews a second, every pod different', steady, { atLeast: 0.6 });
  yield ratioRow('Their p99', p99s, figure(steady.express, 'p99'), 'ms', { atMost: 3 });
  for (const hasNewImage of [true, false]) {
    const work = hasNewImage ? 'Reviews a second, as controllers send them' : 'The same without new images';
    yield rateRow(work, await rounds(rolloutMaker(cluster.plan, { hasNewImage }), ROUNDS, expectVerdict), {
      atLeast: 0.7,
    });
  }
  const { longest } = await interleaved({ longest: () => longestHoldUp(podflight, cluster.plan) });
  yield ratioRow('The longest that one review holds up the others', longest, p99s, 'ms', { atMost: 10 });
  const router = await startFixedReply({ isRouterOnly: true });
  yield rateRow(
    "A fixed reply from express's router without an app",
    await rounds(makeReview, ROUNDS, undefined, router),
  );
  router.stop();
  const busy = await interleaved(
    {
      quiet: () => sendLoad(podflight, eachOf(fresh(REVIEWS_PER_ROUND)), expectVerdict),
      relisting: () => duringRelist(cluster, podflight, fresh(REVIEWS_PER_RELIST)),
    },
    3,
  );
  const failed = await podflight.metric(/^podflight_not_checked_total.*reason="(error|overload|timeout)"/);
  const { peak } = memoryOf(podflight.pid);
  await Promise.all([podflight.stop(), express.stop(), cluster.stop()]);
  yield ratioRow('p99 during events and a relist', figure(busy.relisting, 'p99'), figure(busy.quiet, 'p99'), 'ms', {
    atMost: 5,
  });
  yield absoluteRow('Reviews failed or shed', failed, '', { atMost: 0 });
  yield absoluteRow('Peak memory under that load', peak / MIB, 'MiB', { atMost: 700 });
}

/** Sends each of the largest requests, beside a stream of the smallest. Gives the longest that a small one waited. */
async function longestHoldUp(podflight, plan) {
  const random = randomFrom(7);
  const bodyOf = (change) => requestsOf([{ body: reviewOf(change, PERSON, random) }]);
  const [idle] = bodyOf({
    operation: 'CREATE',
    object: { apiVersion: 'v1', kind: 'Endpoints', metadata: { name: 'a' } },
  });
  let isOver = false;
  const beside = sendLoad(podflight, () => (isOver ? undefined : idle), undefined, 1);
  for (const change of Object.values(largeRequests(plan)))
    await sendLoad(podflight, eachOf(bodyOf(change)), undefined, 1);
  isOver = true;
  return (await beside).longest;
}

/** Keeps the load up until the relist has ended. */
async function duringRelist(cluster, podflight, requests) {
  const relists = () => podflight.metric(/^podflight_\w*relists\w*\{.*"Pod"/);
  const before = await relists();
  await cluster.ask('churn', 500);
  await cluster.ask('expire');
  let isOver = false;
  const poll = setInterval(async () => {
    if ((await relists()) > before) isOver = true;
  }, POLL_MS);
  let index = 0;
  const result = await sendLoad(podflight, () => (isOver ? undefined : requests[index++ % requests.length]));
  clearInterval(poll);
  await cluster.ask('churn', 0);
  await caughtUp(podflight);
  return result;
}

/** The events of the relist's time are replayed after it, and the quiet run must not begin among them. */
async function caughtUp(podflight) {
  do await sleep(SETTLING_MS);
  while ((await podflight.metric(/^podflight_view_stale/)) > 0);
}
