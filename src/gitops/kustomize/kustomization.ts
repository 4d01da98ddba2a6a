// Models the fields of a kustomization file. Upstream: kubernetes-sigs/kustomize, api/types/kustomization.go.

import { dirname, resolve } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { type Fields, fieldsOf, isMap, listOf, mapsOf, textOf, textsOf } from '../../util/json.js';
import { readDocuments } from '../render-task.js';
import { holds, isChart, kustomizationIn, leavesRepository, realPath, type Tree } from '../tree.js';

/** The lists whose entries configure plugins, built in or not. */
const PLUGIN_LISTS = ['generators', 'transformers', 'validators'] as const;

export interface Kustomization {
  folder: string;
  /** The top-level keys are in lower case. */
  fields: Fields;
  /** Where an entry of one of its lists is written. */
  place(list?: string, entry?: unknown): Place;
}

/** kustomize ignores the case of keys, as Go's JSON decoder does. */
function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

export function foldKeys(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [folded(key), value]));
}

/** The strings under these keys of a map, or of each map in a list. The case of the keys is ignored. */
function textsUnder(value: unknown, ...keys: string[]): string[] {
  return mapsOf([value].flat())
    .flatMap((fields) => Object.entries(fields))
    .flatMap(([key, item]) => (keys.includes(folded(key)) ? textsOf([item].flat()) : []))
    .filter((text) => text !== '');
}

export function readKustomization(tree: Tree, folder: string): Kustomization | undefined {
  const file = kustomizationIn(folder);
  if (!file) return undefined;
  const place = { file: tree.shown(file) };
  const real = realPath(file) ?? file;
  if (!holds(tree, real) && dirname(real) !== folder) throw leavesRepository('its symbolic link', place);
  const [document] = readDocuments(tree, file);
  const written = document?.value ?? {};
  if (!isMap(written)) throw new InputError('a kustomization must be a map', place);
  const { bases, ...fields } = foldKeys(written);
  for (const list of ['resources', 'components', ...PLUGIN_LISTS]) {
    const entries = fields[list] ?? [];
    if (Array.isArray(entries) && entries.every((entry) => entry === null || typeof entry === 'string')) continue;
    throw new InputError(`${list} must be a list of strings`, document?.locate(list));
  }
  return {
    folder,
    fields: { ...fields, resources: [...textsOf(fields.resources), ...textsOf(bases)] },
    place(list, entry) {
      if (!list || !document) return place;
      return document.locate([list, listOf(written[list]).indexOf(entry)]);
    },
  };
}

export function isComponent({ fields }: Kustomization): boolean {
  return fields.kind === 'Component';
}

/** Whether kustomize would treat the target as a URL or a git repository. */
export function isRemote(target: string): boolean {
  return /^\s*([a-z][a-z\d+.-]+:|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i.test(target);
}

/** Some lists take either a path or the YAML itself. */
export function isInline(entry: string): boolean {
  return /\n|^\s*[{[]|:\s/.test(entry);
}

export function patchFilesOf({ patches, patchesjson6902, patchesstrategicmerge }: Fields): string[] {
  const merged = textsOf(patchesstrategicmerge).filter((entry) => !isInline(entry));
  return [...merged, ...textsUnder(patches, 'path'), ...textsOf(patches), ...textsUnder(patchesjson6902, 'path')];
}

function generatorFilesOf(generators: unknown): string[] {
  const keyed = textsUnder(generators, 'files').map((entry) => entry.slice(entry.indexOf('=') + 1));
  return [...keyed, ...textsUnder(generators, 'envs', 'env')];
}

/** Every file that a kustomization reads, except its resources, components, plugins and charts. */
export function sideFilesOf(fields: Fields): string[] {
  return [
    ...patchFilesOf(fields),
    ...generatorFilesOf(fields.configmapgenerator),
    ...generatorFilesOf(fields.secretgenerator),
    ...textsUnder(fields.replacements, 'path'),
    ...textsUnder(fields.openapi, 'path'),
    ...textsOf(fields.crds),
    ...textsOf(fields.configurations),
  ];
}

/** Every file that a built-in plugin's configuration reads. The top-level keys of `config` must be in lower case. */
export function pluginFilesOf(config: Fields): string[] {
  const paths = textsUnder(config, 'path', 'paths', 'targetfilepath');
  return [...paths, ...generatorFilesOf(config), ...textsUnder(config.replacements, 'path')];
}

export function chartHomeOf(fields: Fields): string {
  return textsUnder(fields.helmglobals, 'charthome')[0] ?? 'charts';
}

export function valuesFilesOf(chart: Fields): string[] {
  return [...textsUnder(chart, 'valuesfile'), ...textsUnder(chart, 'additionalvaluesfiles')];
}

/** The real paths of the local files and folders that the kustomization names. */
export function inputsOf({ folder, fields }: Kustomization): string[] {
  const charts = mapsOf(fields.helmcharts);
  const chartFolders = charts.map(({ name }) => resolve(folder, chartHomeOf(fields), textOf(name) ?? ''));
  return [
    ...['resources', 'components', ...PLUGIN_LISTS].flatMap((list) => textsOf(fields[list])),
    ...sideFilesOf(fields),
    ...charts.flatMap(valuesFilesOf),
    ...chartFolders.filter(isChart),
  ].flatMap((target) => realPath(resolve(folder, target)) ?? []);
}

/** Edits a kustomization as Flux and Argo CD do before a build: appends to lists, merges maps and replaces the rest. */
export function amended(kustomization: Kustomization, edits: Fields): Kustomization {
  const fields = { ...kustomization.fields };
  for (const [key, edit] of Object.entries(foldKeys(edits))) {
    if (key === 'images' || key === 'replicas') {
      const names = mapsOf(edit).map(({ name }) => name);
      fields[key] = [...mapsOf(fields[key]).filter(({ name }) => !names.includes(name)), ...mapsOf(edit)];
    } else if (Array.isArray(edit)) fields[key] = [...listOf(fields[key]), ...edit];
    else if (isMap(edit)) fields[key] = { ...fieldsOf(fields[key]), ...edit };
    else if (edit) fields[key] = edit;
  }
  return { ...kustomization, fields };
}
