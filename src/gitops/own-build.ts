import { basename, join, resolve } from 'node:path';
import { InputError } from '../util/errors.js';
import type { Candidate } from './discover/candidates.js';
import { whyDefaultsAreIncomplete } from './helm/defaults.js';
import { renderChart } from './helm/render.js';
import { buildKustomization } from './kustomize/build.js';
import { readKustomization } from './kustomize/kustomization.js';
import { type Draft, Job, MissingProgram, Unrenderable } from './render-task.js';
import type { Deployment } from './rendered-apps.js';
import { helmMarks } from './tracking-metadata.js';
import { CHART_FILE, isWithin, kustomizationIn } from './tree.js';
import type { RepositoryOptions } from './types.js';

/** What `helm template` calls a release that has no name. */
const DEFAULT_RELEASE_NAME = 'release-name';

/** Renders an overlay or a chart that no deployer configures. */
export function buildOwn(candidate: Candidate, options: RepositoryOptions): Promise<Job> {
  return candidate.type === 'chart' ? renderOwnChart(candidate, options) : buildOverlay(candidate, options);
}

/** A chart that was only come across, with no values given, may not be meant for use with its defaults. */
function isOnTrial({ type, input, path }: Candidate, { values }: RepositoryOptions): boolean {
  return type === 'chart' && !values?.length && !isWithin(path, input.path);
}

/** What is wrong in a deployer that such a chart makes may be down to the values that it lacks. */
export function excuseDefaults(candidate: Candidate, deployments: readonly Deployment[]): void {
  const chart = candidate.input.tree.shown(candidate.path);
  // The deployer itself is at fault, or a chart refuses the values that it hands on.
  const mayLackValues = ({ file = '' }: InputError): boolean => isWithin(chart, file) || basename(file) === CHART_FILE;
  for (const { job } of deployments.filter(({ job }) => isOnTrial(candidate, job.options))) {
    for (const error of job.errors.splice(0)) {
      if (error instanceof MissingProgram || !mayLackValues(error)) job.errors.push(error);
      else job.leaveOut(new Unrenderable(`with the default values of ${chart}, ${error.reason}`, '--values'));
    }
  }
}

async function renderOwnChart(candidate: Candidate, options: RepositoryOptions): Promise<Job> {
  const { input, path: folder } = candidate;
  const { releaseName: name = DEFAULT_RELEASE_NAME, namespace = 'default', values = [] } = options;
  const file = input.tree.shown(join(folder, CHART_FILE));
  const label = input.tree.shown(folder);
  const marks = helmMarks(name, namespace);
  const job = new Job(input.tree, options, { label, place: () => ({ file }), folder, namespace, marks });
  const release = { name, namespace, values: values.map((given) => ({ file: resolve(given) })) };
  await job.attempt(() => renderChart(job, { folder }, release), namespace);
  const incomplete = isOnTrial(candidate, options) && whyDefaultsAreIncomplete(job.manifests);
  if (incomplete) {
    job.manifests.length = 0;
    job.leaveOut(incomplete);
  }
  return job;
}

async function buildOverlay({ input: { tree }, path: folder }: Candidate, options: RepositoryOptions): Promise<Job> {
  const label = tree.shown(folder);
  const file = tree.shown(kustomizationIn(folder) ?? folder);
  const job = new Job(tree, options, { label, place: () => ({ file }), folder });
  job.used.add(folder);
  await job.attempt((): Promise<Draft[]> => {
    const kustomization = readKustomization(tree, folder);
    if (!kustomization) throw new InputError('its kustomization is not a file', { file: label });
    return buildKustomization(job, kustomization);
  });
  return job;
}
