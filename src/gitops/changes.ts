import { distinct } from '../util/distinct.js';
import { InputError } from '../util/errors.js';
import { ChangeCollector } from './change-collector.js';
import { type Found, type Input, listFiles, type PlainFile, readFound, readStream } from './discover/file-inventory.js';
import { type Argument, resolveArguments } from './discover/inputs.js';
import { isDeployer } from './gitops-kinds.js';
import type { RepositoryChanges, RepositoryOptions } from './types.js';

const NO_CHART = '--values and --release-name need a chart that no HelmRelease or Application configures';

/**
 * Turns files, folders and `-` into the changes that they would apply. Broken input is listed in `errors`. Throws an
 * InputError only if the base revision cannot be read.
 */
export async function readChanges(paths: readonly string[], asked: RepositoryOptions = {}): Promise<RepositoryChanges> {
  const variables = Object.keys(asked.variables ?? {}).length > 0 ? asked.variables : undefined;
  const options = { ...asked, variables, cache: new Map(), charts: new Map() };
  const given = resolveArguments(paths);
  const now = await readArguments(given, options);
  const { base } = options;
  const result =
    base === undefined
      ? now
      : await (await import('./base/compare.js')).compareWithBase(now, given, base, options, readArguments);
  for (const content of result.changes.flatMap((change) => [change, change.base ?? []].flat())) {
    // Every lookup goes through all unread inputs, so keep only one of each sort.
    content.unreadInputs = distinct(
      content.unreadInputs,
      ({ namespace, kinds, mayName, reason, isUnrendered }) =>
        `${namespace} ${kinds} ${isUnrendered} ${mayName ? reason : ''}`,
    );
  }
  return result;
}

async function readArguments(given: readonly Argument[], options: RepositoryOptions): Promise<RepositoryChanges> {
  const inputs = given.filter(({ error }) => !error);
  let hasChart = false;
  const parts: RepositoryChanges[] = [];
  for (const group of options.separately ? inputs.map((input) => [input]) : [inputs]) {
    const [first] = group;
    const looseName = options.separately && first ? first.tree.shown(first.path) : '';
    const collector = new ChangeCollector(options);
    hasChart = (await readTogether(group, looseName, collector, options)) || hasChart;
    parts.push(collector.finish());
  }
  const errors = [...given.flatMap(({ error }) => error ?? []), ...parts.flatMap((part) => part.errors)];
  if (!hasChart && (options.values?.length || options.releaseName)) errors.push(new InputError(NO_CHART));
  const notChecked = parts.flatMap((part) => part.notChecked);
  return {
    changes: parts.flatMap(({ changes }) => changes),
    filesRead: parts.reduce((sum, { filesRead }) => sum + filesRead, 0),
    ignored: parts.reduce((sum, { ignored }) => sum + ignored, 0),
    skipped: parts.flatMap(({ skipped }) => skipped),
    // Entries can repeat, because overlays share bases and clusters share applications.
    notChecked: distinct(notChecked, (gap) => JSON.stringify({ ...gap, inputs: gap.inputs?.spec })),
    errors: distinct(errors, ({ message }) => message),
  };
}

/** Returns whether a chart was rendered with the values from the options. */
async function readTogether(
  inputs: readonly Input[],
  looseName: string,
  collector: ChangeCollector,
  options: RepositoryOptions,
): Promise<boolean> {
  const inventory = await listFiles(inputs, options.exclude);
  collector.notChecked.push(...inventory.unrendered);
  collector.skipped.push(...inventory.skipped);
  collector.errors.push(...inventory.errors);
  const parsed = new Map<Found, PlainFile>();
  for (const file of inventory.files)
    if (file.input.type === 'stream') parsed.set(file, await readStream(file, options));
  const read = (found: Found): PlainFile => {
    const content = parsed.get(found) ?? readFound(found, options);
    parsed.set(found, content);
    return content;
  };
  const isPlain =
    inventory.kustomizations.length + inventory.charts.length === 0 &&
    inventory.files.every((file) => !file.owner && !read(file).manifests.some(isDeployer));
  if (isPlain) {
    for (const file of inventory.files) collector.addFile(looseName, file, read(file));
    return false;
  }
  const { readRoots } = await import('./discover/roots.js');
  return readRoots(inventory, { read, collector, looseName, options });
}
