// Keeps score of the `certain` findings that were admitted: did their pods really stall?

import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { familyOf } from '../audit/stuck-state.js';
import type { Certainty } from '../checks/finding.js';
import { findingKey } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import { preemptsWorkload } from '../checks/placement/preempts-workload.js';
import type { Fact } from '../cluster/facts/fact.js';
import { isWorkload, podSetsOf } from '../cluster/facts/fact.js';
import { refKey } from '../cluster/facts/meta.js';
import { hasStarted } from '../cluster/facts/pod.js';
import { childrenOf, podsOf, topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { evaluate } from '../engine/evaluate.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { Policy } from '../policy/policy.js';
import { engineOptions } from '../policy/review.js';
import type { Resolve } from '../run/runtime.js';
import { IN_BACKGROUND, Pacer } from '../sources/api/pacer.js';
import { VERSION } from '../util/version.js';
import type { Outcome } from './outcome.js';

const MOST_PREDICTIONS = 1000;
/** A prediction is forgotten after this time. Until then, the same finding on further pods is not counted again. */
const REMEMBERED_MS = 60 * 60_000;
/** Pods must have run for this long before a prediction counts as wrong, because the watch may bring the cure later. */
const SETTLING_MS = 5000;

/** `stalled`: the prediction was right. `cured`: the cause is gone. `started`: the prediction was wrong. */
export const SCORES = ['stalled', 'cured', 'started'] as const;
export type Score = (typeof SCORES)[number];

interface Prediction {
  finding: DecidedFinding;
  admitted: Fact;
  previous: Fact | null;
  /** The pods and ReplicaSets that the object had before the request, by `idOf`. */
  earlier: ReadonlySet<string>;
  at: number;
  /** Whether the view has shown the admitted version. Another webhook may still have refused it. */
  wasStored?: true;
  startedAt?: number;
}

export interface ScorekeeperParts {
  view: ClusterView;
  policy(): Policy;
  resolve: Resolve;
  /** How long pods must fail to start to count as stalled. */
  stuckAfterMs: number;
  count(check: string, score: Score, amount: number): void;
  log: Pick<Logger, 'warn'>;
}

export class Scorekeeper {
  /** A prediction that has been scored is replaced by `false`. Its size is the number of ids that it holds. */
  private readonly predictions = new LRUCache<string, Prediction | false>({
    max: MOST_PREDICTIONS,
    maxSize: 100 * MOST_PREDICTIONS,
    sizeCalculation: (prediction) => 1 + (prediction ? prediction.earlier.size : 0),
    ttl: REMEMBERED_MS,
  });

  constructor(private readonly parts: ScorekeeperParts) {}

  /** Starts to follow the findings of a request that was allowed. */
  record({ fact: admitted, previous, findings }: Outcome): void {
    const { view, count } = this.parts;
    if (!admitted || previous === undefined) return;
    for (const finding of findings) {
      const isOwn = !finding.changed && refKey(finding.object) === refKey(admitted);
      const stopsOwnPods =
        builtInCheck(finding.check) !== preemptsWorkload && !builtInCheck(finding.check)?.isAboutRemoval;
      if (!isOwn || !stopsOwnPods || finding.rule || finding.certainty !== 'certain' || finding.action === 'off')
        continue;
      const owner = topOwner(view, admitted);
      const key = `${refKey(owner)} ${finding.check} ${finding.cause}`;
      if (this.predictions.has(key)) continue;
      const earlier = new Set(madeBy(view, admitted).map(idOf));
      this.predictions.set(key, { finding, admitted, previous, earlier, at: Date.now() });
      for (const score of SCORES) count(finding.check, score, 0);
    }
  }

  /** Looks at each open prediction once, and counts those whose outcome is known. */
  async update(): Promise<void> {
    const pacer = new Pacer(IN_BACKGROUND);
    for (const [key, prediction] of [...this.predictions]) {
      if (pacer.isDue()) await pacer.rest();
      const score = prediction && (await this.scoreOf(prediction));
      if (!prediction || !score) continue;
      if (score === 'stalled' || score === 'started') this.predictions.set(key, false);
      else this.predictions.delete(key);
      if (score !== 'void') this.parts.count(prediction.finding.check, score, 1);
      if (score === 'started') this.report(prediction);
    }
  }

  /** `void`: the prediction was never put to the test. Undefined: it is too early to say. */
  private async scoreOf(prediction: Prediction): Promise<Score | 'void' | undefined> {
    const { view, stuckAfterMs } = this.parts;
    const { admitted, finding, earlier, at } = prediction;
    const now = Date.now();
    const isOverdue = now - at >= stuckAfterMs;
    const stored = view.getCached(admitted.kind, admitted.namespace, admitted.name);
    if (!stored || stored.deleting || versionOf(stored) !== versionOf(admitted)) {
      if (!prediction.wasStored) return isOverdue ? 'void' : undefined;
      return stored && !stored.deleting ? 'cured' : 'void';
    }
    prediction.wasStored = true;
    const pods = stored.kind === 'Pod' ? [stored] : podsOf(view, stored).filter((pod) => !earlier.has(idOf(pod)));
    const started = pods.filter(hasStarted).length;
    if (started > finding.pods.wanted - finding.pods.stuck) {
      prediction.startedAt ??= now;
      if (now - prediction.startedAt < SETTLING_MS) return undefined;
      const found = await this.findAgain(prediction);
      return found === 'unknown' ? 'void' : found === 'certain' ? 'started' : 'cured';
    }
    if (!isOverdue) return undefined;
    const found = await this.findAgain(prediction);
    if (!found || found === 'unknown') return found ? 'void' : 'cured';
    const isRefused = familyOf(finding.check) === 'creation' && stored.kind !== 'CronJob';
    return started < pods.length || isRefused ? 'stalled' : 'void';
  }

  /** Evaluates the admitted request again in today's cluster, without the pods that it has made since. */
  private findAgain({ admitted, previous, earlier, finding }: Prediction): Promise<Certainty | 'unknown' | undefined> {
    const { view, policy, resolve } = this.parts;
    return resolve((images) =>
      view.trial(() => {
        for (const made of madeBy(view, admitted)) if (!earlier.has(idOf(made))) view.remove(made);
        if (previous) view.put(previous);
        else view.remove(admitted);
        const options = { ...engineOptions(policy(), { entryPoint: 'audit', now: Date.now() }, images), rules: [] };
        const { findings, notChecked } = view.work.limited(() =>
          evaluate({ applied: [{ fact: admitted, previous }] }, view, options),
        );
        const isUnknown = notChecked.some(({ check }) => check === finding.check || check === familyOf(finding.check));
        return (
          findings.find((found) => findingKey(found) === findingKey(finding))?.certainty ??
          (isUnknown ? 'unknown' : undefined)
        );
      }),
    );
  }

  private report({ admitted, finding: { check, object, field, message, pods }, at }: Prediction): void {
    const { view, log } = this.parts;
    const started = (admitted.kind === 'Pod' ? [admitted] : podsOf(view, admitted).filter(hasStarted)).slice(-3);
    log.warn(
      {
        check,
        ...object,
        field,
        message,
        predicted: pods,
        admittedAt: new Date(at).toISOString(),
        startedPods: started.map(({ name }) => name),
        mutatingWebhooks: view.list('MutatingWebhookConfiguration').map(({ name }) => name),
        kubernetes: view.serverVersion,
        version: VERSION,
      },
      'pods started although a certain finding still stands',
    );
  }
}

/** A StatefulSet's new pod has the name of the one that it replaces. */
const idOf = ({ kind, uid, name }: Fact): string => (kind === 'Pod' && uid) || name;

/** The pods of an object, and the ReplicaSets, Jobs and revisions between them and it. */
function madeBy(view: ClusterView, object: Fact): Fact[] {
  return object.kind === 'Pod' ? [] : [...new Set([...childrenOf(view, object), ...podsOf(view, object)])];
}

/** Equal for two versions of an object if they make the same pods. */
function versionOf(object: Fact): string {
  if (object.kind === 'Pod') return object.uid ?? '';
  return (isWorkload(object) ? [object] : podSetsOf(object))
    .map(({ fingerprint, replicas }) => `${fingerprint} ${replicas}`)
    .join();
}
