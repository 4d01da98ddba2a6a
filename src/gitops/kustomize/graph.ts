// Follows the resources, components and plugins of a kustomization, as kustomize does in a build. Upstream:
// kubernetes-sigs/kustomize, api/internal/target/kusttarget.go.

import { basename, resolve } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { type Fields, mapsOf, textOf, textsOf } from '../../util/json.js';
import { parseOrThrow, Unrenderable } from '../render-task.js';
import { isFolder, kustomizationIn, realPath } from '../tree.js';
import type { Draft } from '../types.js';
import { type BuildDirectory, localEntry } from './build-directory.js';
import { inflateChart } from './helm-charts.js';
import { ksopsObjects } from './ksops.js';
import {
  isInline,
  isRemote,
  type Kustomization,
  patchFilesOf,
  readKustomization,
  sideFilesOf,
} from './kustomization.js';
import { copyPlugins, copySideFile, knownGeneratorsOf } from './plugins.js';

// Old releases of kustomize treat `host.name/owner/repository` as a git repository if no such path exists.
const BARE_REPOSITORY = /^[\w-]+(\.[\w-]+)+\/[^/]+\/.|\?(ref|version)=/;

/** The chain of kustomizations that led to the current one. */
interface Outer {
  folders: readonly string[];
  /** The namespace of the outermost kustomization that sets one. It overrides the inner ones. */
  namespace?: string;
}

/**
 * Copies a kustomization and everything that it builds on into the build directory. The copies have no entry that runs
 * a plugin, or that fetches without `--allow-remote`.
 */
export async function copyGraph(
  directory: BuildDirectory,
  root: Kustomization,
  extra: readonly Draft[],
): Promise<void> {
  const { task } = directory;
  const finished = new Set<string>();

  async function visit(owner: Kustomization, outer: Outer): Promise<void> {
    const { folder } = owner;
    task.used.add(folder);
    const { helmcharts, helmglobals, helmchartinflationgenerator, validators, ...fields } = owner.fields;
    if (helmchartinflationgenerator) throw new Unrenderable('helmChartInflationGenerator is not supported');
    const namespace = outer.namespace ?? textOf(fields.namespace);
    const inner = { namespace, folders: [...outer.folders, folder] };
    for (const target of sideFilesOf(fields)) copySideFile(directory, owner, target);
    for (const target of patchFilesOf(fields).reverse()) {
      const real = realPath(resolve(folder, target));
      if (real) directory.patches.push(real);
    }
    const components: string[] = [];
    for (const entry of textsOf(fields.components)) components.push(await follow(owner, 'components', entry, inner));
    const resources = owner === root ? extra.map((draft) => directory.addDraft(folder, draft)) : [];
    for (const entry of textsOf(fields.resources)) {
      const work = async (): Promise<string[]> => [await follow(owner, 'resources', entry, inner)];
      resources.push(...(await directory.orLeaveOut(work, () => owner.place('resources', entry), namespace)));
    }
    for (const chart of mapsOf(helmcharts)) {
      const chartNamespace = textOf(chart.namespace) ?? namespace;
      const work = async (): Promise<string[]> =>
        (await inflateChart(directory, owner, chart, chartNamespace)).map((draft) => directory.addDraft(folder, draft));
      const place = (): Place => owner.place('helmCharts', chart);
      resources.push(...(await directory.orLeaveOut(work, place, namespace ?? chartNamespace)));
    }
    const generators: string[] = [];
    for (const entry of textsOf(fields.generators)) {
      const work = async (): Promise<string[]> => {
        const { charts, ksops } = knownGeneratorsOf(directory, owner, entry);
        const decrypted = ksops.flatMap((config) =>
          ksopsObjects(directory, owner, config, () => owner.place('generators', entry)),
        );
        resources.push(...decrypted.map((draft) => directory.addDraft(folder, draft)));
        for (const chart of charts) {
          const drafts = await inflateChart(directory, owner, chart, textOf(chart.namespace) ?? namespace);
          resources.push(...drafts.map((draft) => directory.addDraft(folder, draft)));
        }
        return copyPlugins(directory, owner, 'generators', entry);
      };
      generators.push(...(await directory.orLeaveOut(work, () => owner.place('generators', entry), namespace)));
    }
    const transformers = textsOf(fields.transformers).flatMap((entry) =>
      copyPlugins(directory, owner, 'transformers', entry),
    );
    // Inline patches go into files, because kustomize treats one that it cannot parse as a path or a URL.
    const patchesstrategicmerge = textsOf(fields.patchesstrategicmerge).flatMap((entry) =>
      isInline(entry)
        ? parseOrThrow(entry, owner.place().file ?? '').map(({ value }) => directory.add(folder, value))
        : entry,
    );
    const copied: Fields = { ...fields, patchesstrategicmerge, resources, components, generators, transformers };
    // originAnnotations records each object's file. It also stops kustomize from refusing a kustomization as empty when
    // all its entries were left out.
    copied.buildmetadata = [...new Set([...textsOf(fields.buildmetadata), 'originAnnotations'])];
    directory.add(folder, copied, basename(kustomizationIn(folder) ?? 'kustomization.yaml'));
    directory.kustomizations.set(folder, copied);
    finished.add(folder);
  }

  async function follow(owner: Kustomization, list: string, entry: string, outer: Outer): Promise<string> {
    const place = (): Place => owner.place(list, entry);
    if (isRemote(entry) || (BARE_REPOSITORY.test(entry) && !realPath(resolve(owner.folder, entry)))) {
      directory.allowRemote(list === 'components' ? 'component' : 'resource', entry, place);
      return entry;
    }
    const real = directory.find(owner, entry, place);
    if (!isFolder(real)) {
      directory.copy(owner, entry, place);
      return localEntry(owner.folder, resolve(owner.folder, entry));
    }
    if (outer.folders.includes(real)) throw new InputError(`${entry} makes a cycle of kustomizations`, place());
    if (!finished.has(real)) {
      const base = readKustomization(task.tree, real);
      if (!base) throw new InputError(`the folder ${entry} has no kustomization.yaml`, place());
      await visit(base, outer);
    }
    return localEntry(owner.folder, real);
  }

  await visit(root, { folders: [] });
}
