// A controller creates many equal pods at once. If the first has no finding, the others need no evaluation of their own.

import { LRUCache } from 'lru-cache';
import type { PodFact } from '../cluster/facts/pod.js';
import type { ClusterView } from '../cluster/view.js';
import type { Policy } from '../policy/policy.js';
import { isEqual } from '../util/json.js';
import type { Admission } from './change.js';
import type { Outcome } from './outcome.js';

const REMEMBERED_CONTROLLERS = 256;
/** Registries' answers are not part of the view, so an outcome also ends after this time. */
const LIFETIME_MS = 1000;

export interface Evaluated {
  outcome: Outcome;
  /** The `generation` of the view that gave the outcome. */
  generation: string;
}

interface FirstReview {
  pod: PodFact;
  policy: Policy;
  evaluated: Promise<Evaluated | undefined>;
}

/** Reuses an outcome only while the view and the policy are exactly as they were. It never reuses a finding. */
export class SiblingReviews {
  private readonly latest = new LRUCache<string, FirstReview>({
    max: REMEMBERED_CONTROLLERS,
    ttl: LIFETIME_MS,
    ttlResolution: 0,
  });

  constructor(private readonly view: ClusterView) {}

  async outcomeOf(admission: Admission, policy: Policy, evaluate: () => Promise<Evaluated>): Promise<Outcome> {
    const pod = admission.fact;
    const family = pod.controller?.uid;
    if (pod.kind !== 'Pod' || !family || !this.isOneOfMany(pod, admission, policy)) return (await evaluate()).outcome;
    const first = this.latest.get(family);
    if (first?.policy === policy && areAlike(first.pod, pod)) {
      const earlier = await first.evaluated;
      if (earlier?.generation === this.view.generation && isClean(earlier.outcome))
        return { ...earlier.outcome, fact: pod };
    }
    const evaluated = evaluate();
    this.latest.set(family, { pod, policy, evaluated: evaluated.catch(() => undefined) });
    return (await evaluated).outcome;
  }

  /** Whether the pod's facts decide its outcome, whatever its name. Rules read more of a pod than its facts. */
  private isOneOfMany({ namespace, name, spec }: PodFact, { request }: Admission, policy: Policy): boolean {
    const namesOthers = spec.subdomain || spec.resourceClaims || spec.volumes?.some(({ ephemeral }) => ephemeral);
    return (
      request.operation === 'CREATE' &&
      policy.rules.size === 0 &&
      !namesOthers &&
      !this.view.getCached('Pod', namespace, name)
    );
  }
}

const isClean = ({ findings, gaps }: Outcome): boolean => findings.length + gaps.length === 0;

function areAlike(first: PodFact, pod: PodFact): boolean {
  return isEqual(first, { ...pod, name: first.name, uid: pod.uid && first.uid, createdAt: first.createdAt });
}
