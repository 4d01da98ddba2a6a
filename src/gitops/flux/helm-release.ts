// Models how Flux's helm-controller finds the chart and the values of a HelmRelease. Upstream: fluxcd/helm-controller,
// docs/spec/v2/helmreleases.md.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ObjectRef } from '../../cluster/facts/meta.js';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import { type GitOpsResource, type KnownObjects, type Reference, referenceFrom } from '../gitops-resource.js';
import type { RemoteChart } from '../helm/chart-cache.js';
import { assertFetchable } from '../helm/chart-cache.js';
import { type ChartSource, type Release, renderChart } from '../helm/render.js';
import { buildKustomization } from '../kustomize/build.js';
import { amended } from '../kustomize/kustomization.js';
import { type RenderTask, Unrenderable } from '../render-task.js';
import { helmReleaseLabels, helmTracking } from '../tracking-metadata.js';
import { isChart, resolveInside } from '../tree.js';
import type { Draft, Values } from '../types.js';
import { editsOf, remoteClusterOf, withCommonMetadata } from './kustomization.js';
import { entriesOf, findInSource, neededSource } from './sources.js';

const LONGEST_RELEASE_NAME = 53;

interface Chart {
  source: ChartSource;
  /** These files replace the chart's own values.yaml. */
  valuesFiles: Values[];
}

export function helmRelease(object: KubeObject): GitOpsResource {
  const spec = fieldsOf(object.spec);
  const target = textOf(spec.targetNamespace);
  const namespace = target ?? object.metadata?.namespace;
  const name = textOf(spec.releaseName) ?? shortened([target, object.metadata?.name].filter(Boolean).join('-'));
  const source = referenceFrom(object, spec.chartRef ?? valueAt(spec.chart, 'spec', 'sourceRef'));
  return {
    namespace,
    cluster: remoteClusterOf(spec),
    tracking: { ...helmTracking(name, namespace), labels: helmReleaseLabels(object.metadata) },
    needs: [...neededSource(source), ...mapsOf(spec.valuesFrom).map((from) => referenceFrom(object, from))],
    render: (task, known) =>
      task.attempt(async () => {
        const chart = await chartOf(task, known, source, fieldsOf(valueAt(spec.chart, 'spec')));
        if ('folder' in chart.source) task.used.add(chart.source.folder);
        const release: Release = {
          name,
          namespace: namespace ?? task.options.namespace,
          values: [
            ...chart.valuesFiles,
            ...mapsOf(spec.valuesFrom).flatMap((from) => valuesFrom(task, known, referenceFrom(object, from), from)),
            { inline: spec.values ?? {}, field: 'spec.values' },
          ],
          withoutDefaults: chart.valuesFiles.length > 0,
        };
        const rendered = await renderChart(task, chart.source, release);
        const hooks =
          spec.postRenderStrategy === 'nohooks'
            ? rendered.filter(({ value }) => valueAt(value, 'metadata', 'annotations', 'helm.sh/hook'))
            : [];
        const patched = await postRender(
          task,
          rendered.filter((draft) => !hooks.includes(draft)),
          mapsOf(spec.postRenderers),
        );
        return [...withCommonMetadata(patched, spec.commonMetadata), ...hooks];
      }, namespace),
  };
}

/** Shortens a release name to Helm's length limit, as Flux does. */
function shortened(name: string): string {
  if (name.length <= LONGEST_RELEASE_NAME) return name;
  const suffix = `-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
  return name.slice(0, LONGEST_RELEASE_NAME - suffix.length) + suffix;
}

async function chartOf(task: RenderTask, known: KnownObjects, source: Reference, template: Fields): Promise<Chart> {
  if (!source.name) throw new Unrenderable('it names no source for its chart');
  const declared = known.find(source);
  const spec = fieldsOf(declared?.spec);
  if (source.kind === 'HelmChart' && declared && valueAt(spec.sourceRef, 'kind') !== 'HelmChart') {
    return chartOf(task, known, referenceFrom(declared, spec.sourceRef), spec);
  }
  const path = textOf(template.chart);
  const files = textsOf(template.valuesFiles ?? [template.valuesFile]);
  if (source.kind === 'HelmRepository' || !path) {
    const remote = remoteChartOf(spec, path, textOf(template.version));
    if (!remote) throw new Unrenderable(`its chart is remote, and ${source.kind} ${source.name} was not found`);
    if (files.length > 0) throw new Unrenderable('its values files are inside a remote chart');
    assertFetchable(task, remote);
    return { source: remote, valuesFiles: [] };
  }
  const found = await findInSource(task, known, source, path);
  const place = task.origin.place();
  if (!isChart(found.path)) throw new Unrenderable(`${path} is not a folder with a Chart.yaml`);
  const valuesFiles = files.flatMap((target): Values[] => {
    const file = resolveInside(task.tree, found.top, join('.', target), place);
    if (file || template.ignoreMissingValuesFiles) return file ? [{ file }] : [];
    throw new InputError(`its values file ${target} does not exist`, place);
  });
  return { source: { folder: found.path }, valuesFiles };
}

/** A HelmRepository holds many charts, and an OCIRepository holds exactly one. */
function remoteChartOf(source: Fields, name: string | undefined, version: string | undefined): RemoteChart | undefined {
  const url = textOf(source.url);
  if (!url) return undefined;
  const isInsecure = source.insecure === true;
  if (name) return { repository: url, name, version, isInsecure };
  const { tag, semver, digest } = fieldsOf(source.ref);
  const slash = url.lastIndexOf('/');
  return {
    repository: url.slice(0, slash),
    name: url.slice(slash + 1),
    version: textOf(semver ?? tag),
    digest: textOf(digest),
    isInsecure,
  };
}

function valuesFrom(
  task: RenderTask,
  known: KnownObjects,
  reference: Reference,
  { valuesKey, targetPath, optional, literal }: Fields,
): Values[] {
  const object = known.find(reference);
  const text = object && entriesOf(object).get(textOf(valuesKey) ?? 'values.yaml');
  const path = textOf(targetPath);
  if (optional && !object) {
    task.unseenInputs.push({
      ...reference,
      namespace: reference.namespace ?? task.options.namespace ?? 'default',
    } as ObjectRef);
    return [];
  }
  if (path) {
    // An unknown value, usually a password, becomes a `${VAR}`, so that the rest of the release is still checked.
    const value = reference.kind === 'Secret' ? undefined : text;
    return [
      {
        set: `${path}=${value ?? `\${${path.replace(/\W/g, '_')}}`}`,
        as: value === undefined ? 'string' : literal ? 'literal' : undefined,
      },
    ];
  }
  if (text !== undefined) return [{ inline: text }];
  throw new Unrenderable(`its values come from ${reference.kind} ${reference.name}, which cannot be read here`);
}

async function postRender(task: RenderTask, rendered: Draft[], renderers: readonly Fields[]): Promise<Draft[]> {
  const empty = { folder: join(task.tree.root, 'post-render'), fields: {}, place: task.origin.place };
  let drafts = rendered;
  for (const { kustomize } of renderers) {
    drafts = await buildKustomization(task, amended(empty, editsOf(fieldsOf(kustomize))), drafts);
  }
  task.used.delete(empty.folder);
  return drafts;
}
