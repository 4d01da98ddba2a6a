import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { podflight } from '../support/cli.js';

export const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));
export const fixture = (name) => readFileSync(join(FIXTURES, name), 'utf8');
export const released = (name) => JSON.parse(fixture(name));
export const inFixtures = (...args) => podflight(args, { cwd: FIXTURES });

/** Each option in a command's help, with its choices and its default. */
export function optionsIn(help) {
  const entries = [...help.matchAll(/^ {2}(-\S.*?)(?: {2,}|\n)((?:.|\n {4})*)/gm)].map(([, signature, text]) => {
    const flat = text.replace(/\s+/g, ' ');
    const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(flat)?.[1].match(/"[^"]*"/g);
    return [signature, { choices, default: /default: ("[^"]*"|\d\w*)\)/.exec(flat)?.[1] }];
  });
  return Object.fromEntries(entries);
}

/** Each of podflight's metrics, with its type and the names of its labels. */
export function metricsIn(text) {
  const metrics = {};
  for (const [, name, type] of text.matchAll(/^# TYPE (podflight_\w+) (\w+)/gm)) {
    const series = text.split('\n').filter((line) => new RegExp(`^${name}(_bucket)?\\{`).test(line));
    const labels = series.flatMap((line) => [...line.matchAll(/[{,](\w+)="/g)].map(([, label]) => label));
    metrics[name] = { type, labels: [...new Set(labels)].sort() };
  }
  return metrics;
}
