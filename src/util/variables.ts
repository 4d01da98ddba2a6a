// No brace may be inside, so that a long run of `${` is read once and not from each of them.
const VARIABLE = /\$\{[^{}]+\}/;

/** Whether it is text with a `${VAR}` that something has yet to replace. */
export function holdsVariable(value: unknown): value is string {
  return typeof value === 'string' && VARIABLE.test(value);
}
