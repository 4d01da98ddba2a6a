import { LARGE, scaled } from '../cluster/generate.mjs';
import { commandsOn } from '../support/engine.mjs';
import { interleaved, millisecondsOf, ratioRow } from '../support/measure.mjs';
import { snapshotOf } from '../support/servers.mjs';

const OWNERS_PER_KIND = 2000;

export default async function audit() {
  const [large, tenth] = [
    await commandsOn(await snapshotOf(LARGE)),
    await commandsOn(await snapshotOf(scaled(LARGE, 0.1))),
  ];
  const each = (kind) => {
    const owners = large.owners(kind).slice(0, OWNERS_PER_KIND);
    return async () => (await millisecondsOf(() => large.audit(owners))) / owners.length;
  };
  const runs = await interleaved(
    {
      tenth: () => millisecondsOf(() => tenth.audit()),
      large: () => millisecondsOf(() => large.audit()),
      sets: each('StatefulSet'),
      deployments: each('Deployment'),
    },
    3,
  );
  return [
    ratioRow('audit of ten times the cluster', runs.large, runs.tenth, 'ms', { atMost: 12 }),
    ratioRow('audit of a StatefulSet, against a Deployment', runs.sets, runs.deployments, 'ms', { atMost: 3 }),
  ];
}
