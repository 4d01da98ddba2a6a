import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { ImageFacts, ImageLookup, ImageQuery } from '../../checks/images/image-facts.js';
import { describePlatform } from '../../kube/image-platform.js';
import type { ObjectReader } from '../object-reader.js';
import { accessKey, RegistryClient } from './client.js';
import { type Resolver, systemResolver } from './dialer.js';
import { createEgressGuard, type ProbeGuard } from './guard.js';
import type { Environment } from './proxy.js';

export interface ImageWait {
  /** The total time to wait. Slower probes keep running, and later calls use their results. */
  deadlineMs: number;
  readObject?: ObjectReader;
}

export interface Prober {
  /**
   * Runs pure `work` with the cached image facts. If it asked for other images, probes those until the deadline and
   * runs it again. A registry's failure never makes this reject.
   */
  withImages<T>(work: (images: ImageLookup) => T, options: ImageWait): Promise<T>;
  /** Ends the probes under way. */
  close(): void;
}

export interface ProberOptions {
  guard?: ProbeGuard;
  resolve?: Resolver;
  /** For `HTTPS_PROXY` and `NO_PROXY`. By default, the process's. */
  env?: Environment;
  /** The timeout of one probe. */
  timeoutMs?: number;
  /** The clock by which answers expire, in milliseconds. */
  now?: () => number;
  onProbe?(outcome: ImageFacts['outcome'], seconds: number): void;
}

interface RunningProbe {
  key: string;
  startedAt: number;
  abort: AbortController;
  result: Promise<ImageFacts>;
}

// Answers that could deny a request expire quickly, so that a tag that was just pushed is seen.
const LIFETIME_MS: Record<ImageFacts['outcome'], number> = {
  found: 120_000,
  unavailable: 15_000,
  'not-found': 1000,
  denied: 1000,
  untrusted: 1000,
};
const REMEMBERED_ANSWERS = 10_000;
const PROBES_PER_CALL = 16;
const PROBES_AT_ONCE = 128;
const TOO_BUSY: ImageFacts = { outcome: 'unavailable', reason: 'too many probes are under way' };

export function createProber(options: ProberOptions = {}): Prober {
  return new CachingProber(options);
}

function queryKey(query: ImageQuery): string {
  const { detail = '' } = query;
  return `${accessKey(query)} ${typeof detail === 'string' ? detail : describePlatform(detail.userOn)}`;
}

/** The result of `work`, or undefined if it has none by `time`. */
function byTime<T>(work: Promise<T>, time: number): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.max(0, time - performance.now()), undefined);
    work.then(resolve).finally(() => clearTimeout(timer));
  });
}

class CachingProber implements Prober {
  private readonly client: RegistryClient;
  private readonly answers: LRUCache<string, ImageFacts>;
  /** The running probes by access key, so that an image has one probe at a time. */
  private readonly running = new Map<string, RunningProbe>();
  private isClosed = false;

  constructor(private readonly options: ProberOptions) {
    const { guard, resolve = systemResolver, env = process.env, now = () => performance.now() } = options;
    this.client = new RegistryClient({ resolve, env, refusal: createEgressGuard(guard) }, now);
    this.answers = new LRUCache({ max: REMEMBERED_ANSWERS, ttlResolution: 0, perf: { now } });
  }

  async withImages<T>(work: (images: ImageLookup) => T, wait: ImageWait): Promise<T> {
    const endsAt = performance.now() + wait.deadlineMs;
    // This call's own answers, which do not expire between runs of `work`. Undefined marks an answer that came too
    // late.
    const ownAnswers = new Map<string, ImageFacts | undefined>();
    for (;;) {
      const missing = new Map<string, ImageQuery>();
      const lookUp: ImageLookup = (query) => {
        const key = queryKey(query);
        const facts = ownAnswers.get(key) ?? this.answers.get(key);
        if (facts) ownAnswers.set(key, facts);
        else if (!ownAnswers.has(key)) missing.set(key, query);
        return facts;
      };
      // Once the work has been told so, it must run again, even if the time is up by then.
      let runsAgain = false;
      lookUp.willRunAgain = () => {
        runsAgain ||= missing.size > 0 && performance.now() < endsAt;
        return runsAgain;
      };
      const result = work(lookUp);
      if (!lookUp.willRunAgain()) return result;
      await pLimit(PROBES_PER_CALL).map(missing, async ([key, query]) => {
        ownAnswers.set(key, await this.fetch(key, query, wait, endsAt));
      });
    }
  }

  close(): void {
    this.isClosed = true;
    this.client.close();
    for (const { abort } of this.running.values()) abort.abort();
  }

  private async fetch(
    key: string,
    query: ImageQuery,
    wait: ImageWait,
    endsAt: number,
  ): Promise<ImageFacts | undefined> {
    while (performance.now() < endsAt && !this.isClosed) {
      const known = this.answers.get(key);
      if (known) return known;
      // A detail can be asked for before the image is known to exist.
      const whetherFound = query.detail && this.answers.get(queryKey({ ...query, detail: undefined }));
      if (whetherFound && whetherFound.outcome !== 'found') return whetherFound;
      const existing = this.running.get(accessKey(query));
      if (!existing && this.running.size >= PROBES_AT_ONCE) return TOO_BUSY;
      const probe = existing ?? this.launch(key, query, wait.readObject);
      // A probe that has outlasted one deadline is not waited for again.
      const facts = await byTime(probe.result, Math.min(endsAt, probe.startedAt + wait.deadlineMs));
      if (!facts || probe.key === key) return facts;
    }
    return undefined;
  }

  private launch(key: string, query: ImageQuery, read?: ObjectReader): RunningProbe {
    const startedAt = performance.now();
    const abort = new AbortController();
    setMaxListeners(0, abort.signal);
    const timer = setTimeout(() => abort.abort(), this.options.timeoutMs ?? 10_000);
    const result = this.client.probe(query, abort.signal, read).then((facts) => {
      clearTimeout(timer);
      this.running.delete(accessKey(query));
      this.answers.set(key, facts, { ttl: LIFETIME_MS[facts.outcome] });
      this.options.onProbe?.(facts.outcome, (performance.now() - startedAt) / 1000);
      return facts;
    });
    const probe = { key, startedAt, abort, result };
    this.running.set(accessKey(query), probe);
    return probe;
  }
}
