import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, run } from '../support/cli.js';
import { FIXTURES, fixture, released } from './support.js';

/** A user's project in which podflight is installed. */
function projectWith(files) {
  const folder = folderWith({ 'package.json': { type: 'module' }, ...files });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/podflight'));
  symlinkSync(join(ROOT, 'node_modules/@types'), join(folder, 'node_modules/@types'));
  return folder;
}

test('a program that uses every exported type still compiles', async () => {
  const compilerOptions = { strict: true, noEmit: true, module: 'NodeNext', skipLibCheck: true, types: ['node'] };
  const cwd = projectWith({ 'library.ts': fixture('library.ts'), 'tsconfig.json': { compilerOptions } });
  const { status, stdout } = await run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('the exported functions and files still load and run', async () => {
  const program = `
    import { createRequire } from 'node:module';
    import { check, createChecker, InputError } from 'podflight';
    const require = createRequire(import.meta.url);
    for (const name of ['default', 'observe', 'strict', 'policy.schema', 'policy-test.schema']) {
      require('podflight/policies/' + name + '.json');
    }
    const onFiles = await check(['${FIXTURES}/change.yaml'], { cluster: ['${FIXTURES}/snapshot.json'] });
    const inMemory = await (await createChecker()).check([]);
    const error = await createChecker({ policy: 'absent' }).catch((error) => error);
    const checks = onFiles.findings.map(({ check }) => check);
    console.log(JSON.stringify([checks, inMemory.findings, error instanceof InputError]));`;
  const { json } = await run(process.execPath, ['main.js'], { cwd: projectWith({ 'main.js': program }) });
  expect(json).toEqual([released('check.json').findings.map(({ check }) => check), [], true]);
});
