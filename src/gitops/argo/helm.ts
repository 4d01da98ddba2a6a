// Models how Argo CD turns an Application's `helm` options into Helm values. Upstream: argoproj/argo-cd,
// reposerver/repository/repository.go and util/helm/cmd.go.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, mapsOf, textOf, textsOf } from '../../util/json.js';
import { globMatcher } from '../glob.js';
import type { Release } from '../helm/render.js';
import { type RenderTask, Unrenderable } from '../render-task.js';
import { findSourcePath, isOwnUrl, type SourcePath, withoutCredentials } from '../source-match.js';
import { isFolder, resolveInside } from '../tree.js';
import type { Values } from '../types.js';

export interface HelmContext {
  /** The Application's name. */
  name: string;
  namespace?: string;
  sources: readonly Fields[];
}

/** The release that an Application's source describes. `chart` is absent if the chart is remote. */
export async function releaseOf(
  task: RenderTask,
  source: Fields,
  context: HelmContext,
  chart?: SourcePath,
): Promise<Release> {
  const helm = fieldsOf(source.helm);
  if (mapsOf(helm.fileParameters).length > 0) throw new Unrenderable('its fileParameters are not evaluated');
  const values: Values[] = [];
  for (const target of textsOf(helm.valueFiles)) {
    const files = await findValuesFiles(task, target, context, chart);
    if (files.length > 0) values.push(...files.map((file) => ({ file })));
    else if (!helm.ignoreMissingValueFiles) {
      throw new InputError(`its values file ${target} does not exist`, task.origin.place());
    }
  }
  const inline = helm.valuesObject ?? helm.values;
  const index = context.sources.indexOf(source);
  const field = `${context.sources.length > 1 ? `spec.sources[${index}]` : 'spec.source'}.helm.${helm.valuesObject ? 'valuesObject' : 'values'}`;
  if (inline) values.push({ inline, field });
  for (const { name, value, forceString } of mapsOf(helm.parameters)) {
    const text = String(value ?? '').replace(/\$(ARGOCD_\w+)/g, '${$1}');
    const escaped = /^\{.*\}$/.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
    values.push({ set: `${name}=${escaped}`, as: forceString === true ? 'string' : undefined });
  }
  const namespace = textOf(helm.namespace) ?? context.namespace;
  return {
    name: textOf(helm.releaseName) ?? context.name,
    namespace,
    values,
    kubeVersion: textOf(helm.kubeVersion),
    apiVersions: helm.apiVersions ? textsOf(helm.apiVersions) : undefined,
  };
}

/** The files that a path or a pattern names, in order of their names. */
function matchingFiles(task: RenderTask, from: string, target: string): string[] {
  const find = (path: string): string | undefined =>
    resolveInside(task.tree, from, join('.', path), task.origin.place());
  const fixed = target.replace(/[^/]*[*?[].*/s, '');
  const found = find(fixed);
  if (!found || fixed === target) return found ? [found] : [];
  const matches = globMatcher(target.slice(fixed.length), '[^/]*');
  const paths = readdirSync(found, { recursive: true, encoding: 'utf8' }).filter(matches).sort();
  return paths.flatMap((path) => find(join(fixed, path)) ?? []).filter((file) => !isFolder(file));
}

async function findValuesFiles(
  task: RenderTask,
  target: string,
  { sources }: HelmContext,
  chart: SourcePath | undefined,
): Promise<string[]> {
  const [, ref, path = ''] = /^\$([\w-]+)\/(.*)$/.exec(target) ?? [];
  if (ref) {
    const url = textOf(sources.find((source) => source.ref === ref)?.repoURL);
    if (!url) throw new InputError(`no source has the ref ${ref}`, task.origin.place());
    const isOwn = await isOwnUrl(task.tree, url);
    const own = isOwn || (isOwn === undefined && /[*?[]/.test(path)) ? matchingFiles(task, task.tree.root, path) : [];
    return isOwn || own.length > 0 ? own : [findSourcePath(task, path, withoutCredentials(url), isOwn).path];
  }
  if (!chart || /^[\w+-]+:\/\/|\$/.test(target)) {
    throw new Unrenderable(`its values file ${withoutCredentials(target)} is not a file of this repository`);
  }
  return matchingFiles(task, target.startsWith('/') ? chart.top : chart.path, target);
}
