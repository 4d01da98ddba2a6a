import type { Subject } from '../../checks/subject.js';
import { keptAnnotations } from '../../cluster/facts/annotations.js';
import { type PodSpecFact, projectPodSpec } from '../../cluster/facts/pod-spec.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { mergeFields } from '../../kube/strategic-merge.js';
import type { PodSpec } from '../../kube/types.js';
import { valueAt } from '../../util/json.js';
import type { Policy } from '../policy.js';
import { type PodObject, type ResolvedPod, resolvePod } from '../rules/pod.js';
import { mutate } from './mutate.js';

/** Applies the policy's mutations to pod templates in one review, so that checks and rules see the final pods. */
export class TemplateMutator {
  private readonly pods = new Map<Subject['object'], ResolvedPod>();
  private readonly mutated = new Map<Subject['object'], PodObject>();

  constructor(private readonly policy: Policy) {}

  mutate(subject: Subject, view: ClusterView): PodTemplateFact {
    if (subject.isAdmitted) return subject.pod;
    const before = resolvePod(subject);
    const after = mutate(this.policy, before, view);
    if (after.mutations.length === 0) return subject.pod;
    if (after.isWhole) this.mutated.set(subject.object, after.pod);
    const { metadata, spec } = after.pod;
    const kept = valueAt(subject.previous?.ownership?.others, 'template', 'spec');
    return {
      labels: metadata.labels ?? {},
      annotations: keptAnnotations(metadata.annotations) ?? {},
      // The manifest lacks the fields that an apply keeps.
      spec: after.isWhole ? mergeFields(kept, withChanges(subject.pod.spec, before.pod.spec, spec)) : spec,
    };
  }

  podOf(subject: Subject): ResolvedPod {
    const pod = this.pods.get(subject.object) ?? resolvePod(subject, this.mutated.get(subject.object));
    this.pods.set(subject.object, pod);
    return pod;
  }
}

/**
 * Copies only the changed fields, because the engine's pod has parts that the template lacks, such as claim volumes.
 */
function withChanges(fact: PodSpecFact, before: PodSpec, after: PodSpec): PodSpecFact {
  const projected = projectPodSpec(after, false);
  const fields = Object.keys({ ...before, ...after }) as (keyof PodSpec)[];
  const changed = fields.filter((field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]));
  const spec = { ...fact, ...Object.fromEntries(changed.map((field) => [field, projected[field]])) };
  if (!changed.includes('volumes')) return spec;
  if (!changed.includes('volumes')) return spec;
  const added = fact.volumes?.filter(({ name }) => !before.volumes?.some((written) => written.name === name));
  return { ...spec, volumes: [...(spec.volumes ?? []), ...(added ?? [])] };
}
