import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { NotChecked } from '../../checks/finding.js';
import type { UnreadInput } from '../../cluster/view.js';
import { type ManifestFile, readManifests } from '../../sources/files/manifests.js';
import { readInput, readText } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import { withGivenVariables } from '../placeholders.js';
import { CHART_FILE, isChart, kustomizationIn, type Tree } from '../tree.js';
import type { RepositoryOptions, SkippedFile } from '../types.js';
import { unreadInputsIn } from '../unread.js';
import { exclusionTest } from './exclusions.js';
import { otherToolNotes } from './other-tools.js';
import { CHART_FOLDERS, walk } from './walk.js';

export const TEMPLATE = 'it is a template';

export interface PlainFile extends ManifestFile {
  unreadInputs?: UnreadInput[];
}

/** One PATH. */
export interface Input {
  tree: Tree;
  path: string;
  /** A stream is standard input or a pipe: it can be read once, and is in no folder. */
  type: 'folder' | 'file' | 'stream';
}

export interface Found {
  input: Input;
  path: string;
}

export interface FoundFile extends Found {
  /** The folder of the nearest chart or kustomization above the file. */
  owner?: string;
}

/** What the PATHs hold, before any of it is parsed. */
export interface FileInventory {
  files: FoundFile[];
  kustomizations: Found[];
  charts: Found[];
  /** The files of tools that podflight does not run. */
  unrendered: NotChecked[];
  skipped: SkippedFile[];
  errors: InputError[];
}

export function ownerFinder(): (folder: string) => string | undefined {
  const owners = new Map<string, string | undefined>();
  return function ownerOf(folder: string): string | undefined {
    if (!owners.has(folder)) {
      const isTop = dirname(folder) === folder || existsSync(join(folder, '.git'));
      const isOwner = isChart(folder) || kustomizationIn(folder) !== undefined;
      owners.set(folder, isOwner ? folder : isTop ? undefined : ownerOf(dirname(folder)));
    }
    return owners.get(folder);
  };
}

export async function listFiles(inputs: readonly Input[], exclude?: readonly string[]): Promise<FileInventory> {
  const inventory: FileInventory = {
    files: [],
    kustomizations: [],
    charts: [],
    unrendered: [],
    skipped: [],
    errors: [],
  };
  const ownerOf = ownerFinder();
  const seen = new Set<string>();
  const add = <T extends Found>(list: T[], found: T): void => {
    if (!seen.has(found.path)) list.push(found);
    seen.add(found.path);
  };
  const addFile = (input: Input, path: string): void => {
    const owner = input.type === 'stream' ? undefined : ownerOf(dirname(path));
    // A file that is part of a chart selects the whole chart.
    if (owner && isChart(owner) && isPartOfChart(relative(owner, path))) add(inventory.charts, { input, path: owner });
    else if (owner && kustomizationIn(owner) === path) add(inventory.kustomizations, { input, path: owner });
    else add(inventory.files, { input, path, owner });
  };
  for (const input of inputs) {
    if (input.type !== 'folder') {
      addFile(input, input.path);
      continue;
    }
    const found = walk(input.tree, input.path, await exclusionTest(input.tree, exclude));
    inventory.unrendered.push(...otherToolNotes(found.scripts.map(input.tree.shown)));
    for (const path of found.charts) add(inventory.charts, { input, path });
    for (const path of found.kustomizations) add(inventory.kustomizations, { input, path });
    for (const path of found.files) addFile(input, path);
    inventory.skipped.push(...found.skipped);
    inventory.errors.push(...found.errors);
  }
  return inventory;
}

function isPartOfChart(path: string): boolean {
  return path === CHART_FILE || path === 'values.yaml' || CHART_FOLDERS.has(path.split(sep)[0] ?? '');
}

export function readFound(found: Found, options: RepositoryOptions): PlainFile {
  try {
    return parseFound(found, readText(found.path), options);
  } catch (error) {
    return unreadable(found, error);
  }
}

/** Like `readFound`, for standard input or a pipe. */
export async function readStream(found: Found, options: RepositoryOptions): Promise<PlainFile> {
  try {
    return parseFound(found, await readInput(found.path), options);
  } catch (error) {
    return unreadable(found, error);
  }
}

function parseFound({ input, path }: Found, written: string, { variables }: RepositoryOptions): PlainFile {
  const file = input.tree.shown(path);
  const text = withGivenVariables(written, variables);
  const content = readManifests(text, file, { strayAllowed: input.type === 'folder' });
  const isUnread = content.errors.length > 0 || content.skipped === TEMPLATE;
  return isUnread ? { ...content, unreadInputs: unreadInputsIn(file, text) } : content;
}

function unreadable({ input, path }: Found, error: unknown): PlainFile {
  if (!(error instanceof InputError)) throw error;
  return { manifests: [], errors: [new InputError(error.reason, { file: input.tree.shown(path) })] };
}
