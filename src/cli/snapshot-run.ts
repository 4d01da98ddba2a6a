import { createWriteStream, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { SnapshotSettings } from '../run/snapshot.js';
import { takeSnapshot } from '../run/snapshot.js';
import { fileError } from '../sources/files/text.js';
import { print, printAside } from './output.js';

export interface SnapshotFlags extends SnapshotSettings {
  file?: string;
}

export async function runSnapshot(flags: SnapshotFlags): Promise<void> {
  const { text, leftOut } = await takeSnapshot(flags);
  for (const reason of leftOut) printAside(`left out: ${reason}\n`);
  if (flags.file) await save(text, flags.file);
  else for (const piece of text) print(piece);
}

/** A failed run leaves the earlier snapshot as it was. */
async function save(pieces: Iterable<string>, file: string): Promise<void> {
  let draft: string | undefined;
  const write = (path: string, mode?: number): Promise<void> =>
    pipeline([
      Readable.from(pieces),
      ...(file.endsWith('.gz') ? [createGzip()] : []),
      createWriteStream(path, { mode }),
    ]);
  try {
    const earlier = statSync(file, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    if (earlier && !earlier.isFile()) return await write(file);
    const target = earlier ? realpathSync(file) : file;
    draft = `${target}.${process.pid}.tmp`;
    await write(draft, earlier?.mode);
    renameSync(draft, target);
  } catch (error) {
    if (draft) rmSync(draft, { force: true });
    throw fileError(error, file);
  }
}
