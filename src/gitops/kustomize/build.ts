import { devNull } from 'node:os';
import { InputError } from '../../util/errors.js';
import { gistOf, inScratchFolder, type Run, run } from '../program.js';
import { renderOnce } from '../render-cache.js';
import { type Draft, type Job, MissingProgram, parseOrThrow, Unrenderable } from '../render-task.js';
import { Stage, stagedPath } from './build-directory.js';
import { dropDangling } from './dangling.js';
import { stageGraph } from './graph.js';
import type { Kustomization } from './kustomization.js';
import { traceOrigins } from './origins.js';

const MOST_DANGLING = 50;

/** Builds a kustomization, with `extra` among its resources. */
export async function buildKustomization(
  job: Job,
  root: Kustomization,
  extra: readonly Draft[] = [],
): Promise<Draft[]> {
  const stage = new Stage(job);
  await stageGraph(stage, root, extra);
  let output: string | undefined;
  for (let round = 0; output === undefined; round++) {
    output = await inScratchFolder((scratch) => buildStaged(stage, root, scratch, round < MOST_DANGLING));
  }
  return traceOrigins(stage, root, parseOrThrow(output, root.place().file ?? ''));
}

/** Undefined if it failed, and is worth another try. */
async function buildStaged(
  stage: Stage,
  root: Kustomization,
  scratch: string,
  mayRetry: boolean,
): Promise<string | undefined> {
  stage.writeTo(scratch);
  const { outcome, output, complaint } = await runKustomize(stage, scratch, stagedPath(scratch, root.folder));
  if (outcome === 'done') return output.toString();
  if (outcome === 'missing') {
    throw new MissingProgram('building it needs kustomize or kubectl, and neither is on the PATH', root.place());
  }
  const { leftOut, job } = stage;
  if (leftOut && mayRetry && dropDangling(stage, complaint, scratch, root.folder)) return undefined;
  if (leftOut) throw new Unrenderable(`the rest cannot be built while ${leftOut.message}`, leftOut.flag);
  const local = complaint.replaceAll(`${stagedPath(scratch, job.tree.root)}/`, '').replaceAll(scratch, '');
  throw new InputError(`kustomize cannot build it: ${gistOf(local)}`, root.place());
}

function runKustomize({ job, reachesOutside }: Stage, scratch: string, folder: string): Promise<Run> {
  const flags = reachesOutside ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  const env = {
    GIT_ALLOW_PROTOCOL: job.options.allowRemote ? 'https:http:ssh:git' : 'none',
    GIT_TERMINAL_PROMPT: '0',
    // Some builds of kubectl ask the cluster for its version before anything else.
    KUBECONFIG: devNull,
  };
  return renderOnce(job.options.cache, { scratch, from: folder, args: ['kustomize', ...flags] }, async () => {
    const args = [folder, ...flags];
    const built = await run('kustomize', ['build', ...args], { cwd: scratch, env });
    return built.outcome === 'missing' ? run('kubectl', ['kustomize', ...args], { cwd: scratch, env }) : built;
  });
}
