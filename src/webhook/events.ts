import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { describeDoubts } from '../checks/doubt.js';
import type { Fact } from '../cluster/facts/fact.js';
import { type FactMeta, type ObjectRef, refKey } from '../cluster/facts/meta.js';
import { shortKind } from '../cluster/kind-names.js';
import { isBuiltIn, type Kind } from '../cluster/kinds.js';
import { topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import type { KubeObject } from '../kube/types.js';
import type { DecidedFinding } from '../policy/decision.js';
import { printable } from '../report/wording.js';
import { statusOf } from '../sources/api/api-error.js';
import type { ApiClient } from '../sources/api/client.js';
import { discover } from '../sources/api/discovery.js';
import { EVENTS } from '../sources/api/warnings.js';
import { messageOf } from '../util/errors.js';
import { shortHash } from '../util/hash.js';
import { fullBucket } from './token-bucket.js';
import { headlineOf, shortened } from './wording.js';

// Half the time for which the API server keeps an Event, so that a lasting problem always has one.
const PERIOD_MS = 30 * 60_000;
const BURST = 50;
const PER_SECOND = 2;
const REMEMBERED = 10_000;
const RETRY_AFTER_FAILURE_MS = 30_000;
const STORAGE_WAITS_MS = [250, 750, 2000, 5000];
const WRITE_TIMEOUT_MS = 10_000;
const LONGEST_MESSAGE = 1024;
const LONGEST_OWNER_NAME = 200;

type Result = 'written' | 'duplicate' | 'dropped' | 'failed';
type Owner = ObjectRef & { uid?: string };

export interface RecorderParts {
  client: ApiClient;
  view: ClusterView;
  log: Pick<Logger, 'warn'>;
  /** The replica's name. */
  instance: string;
  count(result: Result): void;
  now?(): number;
}

/**
 * Records findings as Events on the top owner. An Event's name is derived from its owner, its cause and the current
 * half hour, so the API server refuses a duplicate from another replica.
 */
export class EventRecorder {
  private readonly now: () => number;
  private readonly offered: LRUCache<string, true>;
  private readonly pending = new Set<Promise<void>>();
  private readonly writes = fullBucket(BURST, PER_SECOND);

  constructor(private readonly parts: RecorderParts) {
    this.now = parts.now ?? Date.now;
    this.offered = new LRUCache({ max: REMEMBERED, ttl: PERIOD_MS, ttlResolution: 0, perf: { now: this.now } });
  }

  /** Starts the writes, and does not wait for them. `reviewed` is the object of the request. */
  record(reviewed: Fact, findings: readonly DecidedFinding[]): void {
    const { view, count } = this.parts;
    for (const finding of findings) {
      const { kind, namespace, name } = finding.object;
      const object =
        refKey(finding.object) === refKey(reviewed) ? reviewed : view.getCached(kind as Kind, namespace, name);
      if (finding.action === 'off' || !object) continue;
      // A denied CREATE leaves no object to attach an Event to, and the requester already sees the denial.
      if (!object.controller && findings.some(({ action }) => action === 'deny') && !this.storedOwner(object)) continue;
      const key = this.identityOf(topOwner(view, object), finding);
      if (this.offered.get(key)) count('duplicate');
      else if (this.writes.tryRemoveTokens(1)) this.start(key, object, finding);
      else count('dropped');
    }
  }

  /** Resolves when what was recorded so far has been written or given up. */
  async flush(): Promise<void> {
    await Promise.all(this.pending);
  }

  private start(key: string, object: FactMeta, finding: DecidedFinding): void {
    this.offered.set(key, true);
    const writing = this.write(object, finding)
      .catch((error: unknown): Result => {
        if (statusOf(error) === 409) return 'duplicate';
        this.parts.log.warn({ cause: messageOf(error) }, 'could not write an Event');
        return 'failed';
      })
      .then((result) => {
        if (result === 'failed' || result === 'dropped') this.offered.set(key, true, { ttl: RETRY_AFTER_FAILURE_MS });
        this.parts.count(result);
        this.pending.delete(writing);
      });
    this.pending.add(writing);
  }

  /** Waits until the owner is stored. Admission comes before storage, and an admitted object may never be stored. */
  private async write(object: FactMeta, finding: DecidedFinding): Promise<Result> {
    let owner = this.storedOwner(object);
    for (const waitMs of STORAGE_WAITS_MS) {
      if (owner) break;
      await sleep(waitMs);
      owner = this.storedOwner(object);
    }
    if (!owner) return 'dropped';
    const options = { signal: AbortSignal.timeout(WRITE_TIMEOUT_MS) };
    const resource = await discover(this.parts.client, owner.kind as Kind, options);
    if (!resource) return 'dropped';
    const involved = { ...owner, namespace: resource.namespaced ? owner.namespace : '' };
    await this.parts.client.create(EVENTS, this.eventOf(involved, resource.apiVersion, finding), options);
    return 'written';
  }

  /** The stored top owner with its uid, which `kubectl describe` and Argo CD use to look up Events. */
  private storedOwner(object: FactMeta): Owner | undefined {
    const { view } = this.parts;
    const owner = topOwner(view, object);
    const kind = owner.kind as Kind;
    const stored = view.getCached(kind, owner.namespace, owner.name);
    if (stored) return !owner.uid || owner.uid === stored.uid ? { ...owner, uid: stored.uid } : undefined;
    const isUnseen = !isBuiltIn(kind) || view.gap(kind, owner.namespace) !== undefined;
    return isUnseen && object.controller && owner.uid ? owner : undefined;
  }

  private identityOf(owner: Owner, { check, cause, certainty, action }: DecidedFinding): string {
    const period = Math.floor(this.now() / PERIOD_MS);
    return shortHash([refKey(owner), owner.uid, check, cause, certainty, action === 'deny', period].join(' '));
  }

  private eventOf(owner: Owner, apiVersion: string, finding: DecidedFinding): KubeObject {
    const { rule, certainty, action, message, doubts, fix } = finding;
    const time = new Date(this.now()).toISOString();
    const name = owner.name.slice(0, LONGEST_OWNER_NAME).replace(/[.-]+$/, '');
    const text = `${action === 'deny' ? 'denied, ' : ''}${headlineOf(finding)} ${message}${describeDoubts(doubts)}${fix ? `; fix: ${fix}` : ''}`;
    return {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: owner.namespace || 'default', name: `${name}.${this.identityOf(owner, finding)}` },
      involvedObject: { ...owner, apiVersion, kind: shortKind(owner.kind) },
      type: 'Warning',
      reason: rule ? 'BreaksRule' : certainty === 'certain' ? 'WillStall' : 'MayStall',
      message: shortened(printable(text), LONGEST_MESSAGE),
      source: { component: 'podflight' },
      reportingComponent: 'podflight',
      reportingInstance: this.parts.instance,
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
  }
}
