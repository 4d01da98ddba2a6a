import type { AddedField } from './facts/added-fields.js';
import { type Gap, gapOf } from './gap.js';
import { isNamespaced, type Kind } from './kinds.js';

/** For each kind: `all` namespaces, or the ones that are listed. */
export type CoveredKinds = Record<string, 'all' | string[]>;

const NO_VIEW = gapOf('not-in-view', 'there is no cluster view');

/**
 * Records which kinds and namespaces a view has listed in full. Only for those does a missing object mean that the
 * object does not exist.
 */
export class Coverage {
  /** The user says that an object which is not in the view does not exist. */
  assumeComplete = false;
  /** Grows whenever an answer of this class may have changed. */
  generation = 0;
  private readonly covered = new Map<string, 'all' | Set<string>>();
  private readonly hidden = new Map<string, Gap>();
  private readonly stale = new Map<string, Gap>();
  private readonly unrecordedKinds = new Map<string, Gap>();
  private readonly unrecordedFields = new Map<AddedField, Gap>();

  cover(kind: Kind, namespace?: string): void {
    if (this.covered.get(kind) !== 'all') this.generation++;
    this.hidden.delete(kind);
    this.unrecordedKinds.delete(kind);
    const before = this.covered.get(kind);
    if (before === 'all') return;
    const isWhole = namespace === undefined || !isNamespaced(kind);
    this.covered.set(kind, isWhole ? 'all' : (before ?? new Set<string>()).add(namespace));
  }

  /** The kind cannot be read, for example because of RBAC. Its objects are unknown even with `assumeComplete`. */
  hide(kind: Kind, reason: string): void {
    this.generation++;
    this.covered.delete(kind);
    this.hidden.set(kind, gapOf('hidden', reason));
  }

  /** The source is too old to know the kind, so its objects are unknown even with `assumeComplete`. */
  markKindUnrecorded(kind: Kind, reason: string): void {
    this.generation++;
    if (!this.covered.has(kind)) this.unrecordedKinds.set(kind, gapOf('not-in-view', reason));
  }

  markFieldUnrecorded(field: AddedField, reason: string): void {
    this.generation++;
    this.unrecordedFields.set(field, gapOf('not-in-view', reason));
  }

  /** Why a fact may lack this field even if the real object has it. */
  fieldGap(field: AddedField): Gap | undefined {
    return this.unrecordedFields.get(field);
  }

  /** While a kind is stale, even an object in the view is unknown: it may have been deleted. */
  markStale(kind: Kind, reason: string): void {
    this.generation++;
    this.stale.set(kind, gapOf('stale', reason));
  }

  markFresh(kind: Kind): void {
    if (this.stale.delete(kind)) this.generation++;
  }

  staleness(kind: Kind): Gap | undefined {
    return this.stale.size === 0 ? undefined : this.stale.get(kind);
  }

  /** Why a kind that podflight tried to read cannot be relied on: it is stale or hidden. */
  trouble(kind: Kind): Gap | undefined {
    return this.staleness(kind) ?? (this.hidden.size === 0 ? undefined : this.hidden.get(kind));
  }

  /** Whether the kind was really listed in the namespace. `assumeComplete` does not count. */
  hasSeen(kind: Kind, namespace?: string): boolean {
    const covered = this.covered.get(kind);
    return covered === 'all' || (namespace !== undefined && covered?.has(namespace) === true);
  }

  /** Why the view may lack objects of this kind in the namespace, or in any namespace if none is given. */
  gap(kind: Kind, namespace?: string): Gap | undefined {
    const known = this.trouble(kind) ?? this.unrecordedKinds.get(kind);
    if (known || this.assumeComplete || this.hasSeen(kind, namespace)) return known;
    if (this.covered.size === 0) return NO_VIEW;
    if (!this.covered.has(kind)) return gapOf('not-in-view', `the cluster view does not cover the kind ${kind}`);
    return gapOf('not-in-view', `the cluster view covers the kind ${kind} only in some namespaces`);
  }

  coveredKinds(): CoveredKinds {
    const entries = [...this.covered].sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(entries.map(([kind, where]) => [kind, where === 'all' ? where : [...where].sort()]));
  }
}
