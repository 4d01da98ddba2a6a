import type { DeclaredFacts } from '../../checks/declared.js';
import type { Applied } from '../../cluster/change.js';
import { guessDescriptor } from '../../cluster/custom-workloads/project.js';
import { toFact } from '../../cluster/facts/fact.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { CustomKind } from '../../cluster/kind-names.js';
import { isOperatorKind } from '../../cluster/kind-names.js';
import { isNamespaced, kindOf } from '../../cluster/kinds.js';
import { isKnownKind } from '../../knowledge/producers.js';
import type { WorkloadDescriptor } from '../../knowledge/workloads.js';
import { workloadDescriptorOf } from '../../knowledge/workloads.js';
import type { KubeObject } from '../../kube/types.js';

const GENERATED_LENGTH = 5;
const LONGEST_PREFIX = 58;

/**
 * Objects as they would be applied, in order. One with only a `generateName` gets a name of the length that the API
 * server would give it, so that it replaces no other and satisfies no reference.
 */
export function toApplied(
  objects: readonly KubeObject[],
  namespace: string | undefined,
  declared?: DeclaredFacts,
): Applied[] {
  const prefixUses = new Map<string, number>();
  return objects.map((raw) => {
    const fact = toFact(raw, namespace, descriptorsFor(raw, declared));
    if (raw.metadata?.name) return { fact, raw };
    const prefix = fact.name.slice(0, LONGEST_PREFIX);
    const key = refKey({ ...fact, name: prefix });
    const earlier = prefixUses.get(key) ?? 0;
    prefixUses.set(key, earlier + 1);
    const name = prefix + (earlier ? String(earlier + 1) : '').padStart(GENERATED_LENGTH, 'x');
    return { fact: { ...fact, name }, raw, previous: null };
  });
}

/** An object of a kind that nothing describes is judged by the pod templates in it, unless it only carries them as data. */
function descriptorsFor(raw: KubeObject, declared: DeclaredFacts = {}): readonly WorkloadDescriptor[] | undefined {
  const kind = kindOf(raw) as CustomKind;
  if (
    !isOperatorKind(kind) ||
    workloadDescriptorOf(kind, declared.workloads) ||
    isKnownKind(declared, kind, '') ||
    !isNamespaced(kind)
  )
    return declared.workloads;
  return [guessDescriptor(kind, raw) ?? []].flat();
}
