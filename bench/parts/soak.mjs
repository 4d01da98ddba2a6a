import { LARGE } from '../cluster/generate.mjs';
import { reviewMaker } from '../cluster/reviews.mjs';
import { eachOf, requestsOf, sendLoad } from '../support/load.mjs';
import { absoluteRow, MIB, median, memoryOf, ratioRow } from '../support/measure.mjs';
import { startCluster, startPodflight } from '../support/servers.mjs';

const STEPS = 20;
const EVENTS = 1_000_000;
const REVIEWS = 100_000;

export default async function soak() {
  const cluster = await startCluster(LARGE);
  const podflight = await startPodflight(cluster.kubeconfig);
  const makeReview = reviewMaker(cluster.plan, { hasOwnImage: true });
  const samples = [];
  for (let step = 0; step < STEPS; step++) {
    await cluster.ask('flood', EVENTS / STEPS);
    await sendLoad(podflight, eachOf(requestsOf(Array.from({ length: REVIEWS / STEPS }, makeReview))));
    samples.push(memoryOf(podflight.pid).now);
  }
  const { peak } = memoryOf(podflight.pid);
  const probes = await podflight.metric(/^podflight_\w*probes_total.*"found"/);
  await Promise.all([podflight.stop(), cluster.stop()]);
  const quarter = (index) => [median(samples.slice((index * STEPS) / 4, ((index + 1) * STEPS) / 4))];
  return [
    absoluteRow('Images probed in the long run', probes, '', { atLeast: REVIEWS }),
    ratioRow('Memory in its last quarter, against its second', quarter(3), quarter(1), 'MB', { atMost: 1.1 }),
    absoluteRow('Its peak memory', peak / MIB, 'MiB', { atMost: 700 }),
  ];
}
