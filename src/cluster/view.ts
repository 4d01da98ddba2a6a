import type { WorkloadDescriptor } from '../knowledge/workloads.js';
import { Coverage } from './coverage.js';
import type { DryRuns } from './dry-runs.js';
import { FactInterner } from './fact-interner.js';
import type { DeviceSelectors } from './facts/devices.js';
import type { Fact, FactOf } from './facts/fact.js';
import { podSetsOf } from './facts/fact.js';
import { type ObjectRef, refKey } from './facts/meta.js';
import type { Gap } from './gap.js';
import { gapOf } from './gap.js';
import { byController } from './indexes/controllers.js';
import type { IndexDefinition } from './indexes/definition.js';
import { isCustom, LiveIndexes } from './indexes/live-indexes.js';
import type { Kind } from './kinds.js';
import type { LookupLog } from './lookup-log.js';
import { WorkMeter } from './work-meter.js';

export type Lookup<F> = { state: 'present'; fact: F } | { state: 'absent' } | { state: 'unknown'; gap: Gap };

/** An input that will also be applied but that podflight cannot read, such as a chart that was not rendered. */
export interface UnreadInput {
  reason: string;
  /** It is a release or the like, of which nothing suggests that it makes any one object. */
  isUnrendered?: boolean;
  /** The namespace in which the input may add objects. If absent, any namespace. */
  namespace?: string;
  /** The kinds that the input may add. If absent, any kind except Node and Pod. */
  kinds?: readonly Kind[];
  /** Whether the input may add an object with this name. If absent, any name. */
  mayName?(name: string): boolean;
}

/** An edit in a trial updates several indexes, and is undone later. */
const STEPS_PER_EDIT = 20;
const ABSENT = { state: 'absent' } as const;

/** The facts known about a cluster, what they cover, and indexes that follow every change. */
export class ClusterView {
  readonly coverage = new Coverage();
  readonly work = new WorkMeter();
  /** The version that the API server reported, such as `v1.34.3`. */
  reportedVersion: string | undefined;
  /** The version that the user stated with `--kube-version`. */
  statedVersion: string | undefined;
  /** The API versions and kinds that a snapshot recorded, for charts. */
  apiVersions: readonly string[] | undefined;
  /** The policy's own descriptors of custom kinds. Sources make their facts with them. */
  declaredWorkloads: readonly WorkloadDescriptor[] | undefined;
  readonly deviceSelectors: DeviceSelectors = {};
  /** Absent unless pods are submitted as dry runs. */
  dryRuns: DryRuns | undefined;
  private readonly facts = new Map<string, Map<string, Map<string, Fact>>>();
  private readonly indexes = new LiveIndexes();
  private readonly interner: FactInterner = new FactInterner({
    controller: ({ controller, namespace }) =>
      controller &&
      (this.getCached(controller.kind, namespace, controller.name) ??
        // A ReplicaSet may be listed after its pods. Its Deployment has the same template.
        this.getCached('Deployment', namespace, controller.name.slice(0, controller.name.lastIndexOf('-')))),
    siblings: ({ controller, namespace }) =>
      controller ? this.index(byController).get(controller.kind, namespace, controller.name) : [],
  });
  private readonly unreadInputs: UnreadInput[] = [];
  private readonly deletedKeys = new Set<string>();
  private edits = 0;
  private undoLog: (() => void)[] | undefined;
  private lookups: LookupLog | undefined;

  /** The API server's version as text. Checks use `cluster/version.ts`, which also has an answer if this is unknown. */
  get serverVersion(): string | undefined {
    return this.statedVersion ?? this.reportedVersion;
  }

  /** Differs from its earlier value if the facts, their coverage or the server's version have changed. */
  get generation(): string {
    return `${this.edits + this.coverage.generation} ${this.serverVersion}`;
  }

  get<K extends Kind>(kind: K, namespace: string, name: string): Lookup<FactOf<K>> {
    const fact = this.getCached(kind, namespace, name);
    const gap = fact ? this.coverage.staleness(kind) : this.whyNotAbsent(kind, namespace, name);
    if (gap) return { state: 'unknown', gap };
    return fact ? { state: 'present', fact } : ABSENT;
  }

  /** Returns the fact if the view holds it, even if it is stale. Undefined does not prove that the object is absent. */
  getCached<K extends Kind>(kind: K, namespace: string, name: string): FactOf<K> | undefined {
    this.lookups?.add(kind, namespace, name);
    return this.stored(kind, namespace, name) as FactOf<K> | undefined;
  }

  /** Returns the facts in no particular order. Use `gap` to learn whether the list is complete. */
  list<K extends Kind>(kind: K, namespace?: string): FactOf<K>[] {
    this.lookups?.add(kind, namespace);
    const byNamespace = this.facts.get(kind);
    const groups = namespace === undefined ? (byNamespace?.values() ?? []) : [byNamespace?.get(namespace)];
    const found: Fact[] = [];
    for (const group of groups) if (group) for (const fact of group.values()) found.push(fact);
    return found as FactOf<K>[];
  }

  /** The facts of a kind, one at a time. The view may change in between: a fact that is removed by then is left out. */
  each<K extends Kind>(kind: K, namespace: string): Iterable<FactOf<K>> {
    this.lookups?.add(kind, namespace);
    return (this.facts.get(kind)?.get(namespace)?.values() ?? []) as Iterable<FactOf<K>>;
  }

