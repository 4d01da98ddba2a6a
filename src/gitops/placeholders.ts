import { mapStrings } from '../util/json.js';

// Matches `${VAR}`, another tool's `{{ template }}`, Argo CD's `<path:...>` for vaults, and a SOPS-encrypted value.
const PLACEHOLDER = /\$\{[^{}]+\}|\{\{[^{}]+\}\}|^<path:[^<>]+>|^ENC\[(?=AES)/;

/** The first placeholder in the text, in a form that a report may quote. */
export function placeholderIn(text: string): string | undefined {
  const found = PLACEHOLDER.exec(text)?.[0];
  if (found === 'ENC[') return 'encrypted value';
  // Drop the variable's default value, which may be a password.
  return found?.replace(/^(\$\{\w+).*/s, '$1}');
}

/** Returns a test for the names that `written` could become once its placeholders are replaced. */
export function nameMatcher(written: string): (name: string) => boolean {
  const [start = '', ...rest] = written.split(PLACEHOLDER);
  if (rest.length === 0) return (name) => name === written;
  const end = /[{}\]]/.test(rest.at(-1) ?? '') ? '' : (rest.at(-1) ?? '');
  return (name) => name.startsWith(start.replace(/\$\{.*/s, '')) && name.endsWith(end);
}

/** The name of each `${VAR}` in a value, with the string that holds it. */
export function variablesIn(value: unknown): { variable: string; text: string }[] {
  const found: { variable: string; text: string }[] = [];
  mapStrings(value, (text) => {
    for (const [, variable = ''] of text.matchAll(/\$\{(\w+)[^{}]*\}/g)) found.push({ variable, text });
    return text;
  });
  return found;
}

/** Replaces each plain `${NAME}` that has a value, as envsubst would with a list of names. */
export function withGivenVariables(text: string, given: Readonly<Record<string, string>> | undefined): string {
  if (!given) return text;
  return text.replace(/\$\{(\w+)\}/g, (written, name: string) =>
    Object.hasOwn(given, name) ? String(given[name]) : written,
  );
}
