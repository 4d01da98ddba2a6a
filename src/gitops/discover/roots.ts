import { sep } from 'node:path';
import type { ChangeCollector } from '../change-collector.js';
import { isEntryPoint } from '../gitops-kinds.js';
import { buildOwn, excuseDefaults } from '../own-build.js';
import { mapInParallel } from '../program.js';
import { followDeployers, type RenderedApp } from '../rendered-apps.js';
import { isFolder, kustomizationIn } from '../tree.js';
import type { RepositoryOptions } from '../types.js';
import { type Candidate, candidatesOf } from './candidates.js';
import type { FileInventory, Found, PlainFile } from './file-inventory.js';

export interface RootsContext {
  read(found: Found): PlainFile;
  collector: ChangeCollector;
  /** The name of the change that plain files make up. */
  looseName: string;
  options: RepositoryOptions;
}

interface Root extends Candidate {
  /** The build of the overlay or chart itself. */
  own: RenderedApp[];
  apps: RenderedApp[];
  /** The paths that its own build and its GitOps resources use. */
  takes: Set<string>;
}

/** Renders each overlay, chart and cluster folder that nothing else deploys. Returns whether one was a chart. */
export async function readRoots(inventory: FileInventory, context: RootsContext): Promise<boolean> {
  const { collector, read } = context;
  const { candidates, parts } = candidatesOf(inventory, read);
  const roots = await expandAll(candidates, context);
  const taken = new Set(roots.flatMap(({ takes }) => [...takes]));
  const nameOf = namer(roots, context.looseName);
  for (const root of roots) {
    const name = nameOf(root);
    for (const file of root.files) if (!taken.has(file.path)) collector.addFile(name, file, read(file));
    // `flux bootstrap` makes a kustomization that holds a Flux Kustomization for its own folder. Count it only once.
    const own = root.apps.some(({ task }) => task.used.has(root.path)) ? [] : root.own;
    for (const app of [...own, ...root.apps]) addApp(collector, name, app);
  }
  for (const path of taken) if (!isFolder(path) || kustomizationIn(path)) collector.filesRead.add(path);
  const strays = candidates.filter(({ files }) => files.length > 0 && !roots.some((root) => root.files === files));
  for (const file of strays.flatMap(({ files }) => files)) {
    if (!taken.has(file.path)) collector.addFile(context.looseName, file, read(file));
  }
  for (const { found, reason } of parts) {
    if (!taken.has(found.path)) collector.skipped.push({ file: found.input.tree.shown(found.path), reason });
  }
  return roots.some(({ type }) => type === 'chart');
}

/**
 * Only rendering shows which candidate deploys which. The candidates that are likely to deploy others are rendered
 * first, so that those others need not be rendered on their own.
 */
async function expandAll(candidates: readonly Candidate[], context: RootsContext): Promise<Root[]> {
  let roots: Root[] = [];
  const taken = new Set<string>();
  const isTaken = ({ type, path, files }: Candidate, by: ReadonlySet<string>): boolean => {
    if (type !== 'folder') return type !== 'loose' && by.has(path);
    return files.every((file) => by.has(file.path) || !context.read(file).manifests.some(isEntryPoint));
  };
  const accept = (root: Root): void => {
    if (isTaken(root, taken)) return;
    roots = [...roots.filter((earlier) => !isTaken(earlier, root.takes)), root];
    for (const path of root.takes) taken.add(path);
  };
  const leaders = candidates.filter(({ leads }) => leads).sort((a, b) => rankOf(a) - rankOf(b));
  for (const candidate of [...leaders, ...candidates.filter(({ type }) => type === 'loose')]) {
    if (!isTaken(candidate, taken)) accept(await expand(candidate, taken, context));
  }
  const rest = candidates.filter((next) => !next.leads && next.type !== 'loose' && !isTaken(next, taken));
  for (const root of await mapInParallel(rest, (candidate) => expand(candidate, taken, context))) accept(root);
  return roots;
}

function rankOf({ path, input }: Candidate): number {
  const folders = path.slice(input.tree.root.length).split(sep);
  const isUsualStart = folders.some((name) => /^(clusters?|flux|bootstrap)$/.test(name));
  return folders.length - (isUsualStart ? 100 : 0);
}

async function expand(candidate: Candidate, taken: ReadonlySet<string>, context: RootsContext): Promise<Root> {
  const { options, read } = context;
  const { type, path: folder, files } = candidate;
  const { tree } = candidate.input;
  const isBuilt = type === 'chart' || type === 'kustomization';
  const own: RenderedApp[] = isBuilt ? [{ task: await buildOwn(candidate, options) }] : [];
  const plain = files.filter(({ path }) => !taken.has(path)).flatMap((file) => read(file).manifests);
  const apps = await followDeployers(own[0]?.task.manifests ?? plain, { tree, folder }, options);
  excuseDefaults(candidate, apps);
  const takes = new Set([...own, ...apps].flatMap(({ task }) => [...task.used]));
  return { ...candidate, own, apps, takes };
}

/**
 * Names each root's change. All plain files form one change. If there is just one overlay or chart, the plain files of
 * other PATHs join its change.
 */
function namer(roots: readonly Root[], looseName: string): (root: Root) => string {
  const isLoose = ({ type, apps }: Root): boolean =>
    type === 'loose' || (type === 'folder' && apps.every(({ task }) => task.used.size === 0));
  const [only, ...others] = roots.filter((root) => !isLoose(root));
  const joins =
    only &&
    others.length === 0 &&
    roots.some((root) => isLoose(root) && root.files.some(({ input }) => input !== only.input));
  return (root) => {
    const named = isLoose(root) ? (joins ? only : undefined) : root;
    return named ? named.input.tree.shown(named.path) : looseName;
  };
}

function addApp(collector: ChangeCollector, name: string, { task, cluster }: RenderedApp): void {
  const change = collector.change(cluster ? `${name} (cluster ${cluster})`.trim() : name);
  for (const manifest of task.manifests) change.manifests.push(manifest);
  change.unreadInputs.push(...task.unreadInputs);
  collector.notChecked.push(...task.notChecked);
  collector.errors.push(...task.errors);
  collector.ignored += task.ignored;
}
