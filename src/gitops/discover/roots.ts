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
  deployments: RenderedApp[];
  /** What its deployers apply, and what its own build takes in. */
  takes: Set<string>;
}

/** Renders each overlay, chart and cluster folder that nothing else deploys. Says whether one was a chart. */
export async function readRoots(inventory: FileInventory, context: RootsContext): Promise<boolean> {
  const { collector, read } = context;
  const { candidates, parts } = candidatesOf(inventory, read);
  const roots = await expandAll(candidates, context);
  const taken = new Set(roots.flatMap(({ takes }) => [...takes]));
  const nameOf = namer(roots, context.looseName);
  for (const root of roots) {
    const name = nameOf(root);
    for (const file of root.files) if (!taken.has(file.path)) collector.addFile(name, file, read(file));
    // `flux bootstrap` makes a kustomization that is applied again by the Kustomization in it.
    const own = root.deployments.some(({ task }) => task.used.has(root.path)) ? [] : root.own;
    for (const deployment of [...own, ...root.deployments]) addDeployment(collector, name, deployment);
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

/** What deploys what shows only once it is rendered. So the likely deployers go first, and save the rest the work. */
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
  const deployments = await followDeployers(own[0]?.task.manifests ?? plain, { tree, folder }, options);
  excuseDefaults(candidate, deployments);
  const takes = new Set([...own, ...deployments].flatMap(({ task }) => [...task.used]));
  return { ...candidate, own, deployments, takes };
}

/** Plain files are one change, and so are one overlay or chart and the plain files of other PATHs. */
function namer(roots: readonly Root[], looseName: string): (root: Root) => string {
  const isLoose = ({ type, deployments }: Root): boolean =>
    type === 'loose' || (type === 'folder' && deployments.every(({ task }) => task.used.size === 0));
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

function addDeployment(collector: ChangeCollector, name: string, { task, cluster }: RenderedApp): void {
  const change = collector.change(cluster ? `${name} (cluster ${cluster})`.trim() : name);
  for (const manifest of task.manifests) change.manifests.push(manifest);
  change.unreadInputs.push(...task.unreadInputs);
  collector.notChecked.push(...task.notChecked);
  collector.errors.push(...task.errors);
}
