import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Run } from './program.js';

/**
 * Renderings with the same inputs run only once. Clusters share most of their applications, and a branch shares most
 * with its base. The cache also gives a chart's random names the same value in both revisions.
 */
export type RenderCache = Map<string, Run>;

/** All that a rendering depends on: its arguments, and the files under `scratch` as seen from the folder `from`. */
interface Inputs {
  scratch: string;
  from: string;
  args: readonly string[];
}

export async function renderOnce(
  cache: RenderCache | undefined,
  { scratch, from, args }: Inputs,
  render: () => Promise<Run>,
): Promise<Run> {
  const hash = createHash('sha256').update(JSON.stringify(args));
  for (const file of filesUnder(scratch)) {
    const content = readFileSync(file);
    hash.update(`\0${relative(from, file)}\0${content.length}\0`).update(content);
  }
  const key = hash.digest('hex');
  const result = cache?.get(key) ?? (await render());
  // Failures are not cached, because their error output names the scratch folder.
  if (result.outcome === 'done') cache?.set(key, result);
  return result;
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name)))
    .sort();
}
