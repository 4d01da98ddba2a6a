// Decides whether admission may change the fields that a finding rests on.

import type { AdmittedField } from '../../checks/admitted-fields.js';
import { ADMITTED_FIELDS } from '../../checks/admitted-fields.js';
import type { Doubt } from '../../checks/doubt.js';
import type { Subject } from '../../checks/subject.js';
import { podCreation } from '../../cluster/admission-match.js';
import { describeRef } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { findVerticalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { namespacesWithPods } from '../../cluster/indexes/pod-labels.js';
import { topOwner } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';
import { isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import type { Toleration } from '../../kube/types.js';
import { ownSample } from './carry-over.js';
import type { Mutator } from './mutators.js';
import { hasPassed, mutatorsFor } from './mutators.js';
import type { Sample } from './samples.js';
import { isSameValue, newestFirst, samplesAmong } from './samples.js';

const MOST_NAMESPACES_TRIED = 200;

/** Says why admission may change each field of one subject's pods. It looks at other pods only when it is asked. */
export class AdmissionDoubts {
  private readonly mutators: readonly Mutator[];
  private readonly own: Sample | undefined;
  private others: Sample[] | undefined;

  constructor(
    private readonly view: ClusterView,
    private readonly subject: Subject,
  ) {
    this.mutators = mutatorsFor(view, subject.object.namespace, subject.pod.labels);
    this.own = ownSample(view, subject);
  }
  about(fields: readonly AdmittedField[]): Doubt[] {
    const [seen] = fields.flatMap((field) => this.seenChange(field) ?? []);
    if (seen) return [{ code: 'admission', text: seen }];
    for (const field of fields) {
      const isShownBy = (samples: readonly Sample[], mutator: Mutator): boolean =>
        this.isShownBy(
          samples.filter((sample) => lacksAsMuch(sample.expected, this.subject.pod.spec, field)),
          mutator,
        );
      const own = this.own ? [this.own] : [];
      const unshown = this.mutators.find(
        (mutator) => !isShownBy(own, mutator) && !isShownBy(this.otherSamples(), mutator),
      );
      const text = `${unshown?.name} may change the pod's ${ADMITTED_FIELDS[field]}, and no running pod shows what it does`;
      if (unshown) return [{ code: 'admission', text }];
    }
    return [];
  }

  private isShownBy(samples: readonly Sample[], mutator: Mutator): boolean {
    return samples.some((sample) => hasPassed(this.view, sample, mutator));
  }

  private seenChange(field: AdmittedField): string | undefined {
    const { view, subject, own } = this;
    const name = ADMITTED_FIELDS[field];
    const autoscaler = field === 'resources' && findVerticalAutoscaler(view, topOwner(view, subject.object));
    if (autoscaler) return `${describeRef(autoscaler)} sets the requests of its pods`;
    const isFollowed =
      field === 'tolerations' && own?.addedTolerations.every((one) => subject.pod.spec.tolerations?.includes(one));
    if (own?.changed.includes(field) && !isFollowed) return `admission changed the ${name} of its pod ${own.pod.name}`;
    if (
      own &&
      this.mutators.every((mutator) => this.isShownBy([own], mutator)) &&
      asksAlike(own.expected, subject.pod.spec) &&
      lacksAsMuch(own.expected, subject.pod.spec, field)
    )
      return undefined;
    const other = this.otherSamples().find(
      (sample) => sample.changed.includes(field) && this.mayHappenToo(sample, field),
    );
    if (!other) return undefined;
    const where =
      other.pod.namespace === subject.object.namespace ? `pod ${other.pod.name}` : 'a pod in another namespace';
    return `admission changed the ${name} of ${where}, and may do the same here`;
  }

  private mayHappenToo({ pod, addedTolerations }: Sample, field: AdmittedField): boolean {
    if (field === 'resources') return !findVerticalAutoscaler(this.view, topOwner(this.view, pod));
    // The tolerations for a pod's devices are followed by a rule of their own.
    const isOwnNeed = ({ key = '' }: Toleration): boolean => schedulerRequests(pod.spec).has(key);
    return field !== 'tolerations' || !addedTolerations.every(isOwnNeed);
  }

  /** The namespace's pods. For a mutator that none of them has passed, pods of other namespaces that it matches. */
  private otherSamples(): Sample[] {
    if (this.others) return this.others;
    const { view, subject, own } = this;
    const samplesIn = (namespace: string): Sample[] =>
      samplesAmong(view, newestFirst(view.list('Pod', namespace)), subject.previous);
    const samples = samplesIn(subject.object.namespace).filter(
      ({ pod }) => pod.controller?.name !== own?.pod.controller?.name,
    );
    for (const mutator of this.mutators) {
      if (this.isShownBy(own ? [own, ...samples] : samples, mutator)) continue;
      const matched = [...namespacesWithPods(view)]
        .sort()
        .slice(0, MOST_NAMESPACES_TRIED)
        .filter((namespace) => mutator.matches(podCreation(view, namespace, subject.pod.labels)));
      for (const namespace of matched) {
        const passed = samplesIn(namespace).filter((sample) => hasPassed(view, sample, mutator));
        samples.push(...passed);
        if (passed.length > 0) break;
      }
    }
    this.others = samples;
    return samples;
  }
}

/** Mutators often act only on pods that select a certain label, or request a certain resource. */
function asksAlike(before: PodSpecFact, now: PodSpecFact): boolean {
  const asked = (spec: PodSpecFact): unknown => ({
    nodeSelector: spec.nodeSelector,
    nodeAffinity: spec.affinity?.nodeAffinity,
    devices: [...schedulerRequests(spec).keys()].filter(isExtendedResource),
  });
  return isSameValue(asked(before), asked(now));
}

/** A mutator that fills in what is missing leaves no trace on a pod that has it already. */
function lacksAsMuch(sample: PodSpecFact, next: PodSpecFact, field: AdmittedField): boolean {
  const stated = (spec: PodSpecFact): string[] => {
    if (field === 'tolerations')
      return (spec.tolerations ?? [])
        .map(({ key = '' }) => key)
        .filter((key) => !key.startsWith('node.kubernetes.io/'));
    const contexts =
      field === 'securityContext' ? [spec, ...spec.containers].map(({ securityContext }) => securityContext) : [];
    return contexts.flatMap((context) => Object.keys(context ?? {}));
  };
  return stated(sample).every((name) => stated(next).includes(name));
}
