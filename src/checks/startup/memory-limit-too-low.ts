import { containersOf } from '../../kube/containers.js';
import { parseQuantity } from '../../kube/quantity.js';
import type { Quantity } from '../../kube/types.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import { webDeployment } from '../references/examples.js';
import type { Subject } from '../subject.js';

// In thousandths of a byte. crun can start a container in half a MiB; runc needs a few.
const TOO_LOW_FOR_ANY_RUNTIME = 256n * 1024n * 1000n;
const ENOUGH_FOR_RUNC = 4n * 1024n * 1024n * 1000n;

const limitedTo = (memory: string): string => webDeployment({ container: `resources:\n  limits: {memory: ${memory}}` });

export const memoryLimitTooLow = defineCheck({
  id: 'memory-limit-too-low',
  family: 'startup',
  reads: [],
  blocksAt: ['mounting', 'starting', 'initializing', 'crashing'],
  readsFields: ONLY_ITS_OWN_FIELD,
  restsOn: ['resources'],
  doc: {
    summary: 'A memory limit is too low for a container to be created at all.',
    symptom:
      'The pod stays in ContainerCreating with "no space left on device", or its container is killed as it starts.',
    cause: 'The suffix m means thousandths, so 128m is less than one byte. A number without a suffix is bytes.',
    fix: 'Write Mi or Gi.',
    failing: limitedTo('128m'),
    passing: limitedTo('128Mi'),
  },
  run({ pod: { spec }, specPath }: Subject): Observation[] {
    const seen = evaluateLimit(spec.resources?.limits?.memory, 'the pod', specPath);
    for (const { container, path } of containersOf(spec)) {
      seen.push(
        ...evaluateLimit(container.resources?.limits?.memory, `container ${container.name}`, `${specPath}.${path}`),
      );
    }
    return seen;
  },
});

function evaluateLimit(limit: Quantity | undefined, owner: string, path: string): Observation[] {
  const amount = limit === undefined ? undefined : parseQuantity(limit);
  // A limit of 0 is no limit.
  if (amount === undefined || amount <= 0n || amount >= ENOUGH_FOR_RUNC) return [];
  const isTooLowForAny = amount < TOO_LOW_FOR_ANY_RUNTIME;
  const size = amount < 1000n ? 'less than one byte' : `${amount / 1000n} ${amount < 2000n ? 'byte' : 'bytes'}`;
  const [, number] = /^(\d+)(m|k|Ki)?$/.exec(String(limit)) ?? [];
  const meant = number && Number(number) >= 8 && Number(number) <= 65_536 ? `${number}Mi` : undefined;
  return [
    {
      doubts: doubtIf(
        !isTooLowForAny,
        'unseen-config',
        'the nodes may use a runtime that needs less memory, such as crun',
      ),
      field: `${path}.resources.limits.memory`,
      message: `the memory limit of ${owner} is ${limit}, which is ${size}: ${isTooLowForAny ? 'too little for any runtime' : 'it may be too little for runc'} to start a container`,
      symptom: 'ContainerCreating or RunContainerError, "no space left on device" or "container init was OOM-killed"',
      fix: meant ? `write ${meant}` : 'raise the limit, and write it in Mi or Gi',
      cause: owner,
    },
  ];
}
