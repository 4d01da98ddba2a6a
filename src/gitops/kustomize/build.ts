import { devNull } from 'node:os';
import { InputError } from '../../util/errors.js';
import { inScratchFolder, isTransientError, type Run, run, summarizeError } from '../program.js';
import { renderOnce } from '../render-cache.js';
import { FailedFetch, MissingProgram, parseOrThrow, type RenderTask, Unrenderable } from '../render-task.js';
import type { Draft } from '../types.js';
import { BuildDirectory, pathInScratch } from './build-directory.js';
import { dropDangling } from './dangling.js';
import { copyGraph } from './graph.js';
import type { Kustomization } from './kustomization.js';
import { traceOrigins } from './origins.js';

const MOST_DANGLING = 50;

/** Builds a kustomization, with `extra` among its resources. */
export async function buildKustomization(
  task: RenderTask,
  root: Kustomization,
  extra: readonly Draft[] = [],
): Promise<Draft[]> {
  const directory = new BuildDirectory(task);
  await copyGraph(directory, root, extra);
  let output: string | undefined;
  for (let round = 0; output === undefined; round++) {
    output = await inScratchFolder((scratch) => buildInScratch(directory, root, scratch, round < MOST_DANGLING));
  }
  return traceOrigins(directory, root, parseOrThrow(output, root.place().file ?? ''));
}

/** Returns undefined if the build failed and should be tried again. */
async function buildInScratch(
  directory: BuildDirectory,
  root: Kustomization,
  scratch: string,
  mayRetry: boolean,
): Promise<string | undefined> {
  directory.writeTo(scratch);
  const { outcome, output, stderr } = await runKustomize(directory, scratch, pathInScratch(scratch, root.folder));
  if (outcome === 'done') return output.toString();
  if (outcome === 'missing') {
    throw new MissingProgram('building it needs kustomize or kubectl, and neither is on the PATH', root.place());
  }
  const { leftOut, task } = directory;
  if (leftOut && mayRetry && dropDangling(directory, stderr, scratch, root.folder)) return undefined;
  if (leftOut) throw new Unrenderable(`the rest cannot be built while ${leftOut.message}`, leftOut.flag);
  const local = stderr.replaceAll(`${pathInScratch(scratch, task.tree.root)}/`, '').replaceAll(scratch, '');
  // kustomize has one exit status for all its errors, so only its words show a failed fetch.
  const Failure = isTransientError(local) ? FailedFetch : InputError;
  throw new Failure(`kustomize cannot build it: ${summarizeError(local)}`, root.place());
}

function runKustomize({ task, reachesOutside }: BuildDirectory, scratch: string, folder: string): Promise<Run> {
  const flags = reachesOutside ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  const env = {
    GIT_ALLOW_PROTOCOL: task.options.allowRemote ? 'https:http:ssh:git' : 'none',
    GIT_TERMINAL_PROMPT: '0',
    // Some builds of kubectl ask the cluster for its version before anything else.
    KUBECONFIG: devNull,
  };
  return renderOnce(task.options.cache, { scratch, from: folder, args: ['kustomize', ...flags] }, async () => {
    const args = [folder, ...flags];
    const built = await run('kustomize', ['build', ...args], { cwd: scratch, env });
    return built.outcome === 'missing' ? run('kubectl', ['kustomize', ...args], { cwd: scratch, env }) : built;
  });
}
