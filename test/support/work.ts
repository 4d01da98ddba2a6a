import { runInNewContext } from 'node:vm';

const HANG_MS = 50_000;

/**
 * Runs synchronous code, and stops it if it hangs, which the test runner cannot do. Give it input so large that linear
 * work takes a moment and quadratic work takes many minutes.
 */
export const unlessItHangs = (work) => runInNewContext('work()', { work }, { timeout: HANG_MS });

const sizeOf = (value) => (typeof value === 'string' || Array.isArray(value) ? value.length : 0);

const one = () => 1;
const receiver = (self) => self.length;
const result = (_self, _args, value) => sizeOf(value);
const argument = (_self, [first]) => sizeOf(first);
const searched = (self, [, from = 0], at) => Math.max(0, (at < 0 ? self.length : at) - from);

/** How many characters or items each built-in method goes through. */
const COSTS = [
  [
    String.prototype,
    'includes lastIndexOf replace replaceAll split toLowerCase toUpperCase trim trimStart trimEnd',
    receiver,
  ],
  [String.prototype, 'indexOf', searched],
  [String.prototype, 'startsWith endsWith', argument],
  [String.prototype, 'padEnd padStart repeat', result],
  // V8 slices a string without copying it.
  [String.prototype, 'at charAt charCodeAt slice substring', one],
  [Array.prototype, 'every filter find findIndex findLast flatMap forEach includes indexOf map reduce some', receiver],
  [Array.prototype, 'concat flat join slice', result],
  [Array.prototype, 'at pop push shift', one],
  [Object.getPrototypeOf([].values()), 'next', one],
  [Object.getPrototypeOf(new Map().values()), 'next', one],
  [Map.prototype, 'get has set', one],
  [Set.prototype, 'add has', one],
];

/**
 * Counts the work that synchronous code does in the methods of strings, arrays, maps and regular expressions. Unlike
 * time, the count is the same on every run. It does not see backtracking inside one regular expression.
 */
export function workOf(run) {
  let work = 0;
  const exec = RegExp.prototype.exec;
  const replacements = COSTS.flatMap(([owner, names, cost]) =>
    names.split(' ').map((name) => {
      const original = owner[name];
      function counted(...args) {
        const value = Reflect.apply(original, this, args);
        work += 1 + cost(this, args, value);
        return value;
      }
      return { owner, name, original, counted };
    }),
  );
  replacements.push({
    owner: RegExp.prototype,
    name: 'exec',
    original: exec,
    counted(text) {
      const from = this.sticky || this.global ? this.lastIndex : 0;
      const match = exec.call(this, text);
      const end = match ? match.index + match[0].length : this.sticky ? from : sizeOf(text);
      work += 1 + end - from;
      return match;
    },
  });
  const install = (version) => {
    for (const each of replacements) each.owner[each.name] = each[version];
  };
  install('counted');
  try {
    work = 0;
    run();
    return work;
  } finally {
    install('original');
  }
}
