import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { collectDefaultMetrics } from 'prom-client';
import { expect, it } from 'vitest';
import { Metrics } from '../../src/webhook/metrics.js';
import { SCORES } from '../../src/webhook/score.js';
import { ROOT } from '../support/cli.js';

const read = (name) => load(readFileSync(join(ROOT, 'manifests/chart/files', name), 'utf8'));
const alerts = read('alerts.yaml').groups.flatMap(({ rules }) => rules);
const { panels } = read('dashboard.json');
const queries = [
  ...alerts.map(({ alert, expr }) => [alert, expr]),
  ...panels.flatMap(({ title, targets }) => targets.map(({ expr }) => [title, expr])),
];

const counted = new Metrics();
const { registry } = counted;
counted.countStuck(
  (['now', 'next'] as const).map((when) => ({
    labels: { when, check: 'a', certainty: 'certain', namespace: 'a' },
    workloads: 1,
  })),
);
for (const outcome of SCORES) counted.predictions.inc({ check: 'a', outcome });
collectDefaultMetrics({ register: registry });
const exposed = await registry.metrics();
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

it.each(queries)('%s uses only metrics, labels and values that exist', (_name, query) => {
  const names = all(query, /\b((?:podflight|process|nodejs)_\w+)/g);
  const metrics = names.map((name) => registry.getSingleMetric(name.replace(/_bucket$/, '')));
  expect(names.length).toBeGreaterThan(0);
  expect(names.filter((_, at) => !metrics[at])).toEqual([]);

  const known = ['instance', 'le', ...metrics.flatMap(({ labelNames }) => labelNames)];
  expect(known).toEqual(expect.arrayContaining(all(query, /by \((.+?)\)/g).flatMap((list) => list.split(', '))));
  for (const [, label, values] of query.matchAll(/, (\w+)=~?"(.+?)"/g)) {
    for (const value of values.split('|'))
      expect(exposed).toMatch(new RegExp(`^${names[0]}\\{(.*,)?${label}="${value}"`, 'm'));
  }
});
