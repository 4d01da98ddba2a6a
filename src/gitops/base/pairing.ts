import { type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import type { KubeObject } from '../../kube/types.js';
import { refOfObject } from '../to-change.js';
import type { ChangeContent, SourceChange, SourceObject, SourceUnreadInput } from '../types.js';
import { secretsMadeBy } from './owned-secrets.js';
import { isPruned } from './pruning.js';

const NOTHING: ChangeContent = { objects: [], unreadInputs: [] };

/** Pairs each change with its base revision. If a change is gone, all its objects count as deleted. */
export function paired(
  now: readonly SourceChange[],
  before: readonly SourceChange[],
  namespace?: string,
): SourceChange[] {
  const refOf = ({ raw }: SourceObject): ObjectRef => refOfObject(raw, namespace);
  const keyOf = (object: SourceObject): string => refKey(refOf(object));
  const keysOf = ({ objects }: ChangeContent): Set<string> =>
    new Set([...objects, ...secretsMadeBy(objects)].map(keyOf));
  const earlier = new Map(before.map((change) => [change.name, change]));
  const names = new Set(now.map(({ name }) => name));
  const vanished = new Set(before.filter(({ name }) => !names.has(name)));
  const pairs = now.map((change) => {
    const keys = keysOf(change);
    // A folder that was moved or renamed still holds most of the same objects.
    const isMoved = ({ objects }: SourceChange): boolean =>
      objects.length > 0 && objects.filter((object) => keys.has(keyOf(object))).length >= objects.length / 2;
    const match = earlier.get(change.name) ?? [...vanished].find(isMoved);
    if (match) vanished.delete(match);
    return { change, keys, base: match ?? NOTHING };
  });
  for (const base of vanished)
    pairs.push({ change: { ...base, objects: [], unreadInputs: [] }, keys: new Set(), base });
  // Two overlays may be for the same cluster, so an object that moves between them does not count as deleted.
  const added = new Set(
    pairs.flatMap(({ keys, base }) => {
      const old = keysOf(base);
      return [...keys].filter((key) => !old.has(key));
    }),
  );
  const byKey = (objects: readonly SourceObject[]): Map<string, KubeObject> =>
    new Map(objects.map((object) => [keyOf(object), object.raw]));
  const everywhere = byKey(now.flatMap(({ objects }) => objects));
  return pairs.map(({ change, keys, base: { objects, unreadInputs } }): SourceChange => {
    const [held, holds] = [byKey(objects), byKey(change.objects)];
    // Clusters reuse the names of GitOps resources, so look in this change if its base had the resource. A resource
    // that deploys to another cluster belongs to another change, so otherwise look in all changes.
    const current = (resource: KubeObject): KubeObject | undefined => {
      const key = refKey(refOfObject(resource, namespace));
      return (held.has(key) ? holds : everywhere).get(key);
    };
    // If a producer stays but now names another Secret, it deletes the old Secret even when pruning is off.
    const replaceable = objects.filter((object) => keys.has(keyOf(object)) || isPruned(object, current));
    const gone = [...replaceable, ...secretsMadeBy(replaceable).filter(({ isOwned }) => isOwned)].filter(
      (object) => !keys.has(keyOf(object)) && !added.has(keyOf(object)),
    );
    return { ...change, base: { objects, unreadInputs }, ...deletions(gone, change.unreadInputs, unreadInputs, refOf) };
  });
}

/**
 * An object that is gone may only have moved into input that cannot be read now, and then does not count as deleted. A
 * remote chart whose configuration has not changed is an exception: it cannot have started to make the object.
 */
function deletions(
  gone: readonly SourceObject[],
  unreadInputs: readonly SourceUnreadInput[],
  earlierUnreadInputs: readonly SourceUnreadInput[],
  refOf: (object: SourceObject) => ObjectRef,
): Pick<SourceChange, 'deleted' | 'unreadInputs'> {
  const keyOf = ({ reason, namespace, inputs }: SourceUnreadInput): string => `${reason} ${namespace} ${inputs}`;
  const old = new Set(earlierUnreadInputs.map(keyOf));
  const fresh = unreadInputs.filter((unreadInput) => !old.has(keyOf(unreadInput)));
  const deleted = gone.filter((object) => !fresh.some((unreadInput) => mayMake(unreadInput, refOf(object))));
  const names = new Set(deleted.map((object) => refOf(object).name));
  const mayName = (name: string): boolean => !names.has(name);
  const isAsBefore = (unreadInput: SourceUnreadInput): boolean =>
    unreadInput.inputs !== undefined && old.has(keyOf(unreadInput));
  return {
    deleted,
    unreadInputs: unreadInputs.map((unreadInput) =>
      names.size > 0 && isAsBefore(unreadInput) ? { ...unreadInput, mayName } : unreadInput,
    ),
  };
}

function mayMake({ namespace, kinds, mayName }: SourceUnreadInput, ref: ObjectRef): boolean {
  if (namespace && ref.namespace && namespace !== ref.namespace) return false;
  return (kinds?.some((kind) => kind === ref.kind) ?? true) && (mayName?.(ref.name) ?? true);
}
