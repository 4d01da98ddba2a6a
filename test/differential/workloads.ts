import { object } from '../support/objects.js';
import { APPS, randomLabels, randomPodSpec } from './placement.js';
import { randomClaimSpec } from './storage.js';

/** Half may use any node, so that what stops them is other pods, and more of them live to be updated. */
function templateSpec(dice, scene, app) {
  const spec = randomPodSpec(dice, scene, app, 0.65);
  if (dice.chance(0.5)) return spec;
  const affinity = { ...spec.affinity, nodeAffinity: undefined };
  return { ...spec, affinity, nodeSelector: undefined, tolerations: [{ operator: 'Exists' }] };
}

function rollingLimits(dice) {
  const maxSurge = dice.pick(0, 1, 2, '25%', '100%');
  return { maxSurge, maxUnavailable: dice.pick(...(maxSurge === 0 ? [] : [0, 0]), 1, 2, '25%', '50%') };
}

function strategyOf(dice, kind) {
  if (kind === 'Deployment') {
    const rolling = { type: 'RollingUpdate', rollingUpdate: rollingLimits(dice) };
    return { strategy: dice.pick(undefined, undefined, rolling, rolling, { type: 'Recreate' }) };
  }
  const rollingUpdate =
    kind === 'DaemonSet'
      ? dice.pick({ maxSurge: dice.pick(1, '50%'), maxUnavailable: 0 }, { maxUnavailable: dice.pick(1, '50%') })
      : { partition: dice.pick(0, 0, 0, 1) };
  return { updateStrategy: { type: 'RollingUpdate', rollingUpdate } };
}

export function randomWorkload(dice, scene, name) {
  const kind = dice.pick('Deployment', 'Deployment', 'Deployment', 'StatefulSet', 'StatefulSet', 'DaemonSet');
  const app = dice.pick(...APPS);
  const template = {
    metadata: { labels: { ...randomLabels(dice, app), owner: name } },
    spec: templateSpec(dice, scene, app),
  };
  const spec = { selector: { matchLabels: { owner: name } }, template, ...strategyOf(dice, kind) };
  if (kind !== 'DaemonSet') spec.replicas = dice.pick(1, 2, 2, 3, 3, 4, 6);
  if (kind === 'StatefulSet') {
    spec.podManagementPolicy = dice.pick('OrderedReady', 'Parallel');
    spec.volumeClaimTemplates = dice.maybe(0.4, () => [{ metadata: { name: 'data' }, spec: randomClaimSpec(dice) }]);
  }
  if (dice.chance(0.05)) {
    template.spec.volumes.push({
      name: 'scratch',
      ephemeral: { volumeClaimTemplate: { spec: randomClaimSpec(dice) } },
    });
  }
  return object('apps/v1', kind, name, { spec }, { namespace: scene.namespaces[0] });
}

/** The workload after one or two of the edits that people make. */
export function randomUpdate(dice, scene, workload) {
  const { kind, spec } = structuredClone(workload);
  const [app] = spec.template.spec.containers;
  const release = () => Object.assign(app, { image: `${app.image}1` });
  const resize = () => Object.assign(app, { resources: { requests: { cpu: dice.pick('100m', '500m', '1', '2') } } });
  const scale = () =>
    kind !== 'DaemonSet' && Object.assign(spec, { replicas: Math.max(0, spec.replicas + dice.pick(-1, 1, 1, 2)) });
  const rewrite = () =>
    Object.assign(spec.template, { spec: templateSpec(dice, scene, spec.template.metadata.labels.app) });
  for (const edit of new Set(
    dice.several(1, dice.pick(1, 1, 2), () => dice.pick(release, release, release, resize, scale, rewrite)),
  ))
    edit();
  return { ...workload, spec: { ...spec, ...dice.maybe(0.3, () => strategyOf(dice, kind)) } };
}

/** Quotas that a few replicas fill, and defaults so that containers need not state their requests. */
export function randomBudget(dice, namespace) {
  const hard = dice.pick(
    { pods: dice.between(2, 7) },
    { 'count/pods': dice.between(2, 7) },
    { 'requests.cpu': dice.pick('1', '1500m', '2', '3', '4') },
    { 'requests.cpu': dice.pick('2', '3', '6'), 'requests.memory': '4Gi' },
    { 'requests.storage': `${dice.between(8, 12)}Gi`, 'count/replicasets.apps': dice.between(1, 3) },
  );
  const limits = [{ type: 'Container', defaultRequest: { cpu: '500m', memory: '256Mi' } }];
  return [
    object('v1', 'ResourceQuota', 'budget', { spec: { hard } }, { namespace }),
    ...(dice.chance(0.85) ? [object('v1', 'LimitRange', 'defaults', { spec: { limits } }, { namespace })] : []),
  ];
}

/** By the rules of `kubectl rollout status`, and with no pod left over. */
export function isRolledOut({ kind, metadata, spec, status = {} }) {
  if (kind === 'Job') return status.ready === spec.parallelism;
  if (status.observedGeneration !== metadata.generation) return false;
  const all = (wanted, ...fields) => fields.every((field) => (status[field] ?? 0) === wanted);
  if (kind === 'Deployment') return all(spec.replicas, 'replicas', 'updatedReplicas', 'availableReplicas');
  if (kind === 'DaemonSet') return all(status.desiredNumberScheduled, 'updatedNumberScheduled', 'numberAvailable');
  const updated = spec.replicas - (spec.updateStrategy.rollingUpdate?.partition ?? 0);
  return all(spec.replicas, 'replicas', 'readyReplicas') && (status.updatedReplicas ?? 0) >= updated;
}
