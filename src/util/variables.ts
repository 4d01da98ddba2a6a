// The pattern allows no brace inside a variable. Otherwise a long run of `${` would take quadratic time.
const VARIABLE = /\$\{[^{}]+\}/;

/** Whether the value is a string with a `${VAR}` that has not been substituted yet. */
export function holdsVariable(value: unknown): value is string {
  return typeof value === 'string' && VARIABLE.test(value);
}
