// Models how Argo CD's ApplicationSet controller generates Applications. Upstream: argoproj/argo-cd,
// applicationset/generators/ (list.go, git.go, matrix.go and merge.go).

import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { KubeObject } from '../../kube/types.js';
import { grouped } from '../../util/grouped.js';
import { type Fields, fieldsOf, isMap, listOf, mapStrings, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import type { GitOpsResource, KnownObjects } from '../gitops-resource.js';
import { globMatcher } from '../glob.js';
import { type RenderTask, Unrenderable } from '../render-task.js';
import { isOwnUrl, withoutCredentials } from '../source-match.js';
import type { Draft } from '../types.js';
import { declaredClusters, normalized } from './clusters-generator.js';

const MOST_APPLICATIONS = 5000;

/** Generates Applications, but only for generators that need nothing except the repository: list, git, clusters, matrix and merge. */
export function applicationSet(object: KubeObject): GitOpsResource {
  const spec = fieldsOf(object.spec);
  const template = fieldsOf(spec.template);
  const destination = fieldsOf(valueAt(template.spec, 'destination'));
  const isFixed = (value: unknown): boolean => !JSON.stringify(value ?? '').includes('{{');
  const namespace = isFixed(destination.namespace) && !spec.templatePatch ? textOf(destination.namespace) : undefined;
  // Labels and annotations are left out. No check needs them, and they often use template functions.
  const applicationOf = (name: unknown, fields: unknown): Fields => ({
    apiVersion: object.apiVersion,
    kind: 'Application',
    metadata: { name, ...(object.metadata?.namespace && { namespace: object.metadata.namespace }) },
    spec: fields,
  });
  async function applicationsOf(task: RenderTask, known: KnownObjects, generator: Fields): Promise<unknown[]> {
    if (spec.templatePatch) throw new Unrenderable('its templatePatch is not evaluated');
    try {
      const written = applicationOf(valueAt(template.metadata, 'name'), template.spec);
      return (await generate(task, known, generator)).map((parameters) => fill(written, parameters, true));
    } catch (error) {
      // Whatever the generator gives, such a template deploys the same objects to the same namespace.
      const common = { ...fieldsOf(template.spec), project: undefined, destination: { namespace } };
      if (!(error instanceof Unrenderable) || !namespace || !isFixed(common)) throw error;
      task.note(`${error.message}, so its template was checked once`);
      return [JSON.parse(JSON.stringify(applicationOf(object.metadata?.name, common)))];
    }
  }
  return {
    // Applications that deploy to Argo CD's own namespace make more Applications, and those can deploy anywhere.
    namespace: namespace === object.metadata?.namespace ? undefined : namespace,
    needs: [],
    async render(task, known) {
      const place = { file: '', ...task.origin.place() };
      for (const generator of mapsOf(spec.generators)) {
        await task.attempt(async () =>
          (await applicationsOf(task, known, generator)).map(
            (value): Draft => ({ value, file: place.file, locate: () => place }),
          ),
        );
      }
    },
  };
}

/** Each set of parameters of the first generator, overridden by those of the others that have the same keys. */
async function merge(task: RenderTask, known: KnownObjects, { generators, mergeKeys }: Fields): Promise<Fields[]> {
  const keyOf = (parameters: Fields): string =>
    JSON.stringify(textsOf(mergeKeys).map((key) => lookUp(key, parameters)));
  const [first = [], ...others] = await Promise.all(
    mapsOf(generators).map((generator) => generate(task, known, generator)),
  );
  const overrides = grouped(others.flat(), keyOf);
  return first.map((base) => {
    const layers = [base, ...(overrides.get(keyOf(base)) ?? [])];
    return Object.assign({}, ...layers, { values: Object.assign({}, ...layers.map(({ values }) => fieldsOf(values))) });
  });
}

async function generate(task: RenderTask, known: KnownObjects, generator: Fields): Promise<Fields[]> {
  const [type = 'empty', ...others] = Object.keys(generator);
  const settings = fieldsOf(generator[type]);
  const extra = others[0] ?? ['template', 'elementsYaml', 'pathParamPrefix'].find((key) => settings[key]);
  if (extra) throw new Unrenderable(`its generator's ${extra} is not evaluated`);
  if (type === 'list') return mapsOf(settings.elements);
  const withValues = (found: Fields): Fields => ({ values: fill(settings.values, found), ...found });
  if (type === 'git') return (await fromGit(task, settings)).map(withValues);
  if (type === 'clusters')
    return declaredClusters(known, fieldsOf(settings.selector), task.options.argoCluster).map(withValues);
  if (type === 'merge') return merge(task, known, settings);
  if (type !== 'matrix') throw new Unrenderable(`its ${type} generator is not evaluated`);
  const [first = {}, second = {}] = mapsOf(settings.generators);
  const combined: Fields[] = [];
  for (const outer of await generate(task, known, first)) {
    for (const inner of await generate(task, known, fieldsOf(fill(second, outer))))
      combined.push({ ...inner, ...outer });
    if (combined.length > MOST_APPLICATIONS) throw new Unrenderable(`it makes over ${MOST_APPLICATIONS} Applications`);
  }
  return combined;
}

async function fromGit(task: RenderTask, { repoURL, directories, files }: Fields): Promise<Fields[]> {
  const { tree } = task;
  const url = textOf(repoURL) ?? '';
  const isOwn = await isOwnUrl(tree, url);
  const paths = isOwn === false ? [] : matchingPaths(tree.root, mapsOf(directories ?? files), Boolean(directories));
  if (paths.length === 0 && !isOwn)
    throw new Unrenderable(`its source, ${withoutCredentials(url)}, is not this checkout`);
  if (directories) return paths.map((path) => ({ path: pathParameters(path) }));
  return paths.flatMap((file) => {
    const filename = posix.basename(file);
    const path = { ...pathParameters(posix.dirname(file)), filename, filenameNormalized: normalized(filename) };
    const content = task.read(join(tree.root, file))[0]?.value ?? {};
    return mapsOf([content].flat()).map((parameters) => ({ ...parameters, path }));
  });
}

function matchingPaths(root: string, entries: readonly Fields[], wantsFolders: boolean): string[] {
  const rules = entries.map(({ path, exclude }) => {
    const pattern = posix.normalize(String(path));
    return {
      fixed: pattern.replace(/[*?[{].*/s, ''),
      exclude,
      matches: globMatcher(pattern, wantsFolders ? '[^/]*' : '.*'),
    };
  });
  const isWanted = (path: string): boolean =>
    rules.some(({ matches }) => matches(path)) && !rules.some(({ matches, exclude }) => exclude && matches(path));
  const mayHold = (folder: string): boolean =>
    rules.some(({ fixed }) => fixed.startsWith(`${folder}/`) || folder.startsWith(fixed));
  const pathsUnder = (folder: string): string[] =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = posix.join(folder, entry.name);
      if (!entry.isDirectory()) return entry.isFile() && !wantsFolders ? [path] : [];
      if (entry.name.startsWith('.')) return [];
      return [...(wantsFolders ? [path] : []), ...(mayHold(path) ? pathsUnder(path) : [])];
    });
  return pathsUnder('').filter(isWanted).sort();
}

function pathParameters(path: string): Fields {
  const basename = posix.basename(path);
  return { path, basename, basenameNormalized: normalized(basename), segments: path.split('/') };
}

/** Fills in `{{name}}` and `{{.name}}`. Nothing else of Go's templates is evaluated. */
function fill(template: unknown, parameters: Fields, isStrict = false): unknown {
  return mapStrings(template, (text) =>
    text.replace(/\{\{([^{}]*)\}\}/g, (written, expression: string) => {
      const value = lookUp(expression.trim(), parameters);
      if (value === undefined && isStrict) throw new Unrenderable(`its template's ${written} is not evaluated`);
      return value ?? written;
    }),
  );
}

function lookUp(expression: string, parameters: Fields): string | undefined {
  const segment = /^(?:path\[(\d+)\]|index \.path\.segments (\d+))$/.exec(expression);
  const value = segment
    ? listOf(valueAt(parameters, 'path', 'segments'))[Number(segment[1] ?? segment[2])]
    : (parameters[expression] ?? valueAt(parameters, ...expression.replace(/^\./, '').split('.')));
  const scalar = isMap(value) && expression === 'path' ? value.path : value;
  return ['string', 'number', 'boolean'].includes(typeof scalar) ? String(scalar) : undefined;
}
