import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { fixture, inFixtures, optionsIn, released } from './support.js';

const names = released('names.json');
const inRoot = (path) => readFileSync(join(ROOT, path), 'utf8');

test.each(Object.keys(names.commands))('%s keeps its flags, their choices and their defaults', async (command) => {
  const options = optionsIn((await inFixtures(...command.split(' '), '--help')).stdout);
  for (const [signature, before] of Object.entries(names.commands[command])) {
    expect(Object.keys(options)).toContain(signature);
    expect(options[signature].choices ?? []).toEqual(expect.arrayContaining(before.choices ?? []));
    if (before.default) expect(options[signature].default).toBe(before.default);
  }
});

test('every check keeps its id and its family', async () => {
  const { stdout } = await inFixtures('explain');
  const families = stdout.split('\n\n').map((block) => block.split('\n').map((line) => line.trim().split(' ')[0]));
  for (const [family, ids] of Object.entries(names.checks)) {
    expect(families.find(([name]) => name === family)).toEqual(expect.arrayContaining(ids));
  }
  expect((await inFixtures('explain', 'unexplained')).status).toBe(0);
});

const SENTENCES = ['message', 'symptom', 'fix', 'because', 'reason', 'clusterSays'];

/** Sentences may be reworded, and fields may be added. Everything else must be equal. */
function reworded(value, key?) {
  if (SENTENCES.includes(key)) return expect.any(String);
  if (key === 'notChecked' || key === 'results') return expect.arrayContaining(value.map((item) => reworded(item)));
  if (Array.isArray(value)) return value.map((item) => reworded(item));
  if (typeof value !== 'object') return value;
  return expect.objectContaining(
    Object.fromEntries(Object.entries(value).map(([at, item]) => [at, reworded(item, at)])),
  );
}

test.each([
  ['check.json', ['check', 'change.yaml', '-o', 'json']],
  ['audit.json', ['audit', '-o', 'json']],
])('the output keeps the fields of %s', async (name, args) => {
  const { status, json } = await inFixtures(...args, '--cluster', 'snapshot.json');
  expect(json).toEqual(reworded(released(name)));
  expect(status).toBe(1);
});

test('an OpenReports Report keeps its name and its results', async () => {
  const { json } = await inFixtures('audit', '-o', 'openreports', '--cluster', 'snapshot.json');
  const before = released('openreports.json');
  // The number of things that were not checked may change.
  for (const { summary } of before.items) delete summary.skip;
  expect(json).toEqual(reworded(before));
});

test.each([
  [0, ['check', 'ingress.yaml']],
  [1, ['check', 'change.yaml', '--assume-complete']],
  [2, ['check', 'absent.yaml']],
  [2, ['check', '--no-such-flag']],
  [0, ['audit', '--fail-on', 'never', '--cluster', 'snapshot.json']],
  [2, ['audit', 'deployment/absent', '--cluster', 'snapshot.json']],
  [1, ['policy', 'test', 'policy.test.yaml', '--policy', 'observe']],
  [2, ['policy', 'validate', 'ingress.yaml']],
])('the exit status is %i for %j', async (status, args) => {
  expect((await inFixtures(...args)).status).toBe(status);
});

function pathsIn(values, parent = '') {
  return Object.entries(values).flatMap(([key, value]) => [
    parent + key,
    ...(value?.constructor === Object ? pathsIn(value, `${parent}${key}.`) : []),
  ]);
}

test('the chart keeps its values', () => {
  const before = load(fixture('chart-values.yaml'));
  const now = load(inRoot('manifests/chart/values.yaml'));
  expect(pathsIn(now)).toEqual(expect.arrayContaining(pathsIn(before)));
  const validate = new Ajv({ strict: false }).compile(JSON.parse(inRoot('manifests/chart/values.schema.json')));
  validate(before);
  expect(validate.errors).toBeNull();
});

test('the Action keeps its inputs', () => {
  expect(Object.keys(load(inRoot('action.yml')).inputs)).toEqual(expect.arrayContaining(names.actionInputs));
});
