import { isAbsolute } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { type Fields, fieldsOf, textOf, textsOf } from '../../util/json.js';
import { parseOrThrow, Unrenderable } from '../render-task.js';
import { isFolder } from '../tree.js';
import type { BuildDirectory } from './build-directory.js';
import { isKsops } from './ksops.js';
import { foldKeys, isInline, isRemote, type Kustomization, pluginFilesOf, readKustomization } from './kustomization.js';

const HARMLESS_KIND = /^(ConfigMapGenerator|SecretGenerator|\w+Transformer)$/;
const PLAIN_LIST_FIELDS = ['apiversion', 'kind', 'metadata', 'resources'];

/** Copies a patch, or another file that a kustomization reads, into the build directory. */
export function copySideFile(directory: BuildDirectory, owner: Kustomization, target: string): void {
  if (isRemote(target)) directory.allowRemote('file', target, owner.place);
  else if (isAbsolute(target)) throw new InputError(`${target} must be a relative path`, owner.place());
  else directory.copy(owner, target, owner.place);
}

const isHelmGenerator = ({ apiVersion, kind }: Fields): boolean =>
  apiVersion === 'builtin' && kind === 'HelmChartInflationGenerator';

/** The generators of an entry that podflight stands in for. A chart's has the fields of an entry of `helmCharts`. */
export function knownGeneratorsOf(
  directory: BuildDirectory,
  owner: Kustomization,
  entry: string,
): Record<'charts' | 'ksops', Fields[]> {
  const configs = configsOf(directory, owner, entry, () => owner.place('generators', entry), []);
  return { charts: configs.filter(isHelmGenerator), ksops: configs.filter(isKsops) };
}

/** Copies an entry's plugin configurations, and returns their file names. Only built-in plugins are accepted. */
export function copyPlugins(directory: BuildDirectory, owner: Kustomization, list: string, entry: string): string[] {
  const configs = configsOf(directory, owner, entry, () => owner.place(list, entry), []).filter(
    (config) => list !== 'generators' || !(isHelmGenerator(config) || isKsops(config)),
  );
  for (const config of configs) {
    const kind = textOf(config.kind) ?? 'a plugin';
    if (config.apiVersion !== 'builtin' || !HARMLESS_KIND.test(kind) || 'items' in config) {
      throw new Unrenderable(`${kind} is a kustomize plugin, and plugins are never run`);
    }
    for (const key in config) {
      for (const target of pluginFilesOf(foldKeys({ [key]: config[key] }))) copySideFile(directory, owner, target);
    }
  }
  return configs.map((config) => directory.add(owner.folder, config));
}

function configsOf(
  directory: BuildDirectory,
  owner: Kustomization,
  entry: string,
  place: () => Place,
  above: string[],
): Fields[] {
  const { task } = directory;
  if (isInline(entry)) return parseOrThrow(entry, place().file ?? '').map(({ value }) => fieldsOf(value));
  if (isRemote(entry)) throw new Unrenderable('a remote generator or transformer is never fetched');
  const real = directory.find(owner, entry, place);
  if (!isFolder(real)) return task.read(real).map(({ value }) => fieldsOf(value));
  const inner = readKustomization(task.tree, real);
  if (!inner) throw new InputError(`the folder ${entry} has no kustomization.yaml`, place());
  if (above.includes(real)) throw new InputError(`${entry} includes itself`, place());
  task.used.add(real);
  // A patch could turn a harmless configuration into one that fetches.
  if (Object.keys(inner.fields).some((key) => !PLAIN_LIST_FIELDS.includes(key))) {
    throw new Unrenderable(`${entry} changes the configuration of kustomize plugins`);
  }
  return textsOf(inner.fields.resources).flatMap((item) =>
    configsOf(directory, inner, item, inner.place, [...above, real]),
  );
}
