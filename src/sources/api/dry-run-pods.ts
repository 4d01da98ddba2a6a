// Submits the pod of a workload to the API server as a dry run, which passes admission and stores nothing.

import { setTimeout as sleep } from 'node:timers/promises';
import type { DryRun, DryRunRequest, DryRuns } from '../../cluster/dry-runs.js';
import { toFact } from '../../cluster/facts/fact.js';
import { refOf } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { podSpecPath } from '../../cluster/facts/workload.js';
import { gapOf } from '../../cluster/gap.js';
import type { Kind } from '../../cluster/kinds.js';
import { BUILT_IN_KINDS, isBuiltIn } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import { messageOf } from '../../util/errors.js';
import { fieldsOf, mapsOf } from '../../util/json.js';
import { ApiError } from './api-error.js';
import type { ApiClient } from './client.js';
import { discover } from './discovery.js';

/** At most 20 requests a second, one at a time. */
const PAUSE_MS = 50;
const LONGEST_PREFIX = 50;
const NO_UID = '00000000-0000-0000-0000-000000000000';
const NO_RIGHT = /cannot create resource "pods"/;

/** The workload as the cluster has it. */
async function read(client: ApiClient, workload: DryRunRequest['workload']): Promise<KubeObject | undefined> {
  const { kind, namespace, name } = refOf(workload);
  const resource = isBuiltIn(kind) ? BUILT_IN_KINDS[kind] : await discover(client, kind as Kind);
  return resource && client.get(resource, namespace, name);
}
function podOf({ workload, labels }: DryRunRequest, raw: KubeObject): KubeObject | undefined {
  const { kind, name, namespace, podSetOf } = workload;
  const path = (podSetOf?.paths['spec.template'] ?? podSpecPath(kind).replace(/\.?spec$/, '')).replace(
    /\[(\d+)\]/g,
    '.$1',
  );
  const template = fieldsOf(path ? path.split('.').reduce<unknown>((value, key) => Object(value)[key], raw) : raw);
  if (!template.spec) return undefined;
  const spec = fieldsOf(template.spec);
  const claims = (kind === 'Pod' ? [] : (workload.claimTemplates ?? [])).map((claim) => claim.name);
  const volumes = [
    ...mapsOf(spec.volumes).filter((volume) => !claims.includes(String(volume.name))),
    ...claims.map((claim) => ({ name: claim, persistentVolumeClaim: { claimName: `${claim}-${name}-0` } })),
  ];
  // Policies and podflight's own webhook tell a controller's pod from a person's by its owner.
  const owner = kind === 'Deployment' ? 'ReplicaSet' : kind === 'CronJob' ? 'Job' : kind;
  const apiVersion = owner === 'Job' ? 'batch/v1' : owner === 'ReplicationController' ? 'v1' : 'apps/v1';
  const ownerReferences =
    kind === 'Pod' ? undefined : [{ apiVersion, kind: owner, name, uid: NO_UID, controller: true }];
  const { annotations } = fieldsOf(template.metadata) as NonNullable<KubeObject['metadata']>;
  const metadata = {
    generateName: `${name.slice(0, LONGEST_PREFIX)}-`,
    namespace,
    labels,
    annotations,
    ownerReferences,
  };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, volumes } };
}

async function submit(client: ApiClient, request: DryRunRequest): Promise<DryRun> {
  const { namespace } = request.workload;
  const raw = request.raw ?? (await read(client, request.workload).catch(() => undefined));
  const pod = raw && podOf(request, raw);
  if (!pod) return { gap: gapOf('not-in-view', 'there was no dry run, because its template could not be read') };
  try {
    return { pod: toFact(await client.create(BUILT_IN_KINDS.Pod, pod, { dryRun: true })) as PodFact };
  } catch (error) {
    if (error instanceof ApiError && NO_RIGHT.test(error.reason)) {
      return {
        gap: gapOf(
          'hidden',
          `there was no dry run, because it needs the right to create pods in namespace ${namespace}`,
        ),
      };
    }
    if (error instanceof ApiError && isRefusal(error))
      return { refusal: error.reason.replace(/^pods? "[^"]*" is forbidden: /i, '') };
    return { gap: gapOf('hidden', `the dry run failed: ${messageOf(error)}`) };
  }
}

const isRefusal = ({ status = 0, reason }: ApiError): boolean =>
  [400, 403, 404, 422].includes(status) || /webhook/.test(reason);

/** Runs `work` until it wants no further dry run. */
export async function withDryRuns<T>(client: ApiClient, dryRuns: DryRuns, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const result = await work();
    if (dryRuns.wanted.size === 0) return result;
    for (const [key, request] of dryRuns.wanted) {
      const [answer] = await Promise.all([submit(client, request), sleep(PAUSE_MS)]);
      dryRuns.answers.set(key, answer);
    }
    dryRuns.wanted.clear();
  }
}
