// What people do to a workload in production.
import { writeFileSync } from 'node:fs';
import { object } from '../support/objects.js';

const TOLERATION = { key: 'tenant', operator: 'Exists' };
const DELETE_FIRST = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };

/** Every pod selects its namespace's nodes, so that scenarios can run side by side. */
function podSpec(dice, cluster, owner, risk) {
  const apart = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { owner } } };
  return {
    nodeSelector: { cluster, pool: dice.maybe(risk, () => dice.pick('a', 'a', 'b', 'gone')) },
    tolerations: dice.maybe(0.5, () => [TOLERATION]),
    affinity: dice.maybe(risk / 2, () => ({
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] },
    })),
    containers: [
      {
        name: 'app',
        image: 'registry.test/app:1',
        ports: dice.maybe(risk, () => [{ containerPort: 80, hostPort: dice.pick(80, 81) }]),
        resources: {
          requests: { cpu: dice.chance(risk) ? dice.pick('1', '1500m', '3', '5') : dice.pick('100m', '500m') },
        },
      },
    ],
  };
}

export function firstManifest(
  dice,
  namespace,
  owner,
  kind = dice.pick('Deployment', 'Deployment', 'Deployment', 'StatefulSet', 'DaemonSet'),
) {
  const template = { metadata: { labels: { owner } }, spec: podSpec(dice, namespace, owner, 0.3) };
  if (kind === 'Job')
    return object(
      'batch/v1',
      kind,
      owner,
      { spec: { template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } } },
      { namespace },
    );
  const replicas = kind === 'DaemonSet' ? undefined : dice.pick(undefined, 1, 2, 3);
  const serviceName = kind === 'StatefulSet' ? owner : undefined;
  return object(
    'apps/v1',
    kind,
    owner,
    { spec: { replicas, serviceName, selector: { matchLabels: { owner } }, template } },
    { namespace },
  );
}

function edited(dice, { manifest, isStuck }) {
  const next = structuredClone(manifest);
  const { spec, metadata, kind } = next;
  const edit = isStuck
    ? dice.pick('repair', 'repair', 'rewrite', 'release')
    : dice.pick('release', 'release', 'rewrite', 'scale', 'none');
  if (edit === 'release') spec.template.spec.containers[0].image += '1';
  if (edit === 'rewrite' || edit === 'repair')
    spec.template.spec = podSpec(dice, metadata.namespace, metadata.name, edit === 'repair' ? 0 : 0.35);
  if (edit === 'scale' && kind !== 'DaemonSet') spec.replicas = dice.pick(undefined, 1, 2, 3, 4);
  return next;
}

function applying({ applier, file, chart, manifest }) {
  if (applier === 'helm') return ['helm', 'upgrade', '--install', manifest.metadata.name, chart];
  return ['kubectl', 'apply', '-f', file, ...(applier === 'server' ? ['--server-side', '--force-conflicts'] : [])];
}

function patchFor(dice, kind) {
  const spec = dice.pick(
    { tolerations: [TOLERATION] },
    { nodeSelector: { pool: dice.pick('a', 'b') } },
    { containers: [{ name: 'app', resources: { requests: { cpu: dice.pick('100m', '2') } } }] },
  );
  return JSON.stringify({
    spec: kind === 'Deployment' && dice.chance(0.3) ? { strategy: DELETE_FIRST } : { template: { spec } },
  });
}

/** The commands of the next operation, and the manifest that `file` must hold for them. It may edit the app's manifest. */
export function nextOperation(dice, app, step) {
  const { kind, metadata } = app.manifest;
  const target = `${kind.toLowerCase()}/${metadata.name}`;
  const kubectl = (...args) => ['kubectl', ...args];
  const choices = ['apply', 'apply', 'apply', 'apply', 'patch', 'patch', 'restart', 'undo', 'job'];
  if (kind !== 'DaemonSet') choices.push('scale', 'scale', 'autoscale');
  if (app.applier === 'client') choices.push('replace', 'restore');
  const choice = app.exists ? dice.pick(...choices) : 'apply';
  if (choice === 'job') {
    const file = `${app.chart}/job.json`;
    return {
      file,
      manifest: firstManifest(dice, metadata.namespace, `job-${step}`, 'Job'),
      isApply: true,
      commands: [kubectl('create', '-f', file)],
    };
  }
  if (app.exists && ['apply', 'replace', 'autoscale'].includes(choice)) app.manifest = edited(dice, app);
  const commands = {
    apply: () => [applying(app)],
    patch: () => [kubectl('patch', target, '-p', patchFor(dice, kind))],
    restart: () => [kubectl('rollout', 'restart', target)],
    undo: () => [app.applier === 'helm' ? ['helm', 'rollback', metadata.name] : kubectl('rollout', 'undo', target)],
    scale: () => [kubectl('scale', target, `--replicas=${dice.between(0, 5)}`)],
    replace: () => [kubectl('replace', '--force', '--save-config', '-f', app.file)],
    restore: () => [kubectl('delete', target, '--cascade=orphan'), applying(app)],
    autoscale() {
      // The HPA holds the replicas that the workload has, or lowers them. It has no metrics to raise them by.
      const spec = {
        scaleTargetRef: { apiVersion: 'apps/v1', kind, name: metadata.name },
        minReplicas: 1,
        maxReplicas: dice.between(1, 3),
      };
      const file = `${app.chart}/autoscaler.json`;
      writeFileSync(
        file,
        JSON.stringify(
          object(
            'autoscaling/v2',
            'HorizontalPodAutoscaler',
            metadata.name,
            { spec },
            { namespace: metadata.namespace },
          ),
        ),
      );
      return [kubectl('apply', '-f', file), applying(app)];
    },
  }[choice]();
  return { file: app.file, manifest: app.manifest, isApply: choice === 'apply', commands };
}
