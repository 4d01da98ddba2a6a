import { LRUCache } from 'lru-cache';
import type { NotChecked } from '../checks/finding.js';
import { findingWithDoubt } from '../checks/finding.js';
import { LookupLog, type Scope, scopeKey } from '../cluster/lookup-log.js';
import type { ClusterView } from '../cluster/view.js';
import type { DecidedFinding, Decision } from '../policy/decision.js';
import { applyLiveRead, type LiveRead, type LiveReader, TOO_MANY_READS } from '../sources/api/live-reader.js';
import { messageOf } from '../util/errors.js';
import { type Depth, planReads } from './read-plan.js';
import { fullBucket } from './token-bucket.js';

// A review with fresh reads may look up further objects, which must be read too.
const ROUNDS = 4;
const LONGEST_WAIT_WITHOUT_DENIAL_MS = 500;
// The rate limit for findings that no requester sees. Many stuck pods must not flood the API server with reads.
const UNSHOWN_READS_BURST = 200;
const UNSHOWN_READS_PER_SECOND = 25;
const TRUSTED_FOR_MS = 1000;
const REMEMBERED_CONFIRMATIONS = 2000;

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

/** What one review has read, by `scopeKey`. A string is the reason why the read failed. */
type LiveReads = Map<string, LiveRead | string>;

interface Run<T> {
  result: T;
  findings: DecidedFinding[];
  log: LookupLog;
}

const isDenial = ({ action }: DecidedFinding): boolean => action === 'deny';

const isShown = ({ action }: DecidedFinding): boolean => action === 'deny' || action === 'warn';

const isCertain = ({ certainty, action }: DecidedFinding): boolean => certainty === 'certain' && action !== 'off';

/** The more harm a wrong finding would do, the more is read. Undefined if nothing is worth reading. */
function depthFor(findings: readonly DecidedFinding[], shown: readonly DecidedFinding[]): Depth | undefined {
  if (shown.some(isDenial)) return 'everything';
  if (shown.length > 0) return 'nearby';
  return findings.some(isCertain) ? 'named' : undefined;
}

function unconfirmed(finding: DecidedFinding, why: string): DecidedFinding {
  const doubted = findingWithDoubt(finding, { code: 'unconfirmed', text: `it could not be confirmed: ${why}` });
  return { ...doubted, action: isDenial(finding) ? 'warn' : finding.action, because: 'it could not be confirmed' };
}

function withoutDenials<T>({ result, findings }: Run<T>, why: string): Confirmed<T> {
  const reason = `it could not be confirmed: ${why}`;
  return {
    result,
    findings: findings.map((finding) => (isDenial(finding) ? unconfirmed(finding, why) : finding)),
    gaps: findings.filter(isDenial).map(({ check }) => ({ cause: 'unconfirmed', check, reason })),
  };
}

/**
 * Confirms findings by reading from the API server what the review looked up in the view, whether it was there or not.
 * The watch may be a moment behind: a Secret is often applied milliseconds before the workload that mounts it.
 */
export class Confirmer {
  /** Objects that recently confirmed a finding. A burst of pods from one controller then reads them only once. */
  private readonly recentlyConfirmed = new LRUCache<string, true>({
    max: REMEMBERED_CONFIRMATIONS,
    ttl: TRUSTED_FOR_MS,
    ttlResolution: 0,
  });
  private readonly unshownReads = fullBucket(UNSHOWN_READS_BURST, UNSHOWN_READS_PER_SECOND);

  /** Without a reader, findings depend on the view alone. */
  constructor(
    private readonly view: ClusterView,
    private readonly reader?: LiveReader,
  ) {}

  /**
   * Runs the review. If it has findings, reads what it looked up, and runs it again with the answers. A denial that is
   * not confirmed by `deadline` becomes a warning. Without `mayDeny`, no requester sees the findings, and a denial is
   * treated like any other finding.
   */
  async confirm<T extends Reviewed>(
    review: (within: WithLiveReads) => T | Promise<T>,
    { deadline, mayDeny }: { deadline: number; mayDeny: boolean },
  ): Promise<Confirmed<T>> {
    const { reader } = this;
    const reads: LiveReads = new Map();
    for (let round = 0; ; round++) {
      const run = await this.run(review, reads);
      const { result, findings } = run;
      const shown = mayDeny ? findings.filter(isShown) : [];
      const depth = depthFor(findings, shown);
      if (!reader || !depth) return { result, findings, gaps: [] };

      const lookups = run.log.scopes(reader.kinds);
      const namespace = findings[0]?.object.namespace ?? '';
      const wanted = planReads(lookups, { depth, namespace, done: reads }, reader).filter(
        (scope) => shown.length > 0 || !this.recentlyConfirmed.get(scopeKey(scope)),
      );
      if (wanted.length === 0 || round === ROUNDS) {
        for (const [key, read] of reads) if (typeof read !== 'string') this.recentlyConfirmed.set(key, true);
        const doubt = depth === 'everything' && this.doubtAbout(lookups, wanted, reads);
        return doubt ? withoutDenials(run, doubt) : { result, findings, gaps: [] };
      }
      if (shown.length === 0 && !this.unshownReads.tryRemoveTokens(wanted.length)) {
        return { result, findings: findings.map((finding) => unconfirmed(finding, TOO_MANY_READS)), gaps: [] };
      }
      const longestMs = depth === 'everything' ? Infinity : LONGEST_WAIT_WITHOUT_DENIAL_MS;
      await readAll(reader, wanted, reads, Math.min(deadline - performance.now(), longestMs));
    }
  }

  private async run<T extends Reviewed>(
    review: (within: WithLiveReads) => T | Promise<T>,
    reads: LiveReads,
  ): Promise<Run<T>> {
    const { view } = this;
    const log = new LookupLog();
    const result = await review((work) =>
      view.trial(() => {
        for (const read of reads.values()) if (typeof read !== 'string') applyLiveRead(view, read);
        return view.recording(log, work);
      }),
    );
    return { result, findings: result.decision?.findings ?? [], log };
  }

  private doubtAbout(lookups: readonly Scope[], unread: readonly Scope[], reads: LiveReads): string | undefined {
    return (
      lookups.map(({ kind }) => this.view.coverage.staleness(kind)?.reason).find(Boolean) ??
      [...reads.values()].find((read) => typeof read === 'string') ??
      (unread.length > 0 ? 'it depends on too many objects to read in time' : undefined)
    );
  }
}

/** Other reviews may share a read, so one that takes too long is left running. */
async function readAll(
  reader: LiveReader,
  wanted: readonly Scope[],
  reads: LiveReads,
  timeoutMs: number,
): Promise<void> {
  const answers = new Map<Scope, LiveRead | string>();
  if (timeoutMs > 0) {
    const all = Promise.all(wanted.map(async (scope) => answers.set(scope, await reader.read(scope).catch(messageOf))));
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      void all.then(resolve).finally(() => clearTimeout(timer));
    });
  }
  for (const scope of wanted) reads.set(scopeKey(scope), answers.get(scope) ?? 'the API server gave no answer in time');
}
