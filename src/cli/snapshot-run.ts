import { createWriteStream, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { producerKindsOf } from '../checks/declared.js';
import { BUILT_IN_KINDS, type Kind } from '../cluster/kinds.js';
import { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import { connect } from '../sources/api/connect.js';
import { kindsToRead } from '../sources/api/followed-kinds.js';
import { readCluster } from '../sources/api/read-cluster.js';
import { readWarnings } from '../sources/api/warnings.js';
import { fileError } from '../sources/files/text.js';
import { loadPolicy } from '../sources/policy-file/load.js';
import { snapshotText } from '../sources/snapshot/write.js';
import { InputError } from '../util/errors.js';
import { print, printAside } from './output.js';
import type { SnapshotFlags } from './snapshot.js';

export async function runSnapshot(flags: SnapshotFlags): Promise<void> {
  const { declared } = await loadPolicy(flags.policy);
  const customKinds = producerKindsOf(declared);
  const view = new ClusterView();
  const takenAt = new Date();
  const client = await connect(flags);
  let warnings: Warning[] | undefined;
  try {
    await readCluster(client, view, { customKinds, namespaces: flags.namespace, readSecrets: flags.readSecrets });
    warnings = await readWarnings(client, view, { namespaces: flags.namespace });
  } finally {
    client.close();
  }
  const wanted = kindsToRead({ customKinds });
  for (const kind of wanted) {
    const reason = view.coverage.trouble(kind);
    if (reason) printAside(`left out: ${reason}\n`);
  }
  if (!warnings) printAside('left out: RBAC does not allow reading Events\n');
  if (Object.keys(BUILT_IN_KINDS).every((kind) => view.coverage.trouble(kind as Kind))) {
    throw new InputError('nothing could be read, so no snapshot was written');
  }
  const pieces = snapshotText(view, wanted, takenAt, warnings);
  if (flags.file) await save(pieces, flags.file);
  else for (const piece of pieces) print(piece);
}

/** A failed run leaves the earlier snapshot as it was. */
async function save(pieces: Iterable<string>, file: string): Promise<void> {
  let draft: string | undefined;
  try {
    const earlier = statSync(file, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    if (earlier && !earlier.isFile()) return await pipeline(pieces, createWriteStream(file));
    const target = earlier ? realpathSync(file) : file;
    draft = `${target}.${process.pid}.tmp`;
    await pipeline(pieces, createWriteStream(draft, { mode: earlier?.mode }));
    renameSync(draft, target);
  } catch (error) {
    if (draft) rmSync(draft, { force: true });
    throw fileError(error, file);
  }
}
