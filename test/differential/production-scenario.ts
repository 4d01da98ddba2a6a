// Random kubectl and helm operations in a messy namespace. The webhook and `check --live` judge, and the cluster decides.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { node, object } from '../support/objects.js';
import { unlessGone } from './api.js';
import { firstManifest, nextOperation } from './operations.js';
import { LONG_QUIET_MS, outcomeOf, QUIET_MS } from './outcome.js';
import { MUTATORS, UNREVIEWED } from './webhooks.js';
import { library, WORKLOAD_KINDS } from './world.js';

export const OPERATIONS = 'Operations, by the webhook';
const APPLIES = 'Applies, by `check --live`';
const OPERATIONS_PER_NAMESPACE = 14;
const DEAD = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'node.kubernetes.io/unreachable', effect }));
const SAVED_KINDS = [
  ...WORKLOAD_KINDS,
  'Job',
  'Pod',
  'ResourceQuota',
  'HorizontalPodAutoscaler',
  'Node',
  'MutatingWebhookConfiguration',
];

export const run = (program, args) =>
  new Promise((done) => execFile(program, args, (error, _, stderr) => done({ failed: error !== null, stderr })));

async function buildNamespace(dice, world, name, webhooks) {
  await world.addNamespace(name);
  const mutators = MUTATORS.filter(() => dice.chance(0.3));
  const nodes = dice.several(2, 4, (index) =>
    node(`${name}-${index}`, {
      labels: { cluster: name, pool: index === 0 ? 'a' : dice.pick('a', 'b') },
      allocatable: { cpu: dice.pick('2', '4', '4') },
      taints: dice.chance(mutators.includes('tenant') ? 0.8 : 0.2) ? [{ key: 'tenant', effect: 'NoSchedule' }] : [],
    }),
  );
  const quota = dice.maybe(0.25, () =>
    object(
      'v1',
      'ResourceQuota',
      'budget',
      { spec: { hard: { 'requests.cpu': dice.pick('2', '3', '5') } } },
      { namespace: name },
    ),
  );
  await world.add([...nodes, ...(quota ? [quota] : []), ...mutators.map((mutator) => webhooks.mutator(mutator, name))]);
  // A pod of the same second does not show that it has passed a new webhook.
  await sleep(1000);
  return nodes;
}

/** Runs the commands. If podflight denies one, runs it again unseen. Gives what podflight said, in the form of findings. */
async function perform(commands, namespace) {
  const said = [];
  for (const [program, ...args] of commands) {
    const { failed, stderr } = await run(program, [...args, '-n', namespace]);
    const isDenied = /podflight\.io\\?" denied/.test(stderr);
    if (failed && !isDenied) return undefined;
    const check = /\[([a-z-]+)\]/.exec(stderr)?.[1];
    if (check) said.push({ check, certainty: isDenied ? 'certain' : 'possible', message: stderr.trim() });
    if (!isDenied) continue;
    const as =
      program === 'helm'
        ? ['--kube-as-user', UNREVIEWED, '--kube-as-group', 'system:masters']
        : ['--as', UNREVIEWED, '--as-group', 'system:masters'];
    if ((await run(program, [...args, '-n', namespace, ...as])).failed) return undefined;
  }
  return said;
}

export async function productionScenario(dice, world, namespace, record, { webhooks }) {
  const { api } = world;
  const { check } = await library();
  const nodes = await buildNamespace(dice, world, namespace, webhooks);
  const apps = dice.several(1, 2, (index) => {
    const chart = join(webhooks.folder, namespace, `w${index}`);
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
    const applier = dice.pick('client', 'client', 'server', 'helm');
    return {
      manifest: firstManifest(dice, namespace, `w${index}`),
      chart,
      file: join(chart, 'templates/app.yaml'),
      applier,
    };
  });
  for (let step = 0; step < OPERATIONS_PER_NAMESPACE; step++) {
    // People attend to a stuck workload before they touch another.
    const app = apps.find(({ isStuck }) => isStuck) ?? dice.pick(...apps);
    const operation = nextOperation(dice, app, step);
    writeFileSync(operation.file, JSON.stringify(operation.manifest));
    const dead = dice.maybe(0.08, () => dice.pick(...nodes));
    if (dead) await api.patch(dead, { spec: { taints: [...dead.spec.taints, ...DEAD] } });
    await sleep(200);
    const cluster = (await Promise.all(SAVED_KINDS.map((kind) => api.list(kind, namespace)))).flat();
    const report = operation.isApply && (await check([operation.file], { live: true, namespace }));
    const said = await perform(operation.commands, namespace);
    // Stands in for the eviction that comes five minutes after a node dies.
    for (const pod of dead ? [...world.pods.values()] : []) {
      if (pod.spec.nodeName === dead.metadata.name && pod.metadata.ownerReferences?.[0].kind !== 'DaemonSet')
        await api.remove(pod);
    }
    if (said) {
      const outcome = await outcomeOf(
        world,
        [operation.manifest],
        said.length > 0 || app.isStuck ? QUIET_MS : LONG_QUIET_MS,
      );
      const verdict = {
        cluster,
        apply: [operation.manifest],
        ...outcome,
        observed: [operation.commands.map((words) => words.join(' ')).join('; '), ...outcome.observed],
      };
      // If the workload was stuck already, or has just lost a node, a stall is not the operation's doing.
      const isNotItsDoing = outcome.isStuck && (app.isStuck || dead);
      if (said.length > 0 || !isNotItsDoing) record(step, { ...verdict, group: OPERATIONS, findings: said });
      if (report && (report.findings.length > 0 || !isNotItsDoing))
        record(`${step}.check`, { ...verdict, group: APPLIES, findings: report.findings });
      if (operation.manifest.kind === 'Job')
        await world.removeAll(['Job', 'Pod'], ({ metadata }) => metadata.name.startsWith('job'));
      else Object.assign(app, { isStuck: outcome.isStuck, exists: true });
    }
    if (!dead) continue;
    await api.patch(dead, { spec: { taints: dead.spec.taints } }).catch(unlessGone);
    for (const one of apps.filter(({ exists }) => exists))
      one.isStuck = (await outcomeOf(world, [one.manifest], QUIET_MS)).isStuck;
  }
  await world.removeAll(['HorizontalPodAutoscaler', 'Secret']);
}
