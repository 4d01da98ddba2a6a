import { execFile } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { run } from '../../src/gitops/program.js';
import { folderWith } from '../support/cli.js';

vi.mock('node:child_process', async (original) => {
  const real = await original();
  return { ...real, execFile: vi.fn(real.execFile) };
});

const node = (script, options = {}) => run(process.execPath, ['-e', script], { cwd: folderWith({}), ...options });

test('gives a program its input, and takes its output', async () => {
  const { outcome, output } = await node('process.stdin.pipe(process.stdout)', { input: 'café' });
  expect([outcome, output.toString()]).toEqual(['done', 'café']);
});

test.each([
  ['fails', 'process.exit(3)'],
  ['dies of a signal', 'process.kill(process.pid, "SIGKILL")'],
])('a program that %s gives its own words and no output', async (_name, end) => {
  const result = await node(`fs.writeSync(1, 'half'); fs.writeSync(2, 'broken'); ${end}`, { input: 'x'.repeat(1e6) });
  expect(result).toEqual({ outcome: 'failed', output: Buffer.alloc(0), stderr: 'broken' });
});

test('tells a missing program from one that cannot be started', async () => {
  const cwd = folderWith({ plain: '' });
  expect(await run(`${cwd}/absent`, [], { cwd })).toMatchObject({ outcome: 'missing' });
  expect(await run(`${cwd}/plain`, [], { cwd })).toMatchObject({
    outcome: 'failed',
    stderr: expect.stringContaining('EACCES'),
  });
});

test('stops a program that writes too much', async () => {
  const script = 'const more = () => process.stdout.write(Buffer.alloc(2 ** 20), more); more()';
  expect(await node(script)).toMatchObject({ outcome: 'failed', stderr: 'it wrote more than 256 MiB' });
});

test('stops a program that runs too long', async () => {
  const real = await vi.importActual('node:child_process');
  execFile.mockImplementationOnce((program, args, options, done) =>
    real.execFile(program, args, { ...options, timeout: options.timeout / 1000 }, done),
  );
  const script = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
  expect(await node(script)).toMatchObject({ outcome: 'failed', stderr: 'it ran for more than 180 s' });
});
