import { basename, join, resolve } from 'node:path';
import { InputError } from '../util/errors.js';
import type { Candidate } from './discover/candidates.js';
import { whyDefaultsAreIncomplete } from './helm/defaults.js';
import { renderChart } from './helm/render.js';
import { buildKustomization } from './kustomize/build.js';
import { readKustomization } from './kustomize/kustomization.js';
import { MissingProgram, RenderTask, Unrenderable } from './render-task.js';
import type { RenderedApp } from './rendered-apps.js';
import { ownChartTracking } from './tracking-metadata.js';
import { CHART_FILE, isWithin, kustomizationIn } from './tree.js';
import type { Draft, RepositoryOptions } from './types.js';

/** What `helm template` calls a release that has no name. */
const DEFAULT_RELEASE_NAME = 'release-name';

/** Renders an overlay or a chart that no GitOps resource configures. */
export function buildOwn(candidate: Candidate, options: RepositoryOptions): Promise<RenderTask> {
  return candidate.type === 'chart' ? renderOwnChart(candidate, options) : buildOverlay(candidate, options);
}

/**
 * Whether the chart was found under a folder, and no values were given. Such a chart may not be meant for use with its
 * defaults.
 */
function mayNeedValues({ type, input, path }: Candidate, { values }: RepositoryOptions): boolean {
  return type === 'chart' && !values?.length && !isWithin(path, input.path);
}

/**
 * A chart that is rendered with its defaults may make broken GitOps resources, only because values are missing. Their
 * errors become "not checked".
 */
export function excuseDefaults(candidate: Candidate, apps: readonly RenderedApp[]): void {
  const chart = candidate.input.tree.shown(candidate.path);
  // The error is in the GitOps resource itself, or another chart refuses the values that the resource passes to it.
  const mayLackValues = ({ file = '' }: InputError): boolean => isWithin(chart, file) || basename(file) === CHART_FILE;
  for (const { task } of apps.filter(({ task }) => mayNeedValues(candidate, task.options))) {
    for (const error of task.errors.splice(0)) {
      if (error instanceof MissingProgram || !mayLackValues(error)) task.errors.push(error);
      else task.leaveOut(new Unrenderable(`with the default values of ${chart}, ${error.reason}`, '--values'));
    }
  }
}

async function renderOwnChart(candidate: Candidate, options: RepositoryOptions): Promise<RenderTask> {
  const { input, path: folder } = candidate;
  const { releaseName: name = DEFAULT_RELEASE_NAME, namespace = 'default', values = [] } = options;
  const file = input.tree.shown(join(folder, CHART_FILE));
  const label = input.tree.shown(folder);
  const tracking = ownChartTracking(name, namespace);
  const task = new RenderTask(input.tree, options, { label, place: () => ({ file }), folder, namespace, tracking });
  const release = { name, namespace, values: values.map((given) => ({ file: resolve(given) })) };
  await task.attempt(() => renderChart(task, { folder }, release), namespace);
  const incomplete = mayNeedValues(candidate, options) && whyDefaultsAreIncomplete(task.manifests);
  if (incomplete) {
    task.manifests.length = 0;
    task.leaveOut(incomplete);
  }
  return task;
}

async function buildOverlay(
  { input: { tree }, path: folder }: Candidate,
  options: RepositoryOptions,
): Promise<RenderTask> {
  const label = tree.shown(folder);
  const file = tree.shown(kustomizationIn(folder) ?? folder);
  const task = new RenderTask(tree, options, { label, place: () => ({ file }), folder });
  task.used.add(folder);
  await task.attempt((): Promise<Draft[]> => {
    const kustomization = readKustomization(tree, folder);
    if (!kustomization) throw new InputError('its kustomization is not a file', { file: label });
    return buildKustomization(task, kustomization);
  });
  return task;
}
