import { basename, dirname, join } from 'node:path';
import { withoutZeros } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import { valueAt } from '../../util/json.js';
import { isEntryPoint } from '../gitops-kinds.js';
import { Usage } from '../kustomize/usage.js';
import { readDocuments, readShown } from '../render-task.js';
import { CHART_FILE, foldersUpFrom, holds, isChart, isFolder, isWithin, kustomizationIn, realPath } from '../tree.js';
import { isPartial } from '../unused-patch.js';
import type { FileInventory, Found, FoundFile, PlainFile } from './file-inventory.js';

/** A kustomization, chart or set of files. It becomes a change of its own, unless another candidate deploys it. */
export interface Candidate extends Found {
  /** A `folder` holds Flux Kustomizations or Applications as plain files; `loose` is all other plain files. */
  type: 'kustomization' | 'chart' | 'folder' | 'loose';
  files: FoundFile[];
  /** Whether it is likely to deploy other candidates. */
  leads: boolean;
}

export interface Candidates {
  candidates: Candidate[];
  /** Files and folders that are never evaluated on their own, each with the reason to report if nothing uses it. */
  parts: { found: Found; reason: string }[];
}

const ENTRY_POINT = /kustomize\.toolkit\.fluxcd\.io\/v|kind: *["']?Application(Set)?\b/;

/** Sorts the content of the PATHs into candidates, which can be applied as they are, and parts, which cannot. */
export function candidatesOf(inventory: FileInventory, read: (found: Found) => PlainFile): Candidates {
  const usage = new Usage();
  const parts: Candidates['parts'] = [];
  const kustomizations = new Map(inventory.kustomizations.map((found) => [found.path, found]));
  for (const { input, path } of inventory.kustomizations) usage.add(input.tree, path);
  const walked = new Set([...inventory.kustomizations, ...inventory.charts].map(({ path }) => path));

  // If a PATH names a patch, a file of a base or a component, check the overlays that use it.
  const reached = inventory.files.filter(({ owner }) => owner && !walked.has(owner) && !isChart(owner));
  for (const { input, owner = '' } of reached) usage.add(input.tree, owner);
  const namedComponents = inventory.kustomizations.filter(
    ({ input, path }) => isWithin(path, input.path) && usage.isComponent(path),
  );
  for (const { input, path } of [...reached.filter((file) => usage.isUsed(file.path)), ...namedComponents]) {
    usage.addAll(input.tree);
    for (const root of usage.rootsOver(path)) kustomizations.set(root, { input, path: root });
  }

  const candidates: Candidate[] = [];
  const tops = [...kustomizations.values()].filter(({ path }) => !usage.isComponent(path));
  const covered = new Set<string>();
  const inputs = new Map(tops.map(({ path }) => [path, usage.inputsUnder(path)]));
  for (const [path, under] of inputs) {
    // If kustomizations use each other, none counts as a base, so that building one reports the cycle.
    for (const input of under) if (input !== path && !inputs.get(input)?.has(path)) covered.add(input);
  }
  for (const found of kustomizations.values()) {
    if (usage.isComponent(found.path)) parts.push({ found, reason: 'it is a component that nothing here uses' });
    else if (covered.has(found.path))
      parts.push({ found, reason: 'it is a base of a kustomization that could not be built' });
    else {
      const leads = [...(inputs.get(found.path) ?? [])].some((path) => mentionsEntryPoint({ ...found, path }));
      candidates.push({ ...found, type: 'kustomization', files: [], leads });
    }
  }
  for (const found of inventory.charts) {
    if (covered.has(found.path))
      parts.push({ found, reason: 'it is a chart of a kustomization that could not be built' });
    else if (isLibrary(found)) parts.push({ found, reason: 'it is a library chart' });
    else candidates.push({ ...found, type: 'chart', files: [], leads: false });
  }

  const isUnusedPatch = (found: Found): boolean => {
    if (inventory.kustomizations.length === 0 || found.input.type !== 'folder') return false;
    const { manifests } = read(found);
    return manifests.length > 0 && manifests.every(isPartial);
  };
  const plain: FoundFile[] = [];
  for (const found of inventory.files) {
    const { input, path, owner } = found;
    const isUnlisted = owner !== undefined && input.type === 'folder' && isWithin(input.path, owner);
    if (usage.isUsed(path)) parts.push({ found, reason: 'it is a part of a kustomization that was not built' });
    else if (isUnusedPatch(found)) parts.push({ found, reason: 'it looks like a patch, and nothing here uses it' });
    else if (!isUnlisted || read(found).manifests.some(isEntryPoint)) plain.push(found);
    else if (isChart(owner)) parts.push({ found, reason: besideChart(path) });
    else {
      const unlisted = `${input.tree.shown(kustomizationIn(owner) ?? owner)} does not list it`;
      parts.push({ found, reason: read(found).skipped ?? unlisted });
    }
  }
  return { candidates: [...candidates, ...groupByCluster(plain, read)], parts };
}

function besideChart(path: string): string {
  const isValues = /values.*\.ya?ml$/i.test(basename(path));
  return isValues
    ? 'it is a values file that nothing here uses (use --values)'
    : 'it belongs to a chart, but is not a template';
}

/** Groups each file with the nearest folder above it that holds a Flux Kustomization, Application or ApplicationSet. */
function groupByCluster(files: readonly FoundFile[], read: (found: Found) => PlainFile): Candidate[] {
  const groups = new Map<unknown, Candidate>();
  for (const file of files) {
    if (file.input.type !== 'folder' || !read(file).manifests.some(isEntryPoint)) continue;
    const path = dirname(file.path);
    groups.set(path, { input: file.input, path, type: 'folder', files: [], leads: true });
  }
  const hasFolders = groups.size > 0;
  for (const file of files) {
    const { input } = file;
    const above = hasFolders && input.type === 'folder' ? [...foldersUpFrom(dirname(file.path))] : [];
    const key = above.find((folder) => groups.has(folder)) ?? input.tree;
    const path = input.type === 'stream' ? input.tree.root : dirname(file.path);
    const group = groups.get(key) ?? { input, path, type: 'loose', files: [], leads: false };
    group.files.push(file);
    groups.set(key, group);
  }
  return [...groups.values()];
}

function unlessBroken(test: () => boolean): boolean {
  try {
    return test();
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

function mentionsEntryPoint({ input: { tree }, path }: Found): boolean {
  const isManifest = /\.ya?ml$/.test(path) && holds(tree, path) && !isFolder(path);
  return isManifest && unlessBroken(() => ENTRY_POINT.test(withoutZeros(readShown(tree, path))));
}

function isLibrary({ input: { tree }, path }: Found): boolean {
  const file = join(path, CHART_FILE);
  return (
    realPath(file) === file && unlessBroken(() => valueAt(readDocuments(tree, file)[0]?.value, 'type') === 'library')
  );
}
