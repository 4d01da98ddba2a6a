import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { NotChecked } from '../checks/finding.js';
import { findingWithDoubt } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import type { Evidence } from '../checks/observation.js';
import { ALL_NODES } from '../checks/observation.js';
import type { Fact } from '../cluster/facts/fact.js';
import type { ClusterView } from '../cluster/view.js';
import type { DecidedFinding, Decision } from '../policy/decision.js';
import { applyLiveRead, heldFor, type LiveRead } from '../sources/api/evidence.js';
import { withTimeout } from '../sources/timeout.js';
import { messageOf } from '../util/errors.js';
import { fullBucket } from './token-bucket.js';

const READS_PER_REVIEW = 64;
const READS_AT_ONCE_PER_REVIEW = 8;
const READS_AT_ONCE = 128;
// A review with fresh reads may give new findings, whose evidence must be read too.
const ROUNDS = 3;
const LONGEST_WAIT_WITHOUT_DENIAL_MS = 500;
// The rate limit for findings that no requester sees. Many stuck pods must not flood the API server with reads.
const UNSHOWN_READS_BURST = 200;
const UNSHOWN_READS_PER_SECOND = 25;
const TRUSTED_FOR_MS = 1000;
const REMEMBERED_CONFIRMATIONS = 2000;

const TOO_MANY_READS = 'too many reads of the API server are under way';

export type EvidenceReader = (evidence: Evidence, held: readonly Fact[], signal: AbortSignal) => Promise<LiveRead>;

/** Runs a synchronous review while the results of the live reads are temporarily in the view. */
export type WithLiveReads = <T>(review: () => T) => T;

export interface Reviewed {
  decision?: Decision;
}

export interface Confirmed<T> {
  result: T;
  findings: DecidedFinding[];
  gaps: NotChecked[];
}

/** What one review has read, by evidence key. A string is the reason why the read failed. */
type LiveReads = Map<string, LiveRead | string>;

const keyOf = ({ kind, namespace, name, labelSelector }: Evidence): string =>
  `${kind}/${namespace}/${name}?${labelSelector}`;

const differsFromCache = (liveRead?: LiveRead | string): boolean =>
  typeof liveRead === 'object' && liveRead.differsFromCache;

const isDenial = ({ action }: DecidedFinding): boolean => action === 'deny';

/**
 * The evidence to read before a denial. It includes the Namespace, whose labels may change the policy's action. For a
 * finding about nodes it includes all nodes: the finding names only a few, but claims that no node fits.
 */
function requiredEvidence({ check, object, evidence }: DecidedFinding): readonly Evidence[] {
  const namespace: Evidence = { kind: 'Namespace', namespace: '', name: object.namespace };
  const isAboutNodes = builtInCheck(check)?.filters !== undefined;
  return isAboutNodes ? [namespace, ALL_NODES, ...evidence] : [namespace, ...evidence];
}

const isShown = ({ action }: DecidedFinding, mayDeny: boolean): boolean =>
  mayDeny && (action === 'deny' || action === 'warn');

function unconfirmed(finding: DecidedFinding, why: string): DecidedFinding {
  const doubted = findingWithDoubt(finding, { code: 'unconfirmed', text: `it could not be confirmed: ${why}` });
  return { ...doubted, action: isDenial(finding) ? 'warn' : finding.action, because: 'it could not be confirmed' };
}

/**
 * Confirms findings by reading their evidence from the API server. The watch may be a moment behind: a Secret is often
 * applied milliseconds before the workload that mounts it.
 */
export class Confirmer {
  /** Evidence that recently confirmed a finding. A burst of pods from one controller then reads it only once. */
  private readonly recentlyConfirmed = new LRUCache<string, true>({
    max: REMEMBERED_CONFIRMATIONS,
    ttl: TRUSTED_FOR_MS,
    ttlResolution: 0,
  });
  private readonly unshownReads = fullBucket(UNSHOWN_READS_BURST, UNSHOWN_READS_PER_SECOND);
  private readsUnderWay = 0;

  /** Without `read`, findings depend on the view alone. */
  constructor(
    private readonly view: ClusterView,
    private readonly read?: EvidenceReader,
  ) {}

  /**
   * Runs the review, reads the findings' evidence, and runs it again if the evidence differs from the view. A denial
   * that is not confirmed by `deadline` becomes a warning. Without `mayDeny`, no requester sees the findings, and a
   * denial is treated like any other finding.
   */
  async confirm<T extends Reviewed>(
    review: (within: WithLiveReads) => T | Promise<T>,
    { deadline, mayDeny }: { deadline: number; mayDeny: boolean },
  ): Promise<Confirmed<T>> {
    const liveReads: LiveReads = new Map();
    let result = await review((work) => work());
    let findings = result.decision?.findings ?? [];
    if (findings.length === 0) return { result, findings, gaps: [] };
    for (let round = 0; round < ROUNDS; round++) {
      const wanted = this.unread(findings, liveReads, mayDeny);
      if (wanted.length === 0) break;
      if (!findings.some((finding) => isShown(finding, mayDeny)) && !this.unshownReads.tryRemoveTokens(wanted.length)) {
        return { result, findings: findings.map((finding) => unconfirmed(finding, TOO_MANY_READS)), gaps: [] };
      }
      const longestMs = mayDeny && findings.some(isDenial) ? Infinity : LONGEST_WAIT_WITHOUT_DENIAL_MS;
      await this.readAll(wanted, liveReads, Math.min(deadline - performance.now(), longestMs));
      // If nothing differs, another review would only pick another sample of nodes or pods as evidence.
      if (!wanted.some((evidence) => differsFromCache(liveReads.get(keyOf(evidence))))) continue;
      result = await review((work) => this.withLiveReads(liveReads, work));
      findings = result.decision?.findings ?? [];
    }
    this.remember(findings, liveReads);
    return { result, ...(mayDeny ? this.withoutDoubtfulDenials(findings, liveReads) : { findings, gaps: [] }) };
  }

