// With `--dry-run-pods`, the pod that the API server returned takes the place of podflight's own prediction.

import type { Subject } from '../../checks/subject.js';
import type { DryRun } from '../../cluster/dry-runs.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { withoutReplacedVolumes } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { shortHash } from '../../util/hash.js';

/** Undefined if dry runs are off, if the subject needs none, or if the answer has not come yet. */
export function dryRunOf(
  { dryRuns }: ClusterView,
  { object, raw, pod, replicas, isAdmitted }: Subject,
): DryRun | undefined {
  if (!dryRuns || isAdmitted || replicas === 0 || object.podSetOf?.buildsPods) return undefined;
  const version = object.kind === 'Pod' ? shortHash(JSON.stringify(raw ?? '')) : object.fingerprint;
  const key = `${refKey(object)} ${version}`;
  const answer = dryRuns.answers.get(key);
  if (!answer) dryRuns.wanted.set(key, { workload: object, raw, labels: pod.labels });
  return answer;
}

/** What the template has keeps its place in each list, so that findings point at the right field. */
function inOrderOf<T extends { name: string }>(written: readonly T[] = [], returned: readonly T[] = []): T[] {
  const positions = new Map(written.map(({ name }, index) => [name, index]));
  const positionOf = ({ name }: T): number => positions.get(name) ?? written.length;
  return returned.toSorted((a, b) => positionOf(a) - positionOf(b));
}

export function asReturned({ object, pod }: Subject, returned: PodFact): PodTemplateFact {
  const { containers, initContainers, volumes, tolerations = [] } = withoutReplacedVolumes(returned.spec, object);
  // A DaemonSet's controller adds tolerations of its own.
  const added = object.kind === 'DaemonSet' ? (pod.spec.tolerations ?? []) : [];
  const spec = {
    ...returned.spec,
    containers: inOrderOf(pod.spec.containers, containers),
    initContainers: inOrderOf(pod.spec.initContainers, initContainers),
    volumes: inOrderOf(pod.spec.volumes, volumes),
    tolerations: [...tolerations, ...added],
  };
  return { ...pod, labels: returned.labels, annotations: returned.annotations, spec };
}
