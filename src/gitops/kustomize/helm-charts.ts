// Models kustomize's `helmCharts` field. Upstream: kubernetes-sigs/kustomize,
// api/internal/builtins/HelmChartInflationGenerator.go.

import { join, resolve } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { type Fields, textOf, textsOf } from '../../util/json.js';
import { type ChartSource, type Release, renderChart } from '../helm/render.js';
import { Unrenderable } from '../render-task.js';
import { isChart } from '../tree.js';
import type { Draft, Values } from '../types.js';
import type { BuildDirectory } from './build-directory.js';
import { chartHomeOf, isRemote, type Kustomization, valuesFilesOf } from './kustomization.js';

/**
 * Renders an entry of `helmCharts`. kustomize itself would fetch the chart without permission, and store it in the
 * repository.
 */
export function inflateChart(
  directory: BuildDirectory,
  owner: Kustomization,
  chart: Fields,
  namespace?: string,
): Promise<Draft[]> {
  const place = (): Place => owner.place('helmCharts', chart);
  const name = textOf(chart.name) ?? '';
  const version = textOf(chart.version);
  const repository = textOf(chart.repo);
  const home = textOf(chart.chartHome) ?? chartHomeOf(owner.fields);
  const local = [join(home, `${name}-${version}`, name), join(home, name)].find((target) =>
    isChart(resolve(owner.folder, target)),
  );
  let source: ChartSource;
  if (local) source = { folder: directory.find(owner, local, place) };
  else if (repository) source = { repository, name, version };
  else throw new InputError(`the chart ${name} has no repo, and is not in ${home}`, place());

  const files = valuesFilesOf(chart).map((target): Values => {
    if (isRemote(target)) throw new Unrenderable(`a values file of the chart ${name} is remote`);
    return { file: directory.find(owner, target, place) };
  });
  const [main, additional] = chart.valuesFile ? [files.slice(0, 1), files.slice(1)] : [[], files];
  const inline: Values[] = chart.valuesInline ? [{ inline: chart.valuesInline }] : [];
  const merged = chart.valuesMerge === 'merge' ? [...inline, ...main] : [...main, ...inline];
  const own = chart.valuesMerge === 'replace' && inline.length > 0 ? inline : merged;
  const release: Release = {
    name: textOf(chart.releaseName) ?? name,
    namespace,
    values: [...own, ...additional],
    kubeVersion: textOf(chart.kubeVersion),
    apiVersions: chart.apiVersions ? textsOf(chart.apiVersions) : undefined,
  };
  return renderChart(directory.task, source, release);
}
