import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { parseDocuments } from '../../../src/sources/files/documents.js';
import { readManifestFile, readManifests } from '../../../src/sources/files/manifests.js';
import { folderWith } from '../../support/cli.js';
import { deployment } from '../../support/objects.js';
import { KUBECTL_READS } from './yaml-cases.js';

test.each(KUBECTL_READS)('%j means what it means to kubectl', (yaml, value) => {
  expect(parseDocuments(`v: ${yaml}\n`, 'a.yaml').documents[0].value).toEqual({ v: value });
});

test('comments and block scalars are read as YAML defines them', () => {
  const text = `--- # web
data: # more
  script: |
    # kept

      indented: text
  folded: >-
    two
    lines
  list:
  -   a: "quoted # text" # comment
      b:
  url: http://example.com/#top`;
  expect(parseDocuments(text, 'a.yaml').documents[0].value.data).toEqual({
    script: '# kept\n\n  indented: text\n',
    folded: 'two lines',
    list: [{ a: 'quoted # text', b: null }],
    url: 'http://example.com/#top',
  });
});

describe('lines', () => {
  const TEXT = `a: 1
---
# comment
defaults: &defaults
  image: app
  pull: Always
list:
- one
-
-
  name: late
- {name: flow,
   ports: [1,
     2]}
- <<: *defaults
  pull: Never
- *defaults
"a.b/c": |
  text: not a key
after: 1
after: 2
`;

  test.each([
    ['', 4],
    ['list[0]', 8],
    ['list[2].name', 11],
    ['list[3].ports[1]', 14],
    ['list[4].image', 5],
    ['list[4].pull', 16],
    ['list[5].pull', 6],
    ['["a.b/c"]', 18],
    ['after', 21],
    ['list[3].absent.field', 12],
  ])('%j is on line %i', (field, line) => {
    expect(parseDocuments(TEXT.replaceAll('\n', '\r\n'), 'a.yaml').documents[1].locate(field).line).toBe(line);
  });

  test.each([
    ['YAML', dump],
    ['JSON', (value) => JSON.stringify(value, null, '\t')],
    ['JSON in a row', (value) => `{"a": "}"}\n${JSON.stringify(value, null, 1)}`],
  ])('of the second item of a List in %s', (_name, write) => {
    const text = write({ kind: 'List', items: [deployment('a'), deployment('b', { container: { image: 'wanted' } })] });
    const { line } = readManifests(text, 'a').manifests[1].locate('spec.template.spec.containers[0].image');
    expect(text.split('\n')[line - 1]).toContain('wanted');
  });
});

describe('limits', () => {
  const reasons = (text) => parseDocuments(text, 'a.yaml').errors.map(({ reason }) => reason);
  const bomb = (wrap) =>
    [
      'a0: &a0 {x: 1}',
      ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} ${wrap(Array(9).fill(`*a${n}`))}`),
    ].join('\n');

  test.each([
    ['aliases', bomb((aliases) => `[${aliases}]`)],
    ['merge keys', bomb((aliases) => `{<<: [${aliases}]}`)],
  ])('%s that multiply are refused', (_name, text) => {
    expect(reasons(text)).toEqual(['its aliases expand past the limit of 1000000 values']);
  });

  test.each([
    ['YAML', `a: ${'['.repeat(100_000)}`],
    ['JSON', `${'{"a":'.repeat(1000)}1${'}'.repeat(1000)}`],
    ['an alias inside its own anchor', 'a: &a [*a]'],
  ])('deep nesting is refused in %s', (_name, text) => {
    expect(reasons(text)).toEqual(['it nests deeper than the limit of 200 levels']);
  });

  test('heavy real use is within them', () => {
    const base = JSON.stringify(deployment('web'));
    expect(reasons(`base: &base ${base}\nall:\n${'- <<: *base\n'.repeat(10_000)}`)).toEqual([]);
    expect(reasons(`a: ${'['.repeat(150)}${']'.repeat(150)}`)).toEqual([]);
  });

  test('a file past the size limit is refused', () => {
    const file = join(folderWith({ 'big.yaml': '' }), 'big.yaml');
    truncateSync(file, 129 * 1024 * 1024);
    expect(readManifestFile(file).errors[0].reason).toBe('it is larger than the limit of 128 MiB');
  });

  test('a __proto__ key stays a key', () => {
    const [{ value }] = parseDocuments('<<: {__proto__: {kind: Pod}}', 'a.yaml').documents;
    expect(Object.keys(value)).toEqual(['__proto__']);
    expect(value.kind).toBeUndefined();
  });
});

test('any damage to a manifest gives objects or errors with a line, and never throws', () => {
  const text = dump(deployment('web', { container: { env: [{ name: 'A', value: 'b' }] } }));
  const insert = fc.constantFrom(...'\n\t\0:-[]{}"\'&*!|>%#?, ', '---', '\n...\n', '<<: ', '!!int ', '&a ', '*a ');
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(8), insert), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(edits, (changes) => {
      const damaged = changes.reduce((all, [at, cut, added]) => all.slice(0, at) + added + all.slice(at + cut), text);
      const { manifests, errors } = readManifests(damaged, 'a.yaml');
      for (const { line } of [
        ...errors,
        ...manifests.map(({ locate }) => locate('spec.template.spec.containers[0]')),
      ]) {
        expect(line).toBeGreaterThan(0);
        expect(line).toBeLessThanOrEqual(damaged.split('\n').length);
      }
    }),
    { seed: 7, numRuns: 3000 },
  );
});

test("any number of \\' escapes is read, and only in double quotes", () => {
  const text = `a: "${"\\'".repeat(5000)}"\nb: "\\\\\\'"\nc: x\\'y\n"d\\'": 'z\\'\ne: |\n  \\'\n`;
  expect(parseDocuments(text, 'a.yaml').documents[0].value).toEqual({
    a: "'".repeat(5000),
    b: "\\'",
    c: "x\\'y",
    "d'": 'z\\',
    e: "\\'\n",
  });
});

test.each([
  ['values', '*a'],
  ['keys', '{*a : 1}'],
])('a long text behind 2,000 aliases is refused, as %s', (_, use) => {
  const text = `a: &a ${'x'.repeat(100_000)}\nb: [${Array(2000).fill(use).join()}]\n`;
  expect(parseDocuments(text, 'a.yaml').errors[0].message).toContain('its aliases expand past the limit of 8 MiB');
});
