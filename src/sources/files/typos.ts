import { BUILT_IN_KINDS, isBuiltIn, kindOf } from '../../cluster/kinds.js';
import { similarName } from '../../util/similar-names.js';

// A custom resource's group always has a dot.
const OF_KUBERNETES_ITSELF = /^([a-z]+\/)?v\d\w*$/;

/**
 * The intended kind or apiVersion, if a built-in one is mistyped. Otherwise the object would be treated as a custom
 * resource, and never checked.
 */
export function suggestKind(apiVersion: string, kind: string): string | undefined {
  if (isBuiltIn(kind)) {
    const current = BUILT_IN_KINDS[kind].apiVersion;
    if (kindOf({ apiVersion, kind }) === kind) return undefined;
    return OF_KUBERNETES_ITSELF.test(apiVersion) && OF_KUBERNETES_ITSELF.test(current) ? current : undefined;
  }
  const served = Object.entries(BUILT_IN_KINDS).flatMap(([name, info]) => (info.apiVersion === apiVersion ? name : []));
  const typed = kind.normalize('NFKC');
  return served.includes(typed) ? typed : similarName(typed, served);
}
