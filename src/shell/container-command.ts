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
  // For the whole container, since variables made of variables double at every step.
  let room = LONGEST_VALUE;
  return (text) =>
    text.replace(REFERENCE, (written, name: string | undefined) => {
      const value = name === undefined ? '$' : (variables.get(name) ?? written);
      room -= value.length;
      return room < 0 ? UNKNOWN : value;
    });
}

function envValue({ value, valueFrom }: EnvVar, expand: Expand): string {
  if (valueFrom) return OWN_FIELDS.get(valueFrom.fieldRef?.fieldPath ?? '') ?? UNKNOWN;
  // What is left may come from envFrom.
  return expand(String(value ?? '')).replace(/\$\([A-Z][A-Z0-9_]{0,127}\)/g, UNKNOWN);
}

/**
 * What the container runs, and the variables that are known. Without a `command`, the image's entrypoint is taken to
 * run the arguments, as nearly all do that are given a shell or a known program.
 */
export function commandOf({ command, args, env }: RawContainer): { args: string[]; environment: Map<string, string> } {
  const environment = new Map<string, string>();
  const expand = expander(environment);
  for (const variable of env ?? []) environment.set(variable.name, envValue(variable, expand));
  const expanded = [...(command ?? []), ...(args ?? [])].map((arg) => expand(String(arg)));
  if (!environment.has('HOSTNAME')) environment.set('HOSTNAME', HOSTNAME);
  return { args: expanded, environment };
}
