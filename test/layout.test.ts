import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/cli.js';

/** Each folder of `src/` imports only from those before it. */
const LAYERS =
  'util kube shell knowledge cluster checks engine policy report what-if audit sources gitops run webhook cli index.ts'.split(
    ' ',
  );
const PURE_LAYERS = LAYERS.slice(0, LAYERS.indexOf('sources'));
const PURE_PACKAGES = /^(ajv|fast-json-patch|re2js)\b/;
const IMPURE =
  /\b(Date\.now|new Date\(\)|Math\.random|(process|performance|console)\.\w+|(fetch|setTimeout|setInterval)\(|async )/;
const IMPORT = /^(?:import|export)\b[^;']*?\bfrom '([^']+)'|\bimport[( ]'([^']+)'/gm;

const layerOf = (file) => file.split('/')[0];

function isAllowed(file, specifier) {
  const from = layerOf(file);
  if (!specifier.startsWith('.'))
    return !PURE_LAYERS.includes(from) || (from === 'policy' && PURE_PACKAGES.test(specifier));
  if (specifier.endsWith('.json')) return true;
  const to = layerOf(posix.join(posix.dirname(file), specifier));
  if (from === 'report' && to === 'engine') return false;
  // Sources bring facts in and judge nothing. The policy's reader has to know what it reads.
  if (['sources', 'gitops'].includes(from) && ['engine', 'policy', 'report', 'what-if', 'audit'].includes(to))
    return to === 'policy' && file.startsWith('sources/policy-file/');
  if (from === 'index.ts' && ['webhook', 'cli'].includes(to)) return false;
  return LAYERS.includes(to) && LAYERS.indexOf(to) <= LAYERS.indexOf(from);
}

function faultsIn(file, text) {
  if (!LAYERS.includes(layerOf(file))) return [`${file} is in no layer`];
  const specifiers = [...text.matchAll(IMPORT)].map(([, stated, dynamic]) => stated ?? dynamic);
  const code = text.replace(/\/\*[\s\S]*?\*\/|\/\/.*|'(?:[^'\\\n]|\\.)*'/g, '');
  const impurity = PURE_LAYERS.includes(layerOf(file)) && IMPURE.exec(code)?.[0];
  return [
    ...specifiers.filter((specifier) => !isAllowed(file, specifier)).map((specifier) => `${file} imports ${specifier}`),
    ...(impurity ? [`${file} uses ${impurity}`] : []),
  ];
}

function sourceTexts() {
  const source = join(ROOT, 'src');
  const files = readdirSync(source, { recursive: true }).filter((file) => file.endsWith('.ts'));
  expect(files).toContain('index.ts');
  return new Map(files.map((file) => [file.replaceAll('\\', '/'), readFileSync(join(source, file), 'utf8')]));
}

test('imports point one way, and the pure layers touch no file, network, clock or environment', () => {
  expect([...sourceTexts()].flatMap(([file, text]) => faultsIn(file, text))).toEqual([]);
});

/** One cycle among the files, imports of types included. `texts` has each file's text by its path. */
function cycleIn(texts) {
  const importsOf = (file) =>
    [...texts.get(file).matchAll(IMPORT)]
      .map(([, stated, dynamic]) => posix.join(posix.dirname(file), stated ?? dynamic).replace(/\.js$/, '.ts'))
      .filter((path) => texts.has(path));
  const cleared = new Set();
  function search(file, path) {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const next of importsOf(file)) {
      const cycle = search(next, [...path, file]);
      if (cycle) return cycle;
    }
    cleared.add(file);
    return undefined;
  }
  return [...texts.keys()].map((file) => search(file, [])).find(Boolean);
}

test('only finding.ts writes a certainty, which it derives from the doubts', () => {
  const writers = [...sourceTexts()].filter(([, text]) => /\bcertainty(:| =) [^;\n]*'(certain|possible)'/.test(text));
  expect(writers.map(([file]) => file)).toEqual(['checks/finding.ts']);
});

test('no file imports itself through others', () => {
  expect(cycleIn(sourceTexts())).toBeUndefined();
  const texts = new Map([
    ['a.ts', "import type { B } from './b.js';"],
    ['b.ts', "await import('./a.js');"],
  ]);
  expect(cycleIn(texts)).toEqual(['a.ts', 'b.ts', 'a.ts']);
});

test.each([
  ['kube/a.ts', "import type {\n  Fact,\n} from '../cluster/facts/fact.js';"],
  ['checks/images/a.ts', "export { decide } from '../../policy/decide.js';"],
  ['webhook/a.ts', "await import('../cli/exit.js');"],
  ['sources/files/a.ts', "import { judge } from '../../engine/evaluate.js';"],
  ['policy/a.ts', "import { readFileSync } from 'node:fs';"],
  ['engine/a.ts', 'const now = Date.now();'],
  ['report/a.ts', 'const colour = !process.env.NO_COLOR;'],
  ['audit/a.ts', "import { connect } from '../sources/api/connect.js';"],
  ['index.ts', "export { EXIT } from './cli/exit.js';"],
  ['helpers/a.ts', ''],
])('%s may not hold %j', (file, text) => {
  expect(faultsIn(file, text)).toHaveLength(1);
});

test('the lock file pins every package by hash, and names no registry', () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const loose = Object.entries(packages).filter(([path, entry]) => path && (entry.resolved || !entry.integrity));
  expect(loose.map(([path]) => path)).toEqual([]);
});
