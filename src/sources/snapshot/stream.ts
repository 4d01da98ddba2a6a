// Reads a snapshot in the layout that `write.ts` gives it, without holding its text.

import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { ClusterView } from '../../cluster/view.js';
import { InputError } from '../../util/errors.js';
import type { Fields } from '../../util/json.js';
import { FACTS_LINE, SNAPSHOT_KIND, SNAPSHOT_VERSION } from './format.js';
import type { SnapshotExtras } from './read.js';
import { SnapshotReader } from './read.js';

/**
 * How the header starts, and how the first entry of a list after it starts. A formatter would break that line.
 * An older snapshot is parsed whole, as its release did, so other documents may follow it.
 */
const WRITTEN_LAYOUT = new RegExp(
  `^\\{\\r?\\n {2}"kind": "${SNAPSHOT_KIND}",\\s+"version": ${SNAPSHOT_VERSION},[\\s\\S]*?\\n {2}"(?:warnings|facts)": \\[\\r?\\n {4}\\{"`,
);
const LAST_LINES = '  ]}';

/** `start` is the first part of a file. */
export function isInWrittenLayout(start: Buffer): boolean {
  return WRITTEN_LAYOUT.test(start.toString());
}

/** Rejects with an InputError. */
export async function streamSnapshot(
  bytes: AsyncIterable<Buffer>,
  file: string,
  view: ClusterView,
): Promise<SnapshotExtras> {
  let reader: SnapshotReader | undefined;
  let header = '';
  let end = '';
  let line = 0;
  const damaged = (problem: string): InputError =>
    new InputError(`the snapshot is damaged: ${problem}`, { file, line });
  const parsed = (text: string): Fields => {
    try {
      return JSON.parse(text);
    } catch {
      throw damaged('this line is not valid JSON, or the file was cut short');
    }
  };
  for await (const text of createInterface({ input: Readable.from(bytes), crlfDelay: Infinity })) {
    line++;
    if (!reader) {
      header += text;
      if (text === FACTS_LINE) reader = new SnapshotReader(parsed(`${header}]}`), file, view);
    } else if (end || !text.startsWith('    ')) end += text;
    else reader.add(parsed(text.endsWith(',') ? text.slice(0, -1) : text));
    if (!LAST_LINES.startsWith(end.trimEnd()))
      throw damaged('each fact must be on one line, and nothing may follow the facts');
  }
  if (!reader || end.trimEnd() !== LAST_LINES) throw damaged('the file was cut short');
  return reader.finish();
}
