import { shortKind } from '../cluster/kind-names.js';
import { selects } from '../kube/selectors.js';
import type { Labels } from '../kube/types.js';
import { fitsWildcards } from '../util/wildcards.js';
import type { Requester } from './decision.js';
import type { Match } from './document.js';

export interface Candidate {
  kind: string;
  name: string;
  labels: Labels;
}

/** The input that a `match` is tested against. */
export interface Scope {
  namespace: string;
  namespaceLabels: Labels;
  /** The object, followed by its controllers where those count too. One of them must match. */
  objects: readonly Candidate[];
  /** Known only at admission. */
  user?: Requester;
}

export type Matcher = (scope: Scope) => boolean;
export type NameTest = (name: string) => boolean;

/** Matches any of the names, in which `*` stands for any text. */
export function anyName(patterns: readonly string[]): NameTest {
  const exact = new Set(patterns);
  const wildcards = patterns.filter((pattern) => pattern.includes('*'));
  return (name) => exact.has(name) || wildcards.some((pattern) => fitsWildcards(pattern, name));
}

/** Every field that is given must match; within a list, any entry. */
export function compileMatch(match: Match = {}): Matcher {
  const { namespaceSelector, selector } = match;
  const [namespaces, excluded, kinds, names, users, groups] = [
    match.namespaces,
    match.excludedNamespaces,
    match.kinds,
    match.names,
    match.users,
    match.groups,
  ].map((patterns) => patterns && anyName(patterns));
  const isWanted = ({ kind, name, labels }: Candidate): boolean =>
    (!kinds || kinds(shortKind(kind))) && (!names || names(name)) && (!selector || selects(selector, labels));
  return ({ namespace, namespaceLabels, objects, user }) =>
    (!namespaces || namespaces(namespace)) &&
    !excluded?.(namespace) &&
    (!namespaceSelector || selects(namespaceSelector, namespaceLabels)) &&
    (!users || (!!user && users(user.username))) &&
    (!groups || !!user?.groups.some(groups)) &&
    objects.some(isWanted);
}

export type Matching<T> = T & { matches: Matcher };

export function withMatchers<T extends { match?: Match }>(entries: readonly T[] = []): Matching<T>[] {
  return entries.map((entry) => ({ ...entry, matches: compileMatch(entry.match) }));
}
