import type { NotChecked } from '../checks/finding.js';
import { describeRef, type ObjectRef, refKey } from '../cluster/facts/meta.js';
import { WORKLOAD_KINDS } from '../cluster/kind-names.js';
import { BUILT_IN_KINDS, descriptorOf, isBuiltIn, isNamespaced, type Kind, kindOf } from '../cluster/kinds.js';
import type { UnreadInput } from '../cluster/view.js';
import type { KubeObject } from '../kube/types.js';
import type { Manifest } from '../sources/files/manifests.js';
import { nameMatcher, placeholderIn } from './placeholders.js';
import type { ChangeContent, SourceObject } from './types.js';
import { OPERATOR_MADE_KINDS } from './unread.js';
import { type Unresolved, unresolvedIn } from './unresolved.js';

const POD_MAKERS: readonly string[] = ['Pod', ...WORKLOAD_KINDS];
const NAMESPACED_KINDS = Object.keys(BUILT_IN_KINDS).filter(isBuiltIn).filter(isNamespaced);
const MOST_FIELDS_NAMED = 3;

export interface ChangeWithNotes extends ChangeContent {
  notChecked: NotChecked[];
}

export function refOfObject(object: KubeObject, defaultNamespace = 'default'): ObjectRef & { kind: Kind } {
  const kind = kindOf(object);
  const { name, generateName, namespace } = object.metadata ?? {};
  return { kind, namespace: isNamespaced(kind) ? namespace || defaultNamespace : '', name: name || generateName || '' };
}

/** Turns manifests into one change, and lists the parts that cannot be evaluated as not checked. */
export function toChange(
  manifests: readonly Manifest[],
  unreadInputs: readonly UnreadInput[],
  namespace?: string,
): ChangeWithNotes {
  const change: ChangeWithNotes = { objects: [], unreadInputs: [...unreadInputs], notChecked: [] };
  for (const manifest of withoutReplaced(manifests, namespace, change.notChecked)) {
    const object = admit(manifest, refOfObject(manifest.object, namespace), change);
    if (object) change.objects.push(object);
  }
  return change;
}

/** If two objects have the same name, keeps the later one, as an apply would. */
export function withoutReplaced(
  manifests: readonly Manifest[],
  namespace: string | undefined,
  notes: NotChecked[],
): Manifest[] {
  const latest = new Map<unknown, Manifest>();
  for (const manifest of manifests) {
    const ref = refOfObject(manifest.object, namespace);
    const key = manifest.object.metadata?.name ? refKey(ref) : manifest;
    const earlier = latest.get(key);
    if (earlier && POD_MAKERS.includes(ref.kind) && !isSameWorkload(earlier, manifest)) {
      const reason = `the one in ${manifest.file} has the same name, and replaces it`;
      notes.push({
        ...placeOf(earlier, 'metadata.name'),
        object: ref,
        cause: 'unread-input',
        reason,
        flag: '--separately',
      });
    }
    latest.set(key, manifest);
  }
  return [...latest.values()];
}

function isSameWorkload(a: Manifest, b: Manifest): boolean {
  return JSON.stringify(a.object.spec) === JSON.stringify(b.object.spec);
}

function placeOf(manifest: Manifest, field: string): Pick<NotChecked, 'file' | 'line'> {
  const { file, line } = manifest.locate(field);
  return { file, line };
}

function admit(manifest: Manifest, ref: ObjectRef & { kind: Kind }, change: ChangeWithNotes): SourceObject | undefined {
  const { object: raw, locate, file, deployers, rendering } = manifest;
  const { kind } = ref;
  if (raw.kind.startsWith('ENC[')) {
    change.notChecked.push({ file, cause: 'unread-input', reason: 'it is encrypted as a whole' });
    change.unreadInputs.push({ reason: `${file} is encrypted` });
    return undefined;
  }

  const unresolved = unresolvedIn(manifest, kind);
  const [first] = unresolved;
  if (!first) return { raw, locate, deployers, rendering };

  const reason = `${describeRef(ref)} holds the unresolved ${first.placeholder}`;
  const namespace = placeholderIn(ref.namespace) ? undefined : ref.namespace || undefined;
  const fields = unresolved.map(({ field }) => field);
  if (!descriptorOf(kind)) {
    change.unreadInputs.push({ reason, namespace, kinds: OPERATOR_MADE_KINDS });
    return { raw, locate, deployers };
  }
  change.notChecked.push({
    ...placeOf(manifest, first.field),
    object: ref,
    cause: 'unresolved-variable',
    ...explain(unresolved),
  });
  if (!POD_MAKERS.includes(kind)) {
    change.unreadInputs.push({ reason, namespace, kinds: [kind], mayName: nameMatcher(ref.name) });
    return undefined;
  }
  if (!namespace) change.unreadInputs.push({ reason, namespace: ref.namespace, kinds: NAMESPACED_KINDS });
  // Other pods may have an affinity for this workload's pods, or wait for them.
  if (!namespace || fields.some((field) => /metadata\.labels/.test(field))) {
    change.unreadInputs.push({ reason, namespace, kinds: ['Pod'] });
  }
  return { raw, locate, deployers, rendering, unresolved: fields };
}

function explain(unresolved: readonly Unresolved[]): Pick<NotChecked, 'reason' | 'flag'> {
  const named = unresolved.slice(0, MOST_FIELDS_NAMED).map(({ field, placeholder }) => `${placeholder} in ${field}`);
  const more = unresolved.length > named.length ? ` and ${unresolved.length - named.length} more` : '';
  const flag = unresolved.some(({ placeholder }) => placeholder.startsWith('$')) ? '--var' : undefined;
  return { reason: `anything that depends on the unresolved ${named.join(', ')}${more}`, flag };
}