  /** The namespaces in which the view holds an object of this kind. */
  namespacesWith(kind: Kind): string[] {
    return [...(this.facts.get(kind)?.keys() ?? [])];
  }

  /** The kinds of which the view holds, or has held, an object. */
  kinds(): Kind[] {
    return [...this.facts.keys()] as Kind[];
  }

  /** Why an object of this kind might exist without being in the view; undefined if none can. */
  gap(kind: Kind, namespace?: string): Gap | undefined {
    return this.coverage.gap(kind, namespace) ?? this.unreadInputFor(kind, namespace);
  }

  /** Why an unread input might add an object of this kind, or the object with this name. */
  unreadInputFor(kind: Kind, namespace?: string, name?: string): Gap | undefined {
    if (this.unreadInputs.length === 0) return undefined;
    const found = this.unreadInputs.filter(
      (input) =>
        (input.kinds?.includes(kind) ?? (kind !== 'Node' && kind !== 'Pod')) &&
        (!input.namespace || !namespace || input.namespace === namespace) &&
        (!input.mayName || name === undefined || input.mayName(name)),
    );
    const input = found.find(({ isUnrendered }) => !isUnrendered) ?? found[0];
    return input && gapOf(input.isUnrendered ? 'not-rendered' : 'unread-input', input.reason);
  }

  /**
   * Adds or replaces a fact. Outside a trial, an unchanged fact causes no update, because most watch events change no
   * fact.
   */
  put(fact: Fact): void {
    if (this.undoLog) this.replace(fact, fact);
    else this.replace(fact, this.interner.share(fact, this.getCached(fact.kind, fact.namespace, fact.name)));
  }

  /** Removes an object that a change deletes. Until the trial ends it is absent, even where the view has a gap. */
  markDeleted(ref: ObjectRef): void {
    this.remove(ref);
    if (this.deletedKeys.has(refKey(ref))) return;
    this.deletedKeys.add(refKey(ref));
    this.undoLog?.push(() => this.deletedKeys.delete(refKey(ref)));
  }

  remove(ref: ObjectRef): void {
    this.replace(ref, undefined);
  }

  addUnreadInput(input: UnreadInput): void {
    this.unreadInputs.push(input);
    this.undoLog?.push(() => this.unreadInputs.pop());
  }

  /** Runs the synchronous `work`, and then undoes its puts, removals and unread inputs. Trials can be nested. */
  trial<T>(work: () => T): T {
    const outerLog = this.undoLog;
    const log: NonNullable<typeof outerLog> = [];
    const position = this.indexes.position;
    this.undoLog = log;
    try {
      return work();
    } finally {
      for (const undo of log.reverse()) undo();
      this.indexes.rewind(position);
      this.undoLog = outerLog;
    }
  }

  /** Runs the synchronous `work`, and writes to `log` what it looks up. */
  recording<T>(log: LookupLog, work: () => T): T {
    const outerLog = this.lookups;
    this.lookups = log;
    try {
      return work();
    } finally {
      this.lookups = outerLog;
    }
  }

  /** Returns the index's state, which is built on first use and then kept up to date. Callers must not change it. */
  index<State, F extends Fact>(definition: IndexDefinition<State, F>): State {
    this.lookups?.addIndex(definition);
    const built = this.indexes.stateOf(definition);
    if (built !== undefined) return built as State;
    const state = definition.create();
    const kinds = definition.kinds === 'custom' ? this.kinds().filter(isCustom) : definition.kinds;
    for (const kind of kinds) for (const fact of this.list(kind)) definition.add(state, fact as F);
    this.indexes.add(definition as IndexDefinition<unknown, Fact>, state);
    return state;
  }

  private stored(kind: string, namespace: string, name: string): Fact | undefined {
    return this.facts.get(kind)?.get(namespace)?.get(name);
  }

  private whyNotAbsent(kind: Kind, namespace: string, name: string): Gap | undefined {
    const isDeleted = this.deletedKeys.size > 0 && this.deletedKeys.has(refKey({ kind, namespace, name }));
    return (isDeleted ? undefined : this.coverage.gap(kind, namespace)) ?? this.unreadInputFor(kind, namespace, name);
  }

  private replace(ref: ObjectRef, next: Fact | undefined): void {
    const { kind } = ref;
    const before = this.stored(kind, ref.namespace, ref.name);
    if (before === next) return;
    this.store(ref, next);
    if (this.undoLog) {
      this.undoLog.push(() => this.store(ref, before));
      this.work.count(STEPS_PER_EDIT);
      this.indexes.attempt({ kind, before, next });
    } else {
      this.edits++;
      this.indexes.commit({ kind, before, next });
    }
    if (!isCustom(kind)) return;
    for (const podSet of podSetsOf(before)) this.replace(podSet, undefined);
    for (const podSet of podSetsOf(next)) this.replace(podSet, podSet);
  }

  private store({ kind, namespace, name }: ObjectRef, fact: Fact | undefined): void {
    const byNamespace = this.facts.get(kind) ?? new Map<string, Map<string, Fact>>();
    const byName = byNamespace.get(namespace) ?? new Map<string, Fact>();
    if (fact) this.facts.set(kind, byNamespace.set(namespace, byName.set(name, fact)));
    else if (byName.delete(name) && byName.size === 0) byNamespace.delete(namespace);
  }
}
