// Models how Argo CD turns an Application's `helm` options into Helm values. Upstream: argoproj/argo-cd,
// reposerver/repository/repository.go and util/helm/cmd.go.

import { join } from 'node:path';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, mapsOf, textOf, textsOf } from '../../util/json.js';
import type { Release, Values } from '../helm/render.js';
import { type RenderTask, Unrenderable } from '../render-task.js';
import { findSourcePath, isOwnUrl, type SourcePath, withoutCredentials } from '../source-match.js';
import { resolveInside } from '../tree.js';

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
    const file = await findValuesFile(task, target, context, chart);
    if (file) values.push({ file });
    else if (!helm.ignoreMissingValueFiles) {
      throw new InputError(`its values file ${target} does not exist`, task.origin.place());
    }
  }
  const inline = helm.valuesObject ?? helm.values;
  if (inline) values.push({ inline });
  for (const { name, value, forceString } of mapsOf(helm.parameters)) {
    const text = String(value ?? '').replace(/\$(ARGOCD_\w+)/g, '${$1}');
    const escaped = /^\{.*\}$/.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
    values.push({ set: `${name}=${escaped}`, asString: forceString === true });
  }
  const namespace = textOf(helm.namespace) ?? context.namespace;
  return { name: textOf(helm.releaseName) ?? context.name, namespace, values };
}

async function findValuesFile(
  task: RenderTask,
  target: string,
  { sources }: HelmContext,
  chart: SourcePath | undefined,
): Promise<string | undefined> {
  const [, ref, path = ''] = /^\$([\w-]+)\/(.*)$/.exec(target) ?? [];
  const place = task.origin.place();
  if (ref) {
    const url = textOf(sources.find((source) => source.ref === ref)?.repoURL);
    if (!url) throw new InputError(`no source has the ref ${ref}`, place);
    const isOwn = await isOwnUrl(task.tree, url);
    if (isOwn) return resolveInside(task.tree, task.tree.root, join('.', path), place);
    return findSourcePath(task, path, withoutCredentials(url), isOwn).path;
  }
  if (!chart || /^[\w+-]+:\/\/|[*$]/.test(target)) {
    throw new Unrenderable(`its values file ${withoutCredentials(target)} is not a file of this repository`);
  }
  return resolveInside(task.tree, target.startsWith('/') ? chart.top : chart.path, join('.', target), place);
}
