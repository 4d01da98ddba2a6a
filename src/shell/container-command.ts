// Models how the kubelet expands `$(NAME)` in a container's env, command and args:
// third_party/forked/golang/expansion/expand.go in kubernetes/kubernetes.

import type { EnvVar, RawContainer } from '../kube/types.js';
import { HOSTNAME, LONGEST_VALUE, NAMESPACE, POD_NAME, UNKNOWN } from './values.js';

const OWN_FIELDS = new Map([
  ['metadata.name', POD_NAME],
  ['metadata.namespace', NAMESPACE],
]);

type Expand = (text: string) => string;

const REFERENCE = /\$\$|\$\(([\w.-]{1,128})\)/g;

/** `$(NAME)` as the kubelet expands it: an undefined name stays as written, and `$$` is one `$`. */
function expander(variables: ReadonlyMap<string, string>): Expand {
  // The limit is for the whole container, because variables that refer to variables can double in size at every step.
  let charactersLeft = LONGEST_VALUE;
  return (text) =>
    text.replace(REFERENCE, (written, name: string | undefined) => {
      const value = name === undefined ? '$' : (variables.get(name) ?? written);
      charactersLeft -= value.length;
      return charactersLeft < 0 ? UNKNOWN : value;
    });
}

function envValue({ value, valueFrom }: EnvVar, expand: Expand): string {
  if (valueFrom) return OWN_FIELDS.get(valueFrom.fieldRef?.fieldPath ?? '') ?? UNKNOWN;
  // A reference that is still unexpanded may name a variable from envFrom.
  return expand(String(value ?? '')).replace(/\$\([A-Z][A-Z0-9_]{0,127}\)/g, UNKNOWN);
}

/** The image of groundnuty/k8s-wait-for takes the arguments of its script, and not a program. */
export function entrypointOf(image: string | undefined): string[] {
  return image?.includes('k8s-wait-for') ? ['wait_for.sh'] : [];
}

/**
 * The container's command line, and the variables whose values are known. Without a `command`, the image's entrypoint
 * is assumed to run the arguments. Nearly all entrypoints do that when the arguments name a shell or a known program.
 */
export function commandOf({ command, args, env, image }: RawContainer): {
  args: string[];
  environment: Map<string, string>;
} {
  const environment = new Map<string, string>();
  const expand = expander(environment);
  for (const variable of env ?? []) environment.set(variable.name, envValue(variable, expand));
  const expanded = [...(command ?? entrypointOf(image)), ...(args ?? [])].map((arg) => expand(String(arg)));
  if (!environment.has('HOSTNAME')) environment.set('HOSTNAME', HOSTNAME);
  return { args: expanded, environment };
}
