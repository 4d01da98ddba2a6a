import { isDeepStrictEqual } from 'node:util';
import type { DeclaredFacts } from '../checks/declared.js';
import type { NotChecked } from '../checks/finding.js';
import { type Finding, findingKey } from '../checks/finding.js';
import type { Change } from '../cluster/change.js';
import { type ObjectRef, refKey } from '../cluster/facts/meta.js';
import { addTo } from '../cluster/indexes/definition.js';
import type { ChangeContent, SourceChange, SourceObject } from '../gitops/types.js';
import { restsOnVariable } from '../gitops/unresolved.js';
import type { DecidedFinding } from '../policy/decision.js';
import { isNoWorseThan } from '../policy/situations.js';
import type { ReportedFinding } from '../report/report.js';
import { toApplied } from '../sources/files/change.js';
import { extend } from '../util/extend.js';
import { withoutHash } from '../util/similar-names.js';
import { reviewChange } from './check-review.js';
import type { Runtime } from './runtime.js';

export interface CheckedChange {
  name: string;
  findings: Omit<ReportedFinding, 'fails'>[];
  notChecked: NotChecked[];
  workloads: number;
  /** The deletions, and the other changes to the cluster itself. */
  clusterChanges: number;
  preexisting: number;
}

interface Sourced {
  change: Change;
  sourceOf(ref: ObjectRef): SourceObject | undefined;
}

function sourced(
  { objects, unreadInputs }: ChangeContent,
  deleted: readonly SourceObject[],
  declared: DeclaredFacts,
  namespace?: string,
): Sourced {
  const apply = (sources: readonly SourceObject[]): Change['applied'] =>
    toApplied(
      sources.map(({ raw }) => raw),
      namespace,
      declared,
    );
  const applied = apply(objects).map((entry, index) => extend(entry, { rendering: objects[index]?.rendering }));
  const removed = apply(deleted).map(({ fact }) => fact);
  const sources = new Map<string, SourceObject | undefined>();
  for (const [index, fact] of removed.entries()) sources.set(refKey(fact), deleted[index]);
  for (const [index, { fact }] of applied.entries()) sources.set(refKey(fact), objects[index]);
  return { change: { applied, deleted: removed, unreadInputs }, sourceOf: (ref) => sources.get(refKey(ref)) };
}

function withOriginals(change: Change, base: Change): Change {
  const originals = new Map(base.applied.map(({ fact }) => [refKey(fact), fact]));
  return {
    ...change,
    applied: change.applied.map((entry) => ({ ...entry, original: originals.get(refKey(entry.fact)) })),
  };
}

/** A generated Secret or ConfigMap gets a new name with every edit, and is still the same cause. */
function lastingKey(finding: Finding): string {
  return findingKey({ ...finding, cause: finding.cause.split('/').map(withoutHash).join('/') });
}

/** The findings that the base revision does not have, or has in a milder form. */
function introduced(findings: readonly DecidedFinding[], before: readonly Finding[]): DecidedFinding[] {
  const earlier = new Map<string, Set<Finding>>();
  for (const old of before) addTo(earlier, lastingKey(old), old);
  return findings.filter(
    (finding) => ![...(earlier.get(lastingKey(finding)) ?? [])].some((old) => isNoWorseThan(finding, old)),
  );
}

/** Reviews one change, and says where in the files each finding is. */
export async function checkChange(source: SourceChange, runtime: Runtime, namespace?: string): Promise<CheckedChange> {
  const { change, sourceOf } = sourced(source, source.deleted, runtime.policy().declared, namespace);
  const earlier = source.base && sourced(source.base, [], runtime.policy().declared, namespace);
  const base = earlier?.change;
  const decision = await reviewChange(runtime, base ? withOriginals(change, base) : change);
  // Drop findings that depend on an unresolved variable. The GitOps reader has listed those as not checked.
  const found = decision.findings.filter((finding) => {
    const object = sourceOf(finding.object);
    return !object || !restsOnVariable(object, finding);
  });
  const before = base && found.length > 0 ? await reviewChange(runtime, base) : undefined;
  const fresh = before ? introduced(found, before.findings) : found;
  const asWritten = (ref: ObjectRef): ObjectRef => {
    const metadata = sourceOf(ref)?.raw.metadata;
    return metadata?.generateName && !metadata.name ? { ...ref, name: metadata.generateName } : ref;
  };
  const located = (gap: NotChecked): NotChecked => {
    if (!gap.object) return gap;
    // An entry without a check is about the whole object, so it points at the object's `kind` line.
    const { file, line } = (!gap.check && sourceOf(gap.object)?.locate('kind')) || {};
    const isChanged =
      base && !gap.check && !isDeepStrictEqual(sourceOf(gap.object)?.raw, earlier?.sourceOf(gap.object)?.raw);
    return { ...gap, object: asWritten(gap.object), file, line, ...(isChanged && { isChanged }) };
  };
  return {
    findings: fresh.map((finding) => ({
      ...finding,
      ...(finding.changed
        ? sourceOf(finding.changed)?.locate('kind')
        : sourceOf(finding.object)?.locate(finding.field)),
      object: asWritten(finding.object),
    })),
    notChecked: decision.notChecked.map(located),
    name: source.name,
    workloads: decision.workloads,
    clusterChanges: source.deleted.length + (decision.clusterObjects ?? 0),
    preexisting: found.length - fresh.length,
  };
}
