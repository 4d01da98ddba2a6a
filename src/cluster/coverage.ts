import type { AddedField } from './facts/added-fields.js';
import { isNamespaced, type Kind } from './kinds.js';

/** Per kind: every namespace, or the ones listed. */
export type CoveredKinds = Record<string, 'all' | string[]>;

/** Which kinds and namespaces a view has seen in full, so that "not in the view" can mean "does not exist". */
export class Coverage {
  /** What the view lacks does not exist, seen or not. */
  assumeComplete = false;
  private readonly covered = new Map<string, 'all' | Set<string>>();
  private readonly hidden = new Map<string, string>();
  private readonly stale = new Map<string, string>();
  private readonly unrecordedKinds = new Map<string, string>();
  private readonly unrecordedFields = new Map<AddedField, string>();

  cover(kind: Kind, namespace?: string): void {
    this.hidden.delete(kind);
    this.unrecordedKinds.delete(kind);
    const before = this.covered.get(kind);
    if (before === 'all') return;
    const isWhole = namespace === undefined || !isNamespaced(kind);
    this.covered.set(kind, isWhole ? 'all' : (before ?? new Set<string>()).add(namespace));
  }

  /** The kind cannot be read, for a reason worth telling, such as RBAC. Even `assumeComplete` does not cover it. */
  hide(kind: Kind, reason: string): void {
    this.covered.delete(kind);
    this.hidden.set(kind, reason);
  }

  /** The source is too old to know the kind, so its objects are unknown even with `assumeComplete`. */
  markKindUnrecorded(kind: Kind, reason: string): void {
    if (!this.covered.has(kind)) this.unrecordedKinds.set(kind, reason);
  }

  markFieldUnrecorded(field: AddedField, reason: string): void {
    this.unrecordedFields.set(field, reason);
  }

  /** Why a fact may lack this field although its object has it. */
  fieldGap(field: AddedField): string | undefined {
    return this.unrecordedFields.get(field);
  }

  /** While a kind is stale even what is present is unknown, since it may be gone. */
  markStale(kind: Kind, reason: string): void {
    this.stale.set(kind, reason);
  }

  markFresh(kind: Kind): void {
    this.stale.delete(kind);
  }

  staleness(kind: Kind): string | undefined {
    return this.stale.size === 0 ? undefined : this.stale.get(kind);
  }

  /** Why a kind that should be in the view cannot be relied on: it is stale or hidden. */
  trouble(kind: Kind): string | undefined {
    return this.staleness(kind) ?? (this.hidden.size === 0 ? undefined : this.hidden.get(kind));
  }

  /** Whether the kind was really listed there, whatever is assumed. */
  hasSeen(kind: Kind, namespace?: string): boolean {
    const covered = this.covered.get(kind);
    return covered === 'all' || (namespace !== undefined && covered?.has(namespace) === true);
  }

  /** Why the view may lack objects of this kind in the namespace, or in any if none is given. */
  gap(kind: Kind, namespace?: string): string | undefined {
    const trouble = this.trouble(kind) ?? this.unrecordedKinds.get(kind);
    if (trouble || this.assumeComplete || this.hasSeen(kind, namespace)) return trouble;
    if (this.covered.size === 0) return 'there is no cluster view';
    if (!this.covered.has(kind)) return `the cluster view does not cover the kind ${kind}`;
    return `the cluster view covers the kind ${kind} only in some namespaces`;
  }

  coveredKinds(): CoveredKinds {
    const entries = [...this.covered].sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(entries.map(([kind, where]) => [kind, where === 'all' ? where : [...where].sort()]));
  }
}