  private unread(findings: readonly DecidedFinding[], liveReads: LiveReads, mayDeny: boolean): Evidence[] {
    if (!this.read) return [];
    const denials = mayDeny ? findings.filter(isDenial) : [];
    const all = [
      ...denials.flatMap(requiredEvidence),
      ...findings.flatMap((finding) => this.worthReading(finding, mayDeny)),
    ];
    const unique = new Map(all.map((evidence) => [keyOf(evidence), evidence]));
    for (const key of liveReads.keys()) unique.delete(key);
    return [...unique.values()].slice(0, READS_PER_REVIEW);
  }

  /**
   * The evidence of a finding that a requester will see is always read again. LIST calls are skipped for `possible`
   * findings, because they are expensive.
   */
  private worthReading(finding: DecidedFinding, mayDeny: boolean): readonly Evidence[] {
    const { certainty, action, evidence } = finding;
    if (action === 'off') return [];
    const isSeen = isShown(finding, mayDeny);
    if (certainty === 'possible') return isSeen ? evidence.filter(({ name }) => name !== undefined) : [];
    return isSeen ? evidence : evidence.filter((one) => !this.recentlyConfirmed.get(keyOf(one)));
  }

  private async readAll(wanted: readonly Evidence[], liveReads: LiveReads, timeoutMs: number): Promise<void> {
    // Take the view's objects now, as the review saw them. The watch may catch up while the reads are under way.
    const reads = wanted.map((evidence) => ({ evidence, held: heldFor(this.view, evidence) }));
    await withTimeout(Math.max(0, timeoutMs), undefined, (signal) => {
      setMaxListeners(0, signal);
      return pLimit(READS_AT_ONCE_PER_REVIEW).map(reads, async ({ evidence, held }) => {
        liveReads.set(keyOf(evidence), await this.readOne(evidence, held, signal));
      });
    });
  }

  private async readOne(evidence: Evidence, held: readonly Fact[], signal: AbortSignal): Promise<LiveRead | string> {
    if (!this.read || signal.aborted) return 'there was no time to ask the API server';
    if (this.readsUnderWay >= READS_AT_ONCE) return TOO_MANY_READS;
    this.readsUnderWay++;
    try {
      return await this.read(evidence, held, signal);
    } catch (error) {
      return messageOf(error);
    } finally {
      this.readsUnderWay--;
    }
  }

  private withLiveReads<T>(liveReads: LiveReads, work: () => T): T {
    return this.view.trial(() => {
      for (const liveRead of liveReads.values()) if (typeof liveRead !== 'string') applyLiveRead(this.view, liveRead);
      return work();
    });
  }

  private remember(findings: readonly DecidedFinding[], liveReads: LiveReads): void {
    for (const { certainty, evidence } of findings) {
      if (certainty !== 'certain') continue;
      for (const key of evidence.map(keyOf)) {
        if (typeof liveReads.get(key) === 'object') this.recentlyConfirmed.set(key, true);
      }
    }
  }

  private withoutDoubtfulDenials(all: DecidedFinding[], liveReads: LiveReads): Omit<Confirmed<never>, 'result'> {
    const gaps: NotChecked[] = [];
    const findings = all.map((finding): DecidedFinding => {
      const doubt = isDenial(finding) ? this.doubtAbout(finding, liveReads) : undefined;
      if (!doubt) return finding;
      gaps.push({ cause: 'unconfirmed', check: finding.check, reason: `it could not be confirmed: ${doubt}` });
      return unconfirmed(finding, doubt);
    });
    return { findings, gaps };
  }

  private doubtAbout(denial: DecidedFinding, liveReads: LiveReads): string | undefined {
    const evidence = requiredEvidence(denial);
    const kinds = [...evidence.map(({ kind }) => kind), ...(builtInCheck(denial.check)?.reads ?? [])];
    const stale = kinds.map((kind) => this.view.coverage.staleness(kind)?.reason).find(Boolean);
    if (stale || !this.read) return stale;
    const read = evidence.map((one) => liveReads.get(keyOf(one)));
    const failure = read.find((liveRead) => typeof liveRead === 'string');
    const isUnread = read.slice(0, READS_PER_REVIEW).includes(undefined);
    return failure ?? (isUnread ? 'it depends on too many objects to read in time' : undefined);
  }
}
