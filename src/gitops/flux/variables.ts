// Models the variable substitution of a Flux Kustomization's `postBuild`. Upstream: fluxcd/pkg,
// kustomize/kustomize_varsub.go.

export interface Variables {
  /** An undefined value means that the variable exists, but cannot be read. */
  values: ReadonlyMap<string, string | undefined>;
  /** Every `substituteFrom` object was found, so a variable that is not listed is unset. */
  isComplete: boolean;
}

const EXPRESSION = /\$\$|\$\{(#?)(\w+)((?:[^\w{}](?:[^{}]|\{[^{}]*\})*)?)\}/g;

/** Substitutes variables. An expression whose result is not known stays as it is written. */
export function expandVariables(text: string, variables: Variables): string {
  return text.replace(EXPRESSION, (written: string, length?: string, name?: string, operation = ''): string => {
    if (name === undefined) return '$';
    const value = variables.values.get(name);
    const fallback = /^(?::?=|:-)(.*)$/s.exec(operation)?.[1];
    const isUnset = value === '' || (variables.isComplete && !variables.values.has(name));
    if (fallback !== undefined && isUnset) return expandVariables(fallback, variables);
    if (value === undefined) return written;
    if (length) return String(value.length);
    return fallback === undefined ? (transformed(value, operation) ?? written) : value;
  });
}

function transformed(value: string, operation: string): string | undefined {
  if (operation === '') return value;
  if (operation === '^^') return value.toUpperCase();
  if (operation === ',,') return value.toLowerCase();
  if (operation === '^') return value.charAt(0).toUpperCase() + value.slice(1);
  if (operation === ',') return value.charAt(0).toLowerCase() + value.slice(1);
  const [, start, length] = /^:(\d+)(?::(\d+))?$/.exec(operation) ?? [];
  if (start) return value.slice(Number(start), length ? Number(start) + Number(length) : undefined);
  // Patterns with wildcards are left unresolved.
  if (/[*?[\\$]/.test(operation)) return undefined;
  const [, all, from, to = ''] = /^\/(\/?)([^/#%][^/]*)\/(.*)$/.exec(operation) ?? [];
  if (from) return all ? value.replaceAll(from, to) : value.replace(from, to);
  const [, side, affix = ''] = /^(##?|%%?)(.+)$/.exec(operation) ?? [];
  if (side?.startsWith('#')) return value.startsWith(affix) ? value.slice(affix.length) : value;
  if (side) return value.endsWith(affix) ? value.slice(0, -affix.length) : value;
  return undefined;
}
