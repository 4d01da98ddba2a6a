// Models how Argo CD renders the sources of an Application. Upstream: argoproj/argo-cd,
// reposerver/repository/repository.go.

import { dirname, relative, resolve, sep } from 'node:path';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, isMap, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import { contentOf, readPlainFiles } from '../discover/folder.js';
import type { GitOpsResource } from '../gitops-resource.js';
import { globMatcher } from '../glob.js';
import { assertFetchable } from '../helm/chart-cache.js';
import { renderChart } from '../helm/render.js';
import { buildKustomization } from '../kustomize/build.js';
import { amended, isRemote, readKustomization } from '../kustomize/kustomization.js';
import { type RenderTask, readShown, Unrenderable } from '../render-task.js';
import type { SourcePath } from '../source-match.js';
import { findSourcePath, isOwnUrl, withoutCredentials } from '../source-match.js';
import { argoTracking } from '../tracking-metadata.js';
import { isChart, isFolder, resolveInside } from '../tree.js';
import type { Draft } from '../types.js';
import { type HelmContext, releaseOf } from './helm.js';

const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc.*)$/;
const SKIP_DIRECTIVE = '+argocd:skip-file-rendering';

export function application(object: KubeObject): GitOpsResource {
  const spec = fieldsOf(object.spec);
  const destination = fieldsOf(spec.destination);
  const namespace = textOf(destination.namespace);
  const cluster = textOf(destination.name) ?? textOf(destination.server);
  const sources = mapsOf(spec.sources).length > 0 ? mapsOf(spec.sources) : [fieldsOf(spec.source)];
  const context: HelmContext = { name: object.metadata?.name ?? '', namespace, sources };
  return {
    // An Application that deploys to its own namespace makes more Applications, and those can deploy anywhere.
    namespace: namespace === object.metadata?.namespace ? undefined : namespace,
    cluster: cluster && !OWN_CLUSTER.test(cluster) ? cluster : undefined,
    tracking: argoTracking(context.name),
    needs: [],
    async render(task) {
      const managed = valueAt(spec.syncPolicy, 'managedNamespaceMetadata');
      const createsNamespace = textsOf(valueAt(spec.syncPolicy, 'syncOptions')).includes('CreateNamespace=true');
      if (namespace && createsNamespace && isMap(managed))
        await task.attempt(async () => [managedNamespace(task, namespace, managed)]);
      for (const source of sources) {
        const isRefOnly = source.ref && !source.path && !source.chart;
        if (!isRefOnly) await task.attempt(() => renderSource(task, source, context), namespace);
      }
    },
  };
}

function managedNamespace(task: RenderTask, name: string, { labels = {}, annotations = {} }: Fields): Draft {
  const place = { file: '', ...task.origin.place() };
  const value = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } };
  return { value, file: place.file, locate: () => place };
}

/** A JSON merge patch: maps are merged, and all else is replaced. */
function patched(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch ?? undefined;
  const merged = Object.entries(patch).map(([key, value]) => [key, patched(fieldsOf(target)[key], value)]);
  return { ...fieldsOf(target), ...Object.fromEntries(merged) };
}

/** Argo CD's image updater writes these files beside the manifests. */
function withOverrides(task: RenderTask, source: Fields, folder: string, { name }: HelmContext): Fields {
  const files = ['.argocd-source.yaml', `.argocd-source-${name}.yaml`].flatMap(
    (file) => resolveInside(task.tree, folder, file, task.origin.place()) ?? [],
  );
  return fieldsOf(files.reduce<unknown>((merged, file) => patched(merged, task.read(file)[0]?.value ?? {}), source));
}

async function renderSource(task: RenderTask, source: Fields, context: HelmContext): Promise<Draft[]> {
  const url = textOf(source.repoURL);
  if (!url) throw new Unrenderable('its source has no repoURL');
  const name = textOf(source.chart);
  if (name) {
    const chart = {
      repository: url.includes('://') ? url : `oci://${url}`,
      name,
      version: textOf(source.targetRevision),
    };
    // The values files are inputs of the release, also if its chart cannot be had.
    const release = await releaseOf(task, source, context).catch((error: unknown) => {
      assertFetchable(task, chart);
      throw error;
    });
    return renderChart(task, chart, release);
  }
  const target = textOf(source.path) ?? '.';
  const found = findSourcePath(
    task,
    target,
    withoutCredentials(url),
    await isOwnUrl(task.tree, url, textOf(source.targetRevision)),
  );
  const folder = found.path;
  if (!isFolder(folder)) throw new InputError(`its path ${target} is not a folder`, task.origin.place());
  return renderFolder(task, withOverrides(task, source, folder, context), found, context);
}

async function renderFolder(
  task: RenderTask,
  source: Fields,
  found: SourcePath,
  context: HelmContext,
): Promise<Draft[]> {
  const folder = found.path;
  if (source.plugin) throw new Unrenderable('an Argo CD plugin renders it, and plugins are never run');
  if (isChart(folder) && !source.kustomize && !source.directory) {
    task.used.add(folder);
    return renderChart(task, { folder }, await releaseOf(task, source, context, found));
  }
  const kustomization = source.directory && !source.kustomize ? undefined : readKustomization(task.tree, folder);
  if (kustomization)
    return buildKustomization(task, amended(kustomization, editsOf(fieldsOf(source.kustomize), folder)));
  return readDirectory(task, folder, fieldsOf(source.directory));
}

function editsOf(options: Fields, folder: string): Fields {
  const { namePrefix, nameSuffix, namespace, commonAnnotations, commonLabels, patches } = options;
  const components = textsOf(options.components).filter(
    (entry) => !options.ignoreMissingComponents || isRemote(entry) || isFolder(resolve(folder, entry)),
  );
  const includeSelectors = !options.labelWithoutSelector;
  return {
    namePrefix,
    nameSuffix,
    namespace,
    commonAnnotations,
    components,
    patches,
    labels: commonLabels
      ? [{ pairs: commonLabels, includeSelectors, includeTemplates: options.labelIncludeTemplates }]
      : [],
    replicas: mapsOf(options.replicas).map(({ name, count }) => ({ name, count: Number(count) })),
    images: textsOf(options.images).map(imageEdit),
  };
}

/** Reads `[name=]image[:tag][@digest]`, as `kustomize edit set image` does. */
function imageEdit(written: string): Fields {
  const [, name, image, newTag, digest] = /^(?:([^=]*)=)?([^@]*?)(?::([^:/@]+))?(?:@(.*))?$/s.exec(written) ?? [];
  return { name: name ?? image, newName: name === undefined ? undefined : image, newTag, digest };
}

function readDirectory(task: RenderTask, folder: string, { recurse, include, exclude }: Fields): Draft[] {
  const isIncluded = textOf(include) ? globMatcher(String(include), '.*') : (): boolean => true;
  const isExcluded = textOf(exclude) ? globMatcher(String(exclude), '.*') : (): boolean => false;
  const isWanted = (file: string): boolean => {
    const path = relative(folder, file).split(sep).join('/');
    return (Boolean(recurse) || dirname(file) === folder) && isIncluded(path) && !isExcluded(path);
  };
  const { files, scripts } = contentOf(task, folder);
  if (scripts.some(isWanted)) task.leaveOut(new Unrenderable('its Jsonnet files are not evaluated'));
  return readPlainFiles(
    task,
    files.filter((file) => isWanted(file) && !readShown(task.tree, file).includes(SKIP_DIRECTIVE)),
  );
}
