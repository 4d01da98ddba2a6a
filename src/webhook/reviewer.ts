import type { ImageLookup } from '../checks/images/image-facts.js';
import { describeRef } from '../cluster/facts/meta.js';
import type { Kind } from '../cluster/kinds.js';
import { BUILT_IN_KINDS, isBuiltIn } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import { mirroredFor } from '../policy/mutation/mutate.js';
import { mutationPatch } from '../policy/mutation/patch.js';
import { mutatesPods, type Policy } from '../policy/policy.js';
import { review } from '../policy/review.js';
import type { PodObject } from '../policy/rules/pod.js';
import type { Resolve } from '../run/runtime.js';
import type { ApiClient } from '../sources/api/client.js';
import type { LiveReader } from '../sources/api/live-reader.js';
import { withTimeout } from '../sources/timeout.js';
import { messageOf } from '../util/errors.js';
import type { WebhookRequest } from './admission-review.js';
import {
  type Admission,
  admissionOf,
  admissionRequestOf,
  scaledKind,
  scalingInView,
  scalingOfObject,
} from './change.js';
import { type Confirmed, Confirmer, type Reviewed } from './confirmer.js';
import { addedDebugContainers, isDebugging } from './debug-containers.js';
import { notChecked, type Outcome, SKIPPED } from './outcome.js';
import { type Evaluated, SiblingReviews } from './sibling-reviews.js';

// Probes get part of the time, so that some is left to confirm a denial.
const PROBE_SHARE = 0.5;
const LONGEST_PROBE_WAIT_MS = 2000;

export interface ReviewerParts {
  view: ClusterView;
  policy(): Policy;
  /** Absent when the view comes from files. */
  client?: ApiClient;
  reader?: LiveReader;
  resolve: Resolve;
}

/** Turns admission requests into outcomes. Deadlines are times from `performance.now`. */
export class Reviewer {
  private readonly confirmer: Confirmer;
  private readonly siblings: SiblingReviews;

  constructor(private readonly parts: ReviewerParts) {
    this.confirmer = new Confirmer(parts.view, parts.reader);
    this.siblings = new SiblingReviews(parts.view);
  }

  async validate(incoming: WebhookRequest, deadline: number): Promise<Outcome> {
    const { workloads } = this.parts.policy().declared;
    const kind = scaledKind(incoming, workloads);
    const admission = kind
      ? await this.scaling(incoming, kind, deadline)
      : admissionOf(incoming, Date.now(), workloads);
    if (!admission) return SKIPPED;
    if (typeof admission === 'string') return notChecked('not-in-view', admission);
    const policy = this.parts.policy();
    return this.siblings.outcomeOf(admission, policy, () => this.evaluated(admission, policy, deadline));
  }

  private async evaluated({ fact, change, request }: Admission, policy: Policy, deadline: number): Promise<Evaluated> {
    const { view } = this.parts;
    const { result, findings, gaps } = await this.confirmed(
      (images) => ({ decision: review(policy, change, view, request, images), generation: view.generation }),
      { deadline, mayDeny: true },
    );
    const outcome = {
      fact,
      previous: change.applied[0]?.previous,
      findings,
      gaps: [...gaps, ...result.decision.notChecked],
    };
    return { outcome, generation: result.generation };
  }

  /** Returns only a patch. `validate` reports the pod's findings, after all mutating webhooks have run. */
  async mutate(incoming: WebhookRequest, deadline: number): Promise<Outcome> {
    const { object, operation, subResource, namespace } = incoming;
    const policy = this.parts.policy();
    if (isDebugging(incoming)) return this.mirrorDebugContainers(incoming);
    if (object?.kind !== 'Pod' || operation !== 'CREATE' || subResource || !mutatesPods(policy)) return SKIPPED;
    if (object.metadata) object.metadata.namespace ||= namespace;
    const request = admissionRequestOf(incoming, Date.now());
    const { result } = await this.confirmed(
      (images) => mutationPatch(policy, object, this.parts.view, request, images),
      { deadline, mayDeny: false },
    );
    return { findings: [], gaps: [], patch: result.patch, mutations: result.mutations };
  }

  private mirrorDebugContainers(incoming: WebhookRequest): Outcome {
    const rewrites = addedDebugContainers(incoming).flatMap(([index, { image = '' }]) => {
      const value = mirroredFor(this.parts.policy(), incoming.object as PodObject, image, this.parts.view);
      return value === image ? [] : { index, image, value };
    });
    return {
      findings: [],
      gaps: [],
      patch: rewrites.map(({ index, value }) => ({
        op: 'replace',
        path: `/spec/ephemeralContainers/${index}/image`,
        value,
      })),
      mutations: rewrites.map(({ image, value }) => `rewrote image ${image} to ${value}`),
    };
  }

  private confirmed<T extends Reviewed>(
    work: (images?: ImageLookup) => T,
    options: { deadline: number; mayDeny: boolean },
  ): Promise<Confirmed<T>> {
    const now = performance.now();
    const probesEndAt = now + Math.min((options.deadline - now) * PROBE_SHARE, LONGEST_PROBE_WAIT_MS);
    return this.confirmer.confirm(
      (within) =>
        this.parts.resolve((images) => within(() => work(images)), { deadlineMs: probesEndAt - performance.now() }),
      options,
    );
  }

  /**
   * A Scale has no pod template, so its parent is needed. The parent is read from the API server, because a scale-up
   * often follows a fix of the template before the watch shows that fix.
   */
  private async scaling(request: WebhookRequest, kind: Kind, deadline: number): Promise<Admission | string> {
    const { client, view } = this.parts;
    const { namespace = '', name = '' } = request;
    const missing = `${describeRef({ kind, namespace, name })} was not found`;
    if (!client) return scalingInView(request, kind, view, Date.now()) ?? missing;
    const { group, version, resource: plural = '' } = request.resource ?? {};
    const served = isBuiltIn(kind)
      ? BUILT_IN_KINDS[kind]
      : { apiVersion: `${group}/${version}`, plural, namespaced: true };
    const parent = await withTimeout((deadline - performance.now()) / 2, undefined, (signal) =>
      client.get(served, namespace, name, { signal }),
    ).catch(messageOf);
    if (typeof parent === 'string') return parent;
    return parent ? scalingOfObject(request, parent, Date.now(), this.parts.policy().declared.workloads) : missing;
  }
}
