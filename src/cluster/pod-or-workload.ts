import type { Volume } from '../kube/types.js';
import { isFinished, type PodFact } from './facts/pod.js';
import type { PodSpecFact } from './facts/pod-spec.js';
import type { PodTemplateFact, WorkloadFact } from './facts/workload.js';
import { isBuiltIn, WORKLOAD_KINDS } from './kinds.js';

/** A workload or a Pod. */
export type Runner = WorkloadFact | PodFact;

export const RUNNER_KINDS = ['Pod', ...WORKLOAD_KINDS] as const;

/** The pod that it stands for, unless a built-in controller's template already does. */
export function ownTemplate(runner: Runner): PodTemplateFact | undefined {
  if (runner.controller && isBuiltIn(runner.controller.kind)) return undefined;
  return runner.kind === 'Pod' ? runner : runner.template;
}

/** Whether it has pods now, or will make some without being told to. */
export function isActive(runner: Runner): boolean {
  if (runner.deleting) return false;
  return runner.kind === 'Pod' ? !isFinished(runner) : runner.replicas !== 0 && !runner.suspended && !runner.finished;
}

/** A StatefulSet's claim template takes the place of a volume of its name. What is left there keeps list positions. */
export function withoutReplacedVolumes(spec: PodSpecFact, runner: Runner): PodSpecFact {
  const claims = runner.kind === 'StatefulSet' ? runner.claimTemplates : undefined;
  const isReplaced = ({ name }: Volume): boolean => !!claims?.some((claim) => claim.name === name);
  if (!claims || !spec.volumes?.some(isReplaced)) return spec;
  return { ...spec, volumes: spec.volumes.map((one) => (isReplaced(one) ? { name: one.name, emptyDir: {} } : one)) };
}
