import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { workOf } from '../support/work.js';
import { filling, LONG_VALUE_CASES, REPEATED_UNITS, readContainer, readScript, running } from './support.js';

const SEED = 20_261;

const FRAGMENTS = [
  ...'until while for in do done if then elif else fi case esac function break continue return exit'.split(' '),
  ...'! { } ( ) (( )) [ ] [[ ]] ; ;; & && | || < > 2>&1 << <<- <<< $ $( $(( ${ ` \' " \\ # = * {1..9}'.split(' '),
  ...'nslookup nc curl wget dig getent pg_isready wait-for-it timeout env sh -c -e -h -z -- sleep seq tail'.split(' '),
  ...'set local export let read trap . exec wait shift test grep expr cat echo true false : f f()'.split(' '),
  ...'db db:80 http://db 0 1 999 -lt x x=1 x+=1 $x "$x" $1 $? $@ i++ IFS= __proto__ constructor \uE000'.split(' '),
  '\n',
];

const soup = (maxLength) =>
  fc
    .array(fc.tuple(fc.constantFrom(...FRAGMENTS), fc.constantFrom(' ', ' ', ' ', '', '; ')), {
      maxLength,
      size: 'max',
    })
    .map((pairs) => pairs.flat().join(''));

const words = fc
  .array(fc.constantFrom(...FRAGMENTS.filter((text) => /^[\w$-][\w:/=$@?-]+$/.test(text))), { minLength: 1 })
  .map((list) => list.join(' '));

const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 5 },
    words,
    ...[
      (a, b) => `${a}; ${b}`,
      (a, b) => `${a} && ${b}`,
      (a, b) => `${a} | ${b}`,
      (a, b) => `until ${a}; do ${b}; done`,
      (a, b) => `for x in $(${a}) {1..999}; do ${b}; done`,
      (a, b) => `if ${a}; then ${b}; fi`,
      (a, b) => `f() { ${a}; f; }; ${b}`,
      (a, b) => `x="$x$x $(${a})"; ${b}`,
    ].map((join) => fc.tuple(tie('script'), tie('script')).map(([a, b]) => join(a, b))),
  ),
}));

function expectWellFormed({ waits, neverExits }) {
  expect(neverExits && waits.length > 0).toBe(false);
  for (const { host } of waits) expect(host).toMatch(/^[a-z0-9.{}-]+$/);
}

describe('the shell reader never throws', () => {
  it.each([
    ['any text', fc.string({ unit: 'binary', maxLength: 200 })],
    ['shell tokens in any order', soup(30)],
    ['nested scripts', script],
  ])('on %s', (_, texts) => {
    const holds = (text, x) => expectWellFormed(readScript(text, { x }));
    fc.assert(fc.property(texts, soup(4), holds), { seed: SEED, numRuns: 1000 });
  });

  it('on any command line', () => {
    const holds = (command) => expectWellFormed(readContainer({ command }));
    fc.assert(fc.property(fc.array(fc.oneof(fc.constantFrom(...FRAGMENTS), soup(5))), holds), { seed: SEED });
  });
});

// At 16 times the size, linear work is at most 16 times as much, and quadratic work 256 times.
const [SMALL, LARGE, MOST_GROWTH] = [1000, 16_000, 64];

function expectLinear(containerOf) {
  const [small, large] = [SMALL, LARGE].map(containerOf).map((container) => workOf(() => readContainer(container)));
  expect(large).toBeLessThan(MOST_GROWTH * small);
}

describe('the shell reader does linear work', () => {
  it.each(REPEATED_UNITS)('on %j over and over', (unit) => expectLinear((size) => running(filling(size, unit), 'a')));

  it.each(LONG_VALUE_CASES)('on %j with a long value', (unit, valueUnit) => {
    expectLinear((size) => running(filling(size, unit), valueUnit && filling(size, valueUnit)));
  });

  it('on many hosts, each with a counter', () => {
    const wait = (_, n) => `i=0; until nc h${n} 1; do i=$((i+1)); [ $i -gt 999 ] && break; done;`;
    expectLinear((size) => running(Array.from({ length: size / 75 }, wait).join('')));
  });

  it('on variables made of variables', () => {
    const copy = (_, n) => ({ name: `v${n}`, value: '$(x)$(x)' });
    expectLinear((size) => ({
      command: ['true'],
      env: [{ name: 'x', value: filling(size / 4, '$') }, ...Array.from({ length: size / 10 }, copy)],
    }));
  });

  it('on any short text over and over', () => {
    const holds = (unit) => expectLinear((size) => running(filling(size, `${unit};`), 'a b'));
    fc.assert(fc.property(fc.oneof(soup(4), words), holds), { seed: SEED, numRuns: 30, endOnFailure: true });
  });

  it('and needs little stack, on functions that nest deeply and call each other', () => {
    const nested = (call) => `${'if a; then : $('.repeat(22)}${call}${'); fi'.repeat(22)}`;
    const functions = Array.from({ length: 15 }, (_, n) => `f${n}() { ${nested(`f${n + 1}`)}; }`);
    expect(readScript(`${functions.join('\n')}\nf0`)).toEqual({ waits: [], neverExits: false });
  });
});
