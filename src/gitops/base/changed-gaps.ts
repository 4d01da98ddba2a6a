// Finds out which of the inputs that could not be checked the branch has changed.

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { refKey } from '../../cluster/facts/meta.js';
import { isFolder, statOf } from '../tree.js';
import type { SourceGap } from '../types.js';

/** Files that stand for their whole folder. */
const LEADS_FOLDER = /^(Chart\.yaml|kustomization\.ya?ml|Kustomization|helmfile\..*|main\.jsonnet)$/;

/** Gives each entry a key that is equal in two revisions if its inputs are. `pathOf` finds a file that a report names. */
export function keysOfGaps(gaps: readonly SourceGap[], pathOf: (shown: string) => string | undefined): string[] {
  const digests = new Map<string, string>();
  const digestOf = (path: string): string => {
    const digest = digests.get(path) ?? contentDigest(path);
    digests.set(path, digest);
    return digest;
  };
  return gaps.map(({ cause, object, file = '', inputs }) => {
    const own = inputs ? undefined : pathOf(LEADS_FOLDER.test(basename(file)) ? dirname(file) : file);
    const paths = inputs?.files ?? (own ? [own] : []);
    return JSON.stringify([cause, object ? refKey(object) : file, inputs?.spec, paths.map(digestOf).sort()]);
  });
}

/** Symbolic links and hidden folders are left out. */
function contentDigest(path: string): string {
  const hash = createHash('sha256');
  if (statOf(path)?.isFile()) return hash.update(readFileSync(path, 'latin1').replaceAll('\r\n', '\n')).digest('hex');
  const entries = isFolder(path) ? readdirSync(path, { withFileTypes: true }) : [];
  const names = entries
    .filter((entry) => entry.isFile() || (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)))
    .map(({ name }) => name);
  for (const name of names.sort()) hash.update(`${name} ${contentDigest(join(path, name))}`);
  return hash.digest('hex');
}
