import { basename, resolve } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { type Fields, mapsOf, textOf, textsOf } from '../../util/json.js';
import { type Draft, parseOrThrow, Unrenderable } from '../render-task.js';
import { isFolder, kustomizationIn, realPath } from '../tree.js';
import { localEntry, type Stage } from './build-directory.js';
import { inflateChart } from './helm-charts.js';
import {
  isInline,
  isRemote,
  type Kustomization,
  patchFilesOf,
  readKustomization,
  sideFilesOf,
} from './kustomization.js';
import { stagePlugins, stageSideFile } from './plugins.js';

// Old releases of kustomize take any `host.name/owner/repository` that is not there for a git repository.
const BARE_REPOSITORY = /^[\w-]+(\.[\w-]+)+\/[^/]+\/.|\?(ref|version)=/;

/** The kustomizations through which one was reached. */
interface Outer {
  folders: readonly string[];
  /** The outermost that is set, which wins. */
  namespace?: string;
}

/** Stages a kustomization and all that it builds on, with nothing left in them that fetches or runs unasked. */
export async function stageGraph(stage: Stage, root: Kustomization, extra: readonly Draft[]): Promise<void> {
  const { job } = stage;
  const finished = new Set<string>();

  async function visit(owner: Kustomization, outer: Outer): Promise<void> {
    const { folder } = owner;
    job.used.add(folder);
    const { helmcharts, helmglobals, helmchartinflationgenerator, validators, ...fields } = owner.fields;
    if (helmchartinflationgenerator) throw new Unrenderable('helmChartInflationGenerator is not supported');
    const namespace = outer.namespace ?? textOf(fields.namespace);
    const inner = { namespace, folders: [...outer.folders, folder] };
    for (const target of sideFilesOf(fields)) stageSideFile(stage, owner, target);
    for (const target of patchFilesOf(fields).reverse()) {
      const real = realPath(resolve(folder, target));
      if (real) stage.patches.push(real);
    }
    const components: string[] = [];
    for (const entry of textsOf(fields.components)) components.push(await follow(owner, 'components', entry, inner));
    const resources = owner === root ? extra.map((draft) => stage.addDraft(folder, draft)) : [];
    for (const entry of textsOf(fields.resources)) {
      const work = async (): Promise<string[]> => [await follow(owner, 'resources', entry, inner)];
      resources.push(...(await stage.orLeaveOut(work, () => owner.place('resources', entry), namespace)));
    }
    for (const chart of mapsOf(helmcharts)) {
      const chartNamespace = textOf(chart.namespace) ?? namespace;
      const work = async (): Promise<string[]> =>
        (await inflateChart(stage, owner, chart, chartNamespace)).map((draft) => stage.addDraft(folder, draft));
      const place = (): Place => owner.place('helmCharts', chart);
      resources.push(...(await stage.orLeaveOut(work, place, namespace ?? chartNamespace)));
    }
    const generators: string[] = [];
    for (const entry of textsOf(fields.generators)) {
      const work = async (): Promise<string[]> => stagePlugins(stage, owner, 'generators', entry);
      generators.push(...(await stage.orLeaveOut(work, () => owner.place('generators', entry), namespace)));
    }
    const transformers = textsOf(fields.transformers).flatMap((entry) =>
      stagePlugins(stage, owner, 'transformers', entry),
    );
    // kustomize tries what it cannot parse as a path or a URL.
    const patchesstrategicmerge = textsOf(fields.patchesstrategicmerge).flatMap((entry) =>
      isInline(entry)
        ? parseOrThrow(entry, owner.place().file ?? '').map(({ value }) => stage.add(folder, value))
        : entry,
    );
    const staged: Fields = { ...fields, patchesstrategicmerge, resources, components, generators, transformers };
    // It also keeps a kustomization whose every entry was left out from being refused as empty.
    staged.buildmetadata = [...new Set([...textsOf(fields.buildmetadata), 'originAnnotations'])];
    stage.add(folder, staged, basename(kustomizationIn(folder) ?? 'kustomization.yaml'));
    stage.kustomizations.set(folder, staged);
    finished.add(folder);
  }

  async function follow(owner: Kustomization, list: string, entry: string, outer: Outer): Promise<string> {
    const place = (): Place => owner.place(list, entry);
    if (isRemote(entry) || (BARE_REPOSITORY.test(entry) && !realPath(resolve(owner.folder, entry)))) {
      stage.allowRemote(list === 'components' ? 'component' : 'resource', entry, place);
      return entry;
    }
    const real = stage.find(owner, entry, place);
    if (!isFolder(real)) {
      stage.copy(owner, entry, place);
      return localEntry(owner.folder, resolve(owner.folder, entry));
    }
    if (outer.folders.includes(real)) throw new InputError(`${entry} makes a cycle of kustomizations`, place());
    if (!finished.has(real)) {
      const base = readKustomization(job.tree, real);
      if (!base) throw new InputError(`the folder ${entry} has no kustomization.yaml`, place());
      await visit(base, outer);
    }
    return localEntry(owner.folder, real);
  }

  await visit(root, { folders: [] });
}
