import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { MIB } from '../../sources/files/limits.js';
import { isManifestName } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import { type Run, run, summarizeError } from '../program.js';
import { isFolder, isWithin, realPath } from '../tree.js';

const BATCH_BYTES = 64 * MIB;
/** A larger file cannot go into an object. Only its existence matters, so it is exported empty. */
const LARGEST_OTHER_FILE_BYTES = 8 * MIB;
const LINK = '120000';
const SUBMODULE = '160000';

interface Entry {
  mode: string;
  id: string;
  bytes: number;
  path: string;
}

async function git(checkout: string, args: readonly string[], input?: string): Promise<Run> {
  const result = await run('git', args, { cwd: checkout, input });
  if (result.outcome === 'missing') throw new InputError('--base needs git, which is not on the PATH');
  return result;
}

async function outputOf(checkout: string, args: readonly string[], input?: string): Promise<Buffer> {
  const { outcome, output, stderr } = await git(checkout, args, input);
  if (outcome !== 'done') throw new InputError(`git cannot read the base revision: ${summarizeError(stderr)}`);
  return output;
}

/** The merge base of `ref` and HEAD. Commits merged into `ref` since then must not count as part of the change. */
async function baseCommit(checkout: string, ref: string): Promise<string> {
  const parsed = await git(checkout, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
  if (parsed.outcome !== 'done') {
    const reason = summarizeError(parsed.stderr) || 'git knows no such revision (a shallow clone must fetch it first)';
    throw new InputError(`--base ${ref}: ${reason}`);
  }
  const commit = parsed.output.toString().trim();
  return (await git(checkout, ['merge-base', commit, 'HEAD'])).output.toString().trim() || commit;
}

/** Writes the files of a revision into an empty folder. It touches neither work tree nor index, and runs no filter. */
export async function exportRevision(checkout: string, ref: string, target: string): Promise<void> {
  const listing = await outputOf(checkout, ['ls-tree', '-r', '-l', '-z', await baseCommit(checkout, ref)]);
  const entries = [...listing.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)]
    .map(
      ([, mode = '', id = '', size, path = '']): Entry => ({ mode, id, bytes: Number(size), path: join(target, path) }),
    )
    .filter(({ path }) => isWithin(target, path));
  for (const folder of new Set(entries.map(({ path }) => dirname(path)))) mkdirSync(folder, { recursive: true });
  const wanted: Entry[] = [];
  for (const entry of entries) {
    if (entry.mode === SUBMODULE) copySubmodule(join(checkout, relative(target, entry.path)), entry.path);
    else if (entry.bytes > LARGEST_OTHER_FILE_BYTES && !isManifestName(entry.path)) writeFileSync(entry.path, '');
    else wanted.push(entry);
  }
  const links: [target: string, path: string][] = [];
  for (const batch of batchesOf(wanted)) {
    const output = await outputOf(checkout, ['cat-file', '--batch'], batch.map(({ id }) => `${id}\n`).join(''));
    let at = 0;
    for (const { mode, bytes, path } of batch) {
      const start = output.indexOf('\n', at) + 1;
      const content = output.subarray(start, start + bytes);
      at = start + bytes + 1;
      if (mode === LINK) links.push([content.toString(), path]);
      else writeFileSync(path, content);
    }
  }
  // Symbolic links are made last, so that no file is written through a link.
  for (const [to, path] of links) if (!realPath(path)) symlinkSync(to, path);
}

/** A submodule counts as unchanged. */
function copySubmodule(from: string, to: string): void {
  if (!isFolder(from)) return;
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== '.git' });
}

function batchesOf(entries: readonly Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let bytes = BATCH_BYTES;
  for (const entry of entries) {
    if (bytes + entry.bytes >= BATCH_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(entry);
    bytes += entry.bytes;
  }
  return batches;
}
