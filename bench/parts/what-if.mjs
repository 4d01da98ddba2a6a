import { LARGE, withNodes } from '../cluster/generate.mjs';
import { commandsOn } from '../support/engine.mjs';
import { interleaved, millisecondsOf, ratioRow } from '../support/measure.mjs';
import { snapshotOf } from '../support/servers.mjs';

const DRAINS_PER_ROUND = 20;

export default async function whatIf() {
  const commands = await commandsOn(await snapshotOf(withNodes(Number(process.env.BENCH_NODES ?? LARGE.nodes))));
  const nodes = commands.scenarios('node');
  const zones = commands.scenarios('topology.kubernetes.io/zone');
  const timeEach = async (kind, scenarios) =>
    (await millisecondsOf(() => commands.whatIf(kind, scenarios))) / scenarios.length;
  const spread = (round) => nodes.filter((_, index) => index % Math.floor(nodes.length / DRAINS_PER_ROUND) === round);
  const { audit, drain, outage, each } = await interleaved(
    {
      audit: () => millisecondsOf(() => commands.audit()),
      drain: (round) => timeEach('drain', spread(round)),
      outage: (round) => timeEach('outage', [zones[round]]),
      each: () => millisecondsOf(() => commands.whatIf('drain', nodes)),
    },
    Number(process.env.BENCH_ROUNDS ?? zones.length),
  );
  return [
    ratioRow('The drain of one node, against audit', drain, audit, 'ms', { atMost: 0.01 }),
    ratioRow('The outage of one zone, against audit', outage, audit, 'ms', { atMost: 1 }),
    ratioRow('The drain of each node, against audit', each, audit, 'ms', { atMost: 3 }),
  ];
}
