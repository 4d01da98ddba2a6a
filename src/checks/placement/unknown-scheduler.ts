// The scheduler ignores a pod whose schedulerName has no profile: pkg/scheduler/eventhandlers.go in
// kubernetes/kubernetes.

import { countedIndex } from '../../cluster/indexes/definition.js';
import { platformsList } from '../../knowledge/platforms.js';
import type { PodSpec } from '../../kube/types.js';
import { counted } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { ChangeContext } from '../context.js';
import { exampleNode, examplePod } from '../examples.js';

export function otherScheduler({ schedulerName, nodeName }: PodSpec): string | undefined {
  return schedulerName && schedulerName !== 'default-scheduler' && !nodeName ? schedulerName : undefined;
}

const provenSchedulers = countedIndex(['Pod'], ({ spec, nodeName }) => {
  const name = nodeName && otherScheduler(spec);
  return name ? [name] : [];
});

const deploymentNames = countedIndex(['Deployment'], ({ name }) => (name.includes('schedul') ? [name] : []));

function isKnown(name: string, { view, declared }: ChangeContext): boolean {
  if (platformsList(declared, 'schedulers', name) || declared.schedulers?.includes(name)) return true;
  return (
    view.index(provenSchedulers).has(name) ||
    [...view.index(deploymentNames).keys()].some((other) => other.includes(name))
  );
}

export const unknownScheduler = defineCheck({
  id: 'unknown-scheduler',
  family: 'placement',
  reads: ['Pod', 'Deployment'],
  blocksAt: ['scheduling', 'rejected'],
  doc: {
    summary: 'Nothing shows that the named scheduler runs',
    symptom: 'The pod is Pending, with no event at all.',
    cause:
      'No running scheduler has the name in schedulerName. The API does not list schedulers, so this finding is never certain.',
    fix: "Correct or remove schedulerName, or list the scheduler among the policy's facts.",
    cluster: exampleNode('n1'),
    failing: examplePod('web', { spec: 'schedulerName: batch-scheduler' }),
    passing: examplePod('web'),
  },
  warm(view) {
    view.index(provenSchedulers);
    view.index(deploymentNames);
  },
  run({ pod, specPath, replicas }, context) {
    const name = otherScheduler(pod.spec);
    if (!name || isKnown(name, context)) return [];
    const gap = context.view.gap('Pod') ?? context.view.unreadInputFor('Deployment');
    if (gap) {
      context.notChecked(gap);
      return [];
    }
    return [
      {
        doubts: [
          {
            code: 'other-scheduler',
            text: 'the API does not list schedulers, so this one may run where podflight cannot see it',
          },
        ],
        field: `${specPath}.schedulerName`,
        cause: name,
        message: `no pod in the cluster was placed by a scheduler named ${name}, and no Deployment seems to run it`,
        symptom: `${counted(replicas, 'pod')} Pending, with no event`,
        fix: "correct or remove schedulerName, or list the scheduler among the policy's facts",
        curable: true,
      },
    ];
  },
});
