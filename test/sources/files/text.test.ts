import { describe, expect, test } from 'vitest';
import { checkIn, found, needing, yaml } from '../../cli/support.js';
import { folderWith, PODFLIGHT, run } from '../../support/cli.js';

const APP = yaml(needing('db'));
const SOUND = { 'sound.yaml': yaml(needing('db', 'other')) };
const COMPLETE = ['--assume-complete', '-o', 'json'];
const NOT_TEXT = 'it is UTF-32, UTF-16 without a byte order mark, or not text: save it as UTF-8';
const ENCRYPTED = Buffer.from('\0GITCRYPT\0\x91\x07\xfe', 'latin1');

const utf32 = (text) => Buffer.from(Uint32Array.from(text, (letter) => letter.codePointAt(0)).buffer);

/** Runs a shell script in which `check` is the command. */
const inShell = (script, files = {}) =>
  run('sh', ['-c', `node=$0 bin=$1; check() { "$node" "$bin" check "$@"; }; ${script}`, process.execPath, PODFLIGHT], {
    cwd: folderWith(files),
  });

describe('a file that cannot be decoded', () => {
  test.each([
    ['UTF-16 without a mark', Buffer.from(APP, 'utf16le')],
    ['big-endian UTF-16 without a mark', Buffer.from(APP, 'utf16le').swap16()],
    ['UTF-32', utf32(`\ufeff${APP}`)],
    ['big-endian UTF-32', utf32(`\ufeff${APP}`).swap32()],
    ['nothing but zeros', Buffer.alloc(500)],
  ])('is an error that names the cause, also in a folder: %s', async (_name, content) => {
    const { status, stdout, stderr } = await checkIn({ ...SOUND, 'app.yaml': content }, ['.']);
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining(NOT_TEXT)]);
  });

  test.each([[['odd']], [['sound.yaml', '--cluster', 'odd']], [['sound.yaml', '--policy', 'odd']], [['-']]])(
    'is an error wherever it is named: %j',
    async (args) => {
      const { status, stdout, stderr } = await checkIn({ ...SOUND, odd: ENCRYPTED }, args, { input: ENCRYPTED });
      expect([status, stdout + stderr]).toEqual([2, expect.stringContaining(NOT_TEXT)]);
    },
  );

  test('is skipped with its cause if it is in a folder and nothing like a manifest', async () => {
    const { status, json } = await checkIn({ ...SOUND, 'secret.yaml': ENCRYPTED }, ['.', '-o', 'json']);
    expect([status, json.skipped]).toEqual([0, [{ file: 'secret.yaml', reason: 'it is not text' }]]);
  });
});

describe('a pipe', () => {
  test('may hold UTF-16 from PowerShell', async () => {
    const { json } = await checkIn({}, ['-', ...COMPLETE], { input: Buffer.from(`\ufeff${APP}`, 'utf16le') });
    expect(found(json)).toEqual(['certain missing-secret web']);
  });

  test.each(['-', '/dev/stdin'])('is read to its end as %s, though its writer pauses', async (path) => {
    const script = `{ head -n 5 app; sleep 0.5; tail -n +6 app; } | check ${path} ${COMPLETE.join(' ')}`;
    expect(found((await inShell(script, { app: APP })).json)).toEqual(['certain missing-secret web']);
  });

  test.each(['-', '/dev/stdin'])('that never ends is refused as %s', async (path) => {
    const { status, stdout, stderr } = await inShell(`yes | check ${path}`);
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining('it is larger than the limit of 128 MiB')]);
  });
});
