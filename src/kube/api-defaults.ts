// Models the API server's defaulting: pkg/apis/{core,apps,batch}/v1/defaults.go in kubernetes/kubernetes. Without it, a
// policy rule would see one object in `check` and a different one in the webhook.

import { defaultPullPolicy } from './containers.js';
import type { KubeObject, PodSpec } from './types.js';

type Fields = Record<string, unknown>;
type Filler = (fields: Fields) => Fields;

/**
 * Fills in `defaults`. Then runs the filler of each field in `children` that is set, or of each item if the field is a
 * list.
 */
function filler(defaults: Fields | Filler, children: Record<string, Filler> = {}): Filler {
  return (fields) => {
    const filled = { ...fields };
    for (const [key, value] of Object.entries(typeof defaults === 'function' ? defaults(fields) : defaults)) {
      if (value !== undefined) filled[key] ??= value;
    }
    for (const [key, fill] of Object.entries(children)) {
      const child = filled[key];
      if (Array.isArray(child)) filled[key] = child.map(fill);
      else if (child) filled[key] = fill(child as Fields);
    }
    return filled;
  };
}

const httpGet = filler({ path: '/', scheme: 'HTTP' });
const hook = filler({}, { httpGet });
const fieldRef = filler({ apiVersion: 'v1' });
const withMode = filler({ defaultMode: 0o644 });

const probe = filler(
  { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  { httpGet, grpc: filler({ service: '' }) },
);

const container = filler(
  ({ image = '' }) => ({
    imagePullPolicy: defaultPullPolicy(String(image)),
    resources: {},
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  }),
  {
    ports: filler({ protocol: 'TCP' }),
    env: filler({}, { valueFrom: filler({}, { fieldRef }) }),
    lifecycle: filler({}, { postStart: hook, preStop: hook }),
    livenessProbe: probe,
    readinessProbe: probe,
    startupProbe: probe,
  },
);

const volume = filler((fields) => (Object.keys(fields).length === 1 ? { emptyDir: {} } : {}), {
  secret: withMode,
  configMap: withMode,
  projected: withMode,
  downwardAPI: withMode,
  hostPath: filler({ type: '' }),
});

const templateSpec = filler(
  ({ serviceAccount, serviceAccountName }) => ({
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
    serviceAccount: serviceAccountName,
    serviceAccountName: serviceAccount,
  }),
  { containers: container, initContainers: container, volumes: volume },
);

const onHostNetwork = filler({}, { ports: filler(({ containerPort }) => ({ hostPort: containerPort })) });
const withHostPorts = filler({}, { containers: onHostNetwork, initContainers: onHostNetwork });

function podSpec(written: Fields): Fields {
  const spec = { enableServiceLinks: true, ...templateSpec(written) };
  return written.hostNetwork ? withHostPorts(spec) : spec;
}

const template = filler({}, { spec: templateSpec });

const rolling = (bounds: Fields): Filler =>
  filler(({ type = 'RollingUpdate' }) => ({ type, rollingUpdate: type === 'RollingUpdate' ? {} : undefined }), {
    rollingUpdate: filler(bounds),
  });

const SPECS: Record<string, Filler> = {
  Pod: podSpec,
  ReplicaSet: filler({ replicas: 1 }, { template }),
  ReplicationController: filler({ replicas: 1 }, { template }),
  Deployment: filler(
    { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: {} },
    { template, strategy: rolling({ maxSurge: '25%', maxUnavailable: '25%' }) },
  ),
  DaemonSet: filler(
    { revisionHistoryLimit: 10, updateStrategy: {} },
    { template, updateStrategy: rolling({ maxSurge: 0, maxUnavailable: 1 }) },
  ),
  StatefulSet: filler(
    {
      replicas: 1,
      revisionHistoryLimit: 10,
      podManagementPolicy: 'OrderedReady',
      persistentVolumeClaimRetentionPolicy: {},
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 0 } },
    },
    { template, persistentVolumeClaimRetentionPolicy: filler({ whenDeleted: 'Retain', whenScaled: 'Retain' }) },
  ),
  Job: filler(
    ({ parallelism, backoffLimitPerIndex, podFailurePolicy }) => ({
      completions: parallelism === undefined ? 1 : undefined,
      parallelism: 1,
      backoffLimit: backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
      completionMode: 'NonIndexed',
      manualSelector: false,
      podReplacementPolicy: podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
      suspend: false,
    }),
    { template },
  ),
  CronJob: filler(
    { concurrencyPolicy: 'Allow', suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 },
    { jobTemplate: filler({}, { spec: filler({}, { template }) }) },
  ),
};

export function withApiDefaults(object: KubeObject): KubeObject {
  const { kind = '', spec } = object;
  return spec && Object.hasOwn(SPECS, kind) ? { ...object, spec: SPECS[kind]?.(spec as Fields) } : object;
}

/** A Pod gets more defaults than a template does. */
export function withPodDefaults(spec: PodSpec): PodSpec {
  return podSpec({ ...spec }) as unknown as PodSpec;
}
