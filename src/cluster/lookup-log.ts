import { distinct } from '../util/distinct.js';
import { isCustom } from './indexes/live-indexes.js';
import { isNamespaced, type Kind } from './kinds.js';

/** A part of the cluster: one object, a kind in one namespace, or a whole kind. */
export interface Scope {
  kind: Kind;
  /** Absent for all namespaces, and for a cluster-wide kind. */
  namespace?: string;
  name?: string;
}

interface Index {
  kinds: readonly Kind[] | 'custom';
}

export const scopeKey = ({ kind, namespace = '', name = '' }: Scope): string => `${kind}/${namespace}/${name}`;

// The API server accepts no such name, so no object has it.
const IMPOSSIBLE_NAME = /^\.{0,2}$|[/%]/;

/** Takes the arguments of a lookup in the view, where the namespace of a cluster-wide object is empty. */
function canExist({ kind, namespace, name }: Scope): boolean {
  if (name !== undefined && IMPOSSIBLE_NAME.test(name)) return false;
  return namespace === undefined || (isNamespaced(kind) ? !IMPOSSIBLE_NAME.test(namespace) : namespace === '');
}

/**
 * The parts of a view that some work has looked at. Its result depends on nothing else in the cluster. Every review
 * writes a log and few read it, so the work is left to `scopes`.
 */
export class LookupLog {
  private readonly lookups: Scope[] = [];
  private readonly indexes = new Set<Index>();

  add(kind: Kind, namespace?: string, name?: string): void {
    this.lookups.push({ kind, namespace, name });
  }

  /** Whoever reads an index depends on every object of its kinds. */
  addIndex(index: Index): void {
    this.indexes.add(index);
  }

  /** The lookups that concern the `followed` kinds, each once. */
  scopes(followed: readonly Kind[]): Scope[] {
    const indexed = [...this.indexes].flatMap(({ kinds }) => (kinds === 'custom' ? followed.filter(isCustom) : kinds));
    const isFollowed = new Set(followed);
    const possible = [...this.lookups, ...indexed.map((kind): Scope => ({ kind }))]
      .filter((scope) => isFollowed.has(scope.kind) && canExist(scope))
      .map(({ kind, namespace, name }) => ({ kind, namespace: namespace || undefined, name }));
    return distinct(possible, scopeKey);
  }
}
