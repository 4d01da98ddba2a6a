import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { folderWith, podflight, ROOT, run } from '../support/cli.js';
import { needing, secret, yaml } from './support.js';

const shipped = (file) => load(readFileSync(join(ROOT, file), 'utf8'));

/** Runs the scripts of action.yml as GitHub's runner does. */
async function runAction(inputs, cwd) {
  const action = shipped('action.yml');
  const evaluated = (expression) => {
    const [, input] = /^\$\{\{ inputs\.([\w-]+) }}$/.exec(expression);
    return inputs[input] ?? action.inputs[input].default ?? '';
  };
  const results = [];
  for (const step of action.runs.steps.filter((one) => one.run)) {
    const env = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, evaluated(value)]));
    const result = await run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
      cwd: step['working-directory'] ? ROOT : cwd,
      env: { ...env, GITHUB_ACTION_PATH: ROOT, GITHUB_STEP_SUMMARY: join(cwd, 'summary.md') },
    });
    results.push(result);
    if (result.status !== 0) break;
  }
  return results.at(-1);
}

test('the action annotates, writes a summary and SARIF, and fails', async () => {
  const cwd = folderWith({ 'my apps/$web.yaml': yaml(needing('db')), 'other/a.yaml': '', facts: yaml(secret('a')) });
  const inputs = { paths: 'my apps/$web.yaml\nother\n', cluster: 'facts', 'sarif-file': 'out.sarif' };
  const { status, stdout } = await runAction(inputs, cwd);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^::error file=my apps\/\$web\.yaml,line=20,/)]);
  expect(readFileSync(join(cwd, 'summary.md'), 'utf8')).toContain('**will stall** `Deployment shop/web`');
  expect(JSON.parse(readFileSync(join(cwd, 'out.sarif'), 'utf8')).runs[0].results).toHaveLength(1);
});

test('the action checks the workspace by default, and passes its other inputs on', async () => {
  const cwd = folderWith({ 'web.yaml': yaml(needing('db', 'web', { namespace: undefined })) });
  expect((await runAction({}, cwd)).status).toBe(0);
  const inputs = { namespace: 'team', policy: 'observe', args: '--assume-complete\n--verbose' };
  expect(await runAction(inputs, cwd)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^::warning .*Deployment team\/web/),
  });
  expect((await runAction({ ...inputs, 'fail-on': 'warn' }, cwd)).status).toBe(1);
  expect((await runAction({ base: 'main' }, cwd)).stderr).toMatch(/--base|git/);
});

test('the pre-commit hook evaluates the whole change, with the arguments of its user', async () => {
  const [{ entry, files, pass_filenames }] = shipped('.pre-commit-hooks.yaml');
  const trigger = new RegExp(files.replace('(?i)', ''), 'i');
  expect(['a/web.YML', 'README.md'].filter((file) => trigger.test(file))).toEqual(['a/web.YML']);
  expect(pass_filenames).toBe(false);
  const cwd = folderWith({ 'apps/web.yaml': yaml(needing('db')) });
  expect((await podflight([...entry.split(' ').slice(1), '--assume-complete'], { cwd })).status).toBe(1);
});
