// Finds init containers that wait forever. The DNS rules follow utils.go in kubernetes/endpointslice, and
// plugin/kubernetes in coredns/coredns.

import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import { skipIfLaterHook } from '../references/absence.js';
import type { Subject } from '../subject.js';
import { type AwaitedName, awaitedNames } from './awaited-name.js';
import { nslookupStall } from './busybox-nslookup.js';
import { type EndlessWait, isForOwnPod, isInOwnHostsFile, ownNameStall } from './own-name-wait.js';
import { serviceThatNeedsPods, templatesByLabel } from './service-backends.js';
import { absentServiceStall, backendsStall } from './service-wait.js';

const example = (serviceFields: string): string => `apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop}
spec:
  clusterIP: None
  selector: {app: db}
${serviceFields}---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      initContainers:
        - name: check-dns
          image: registry.example/tools:1
          command: [sh, -c, 'until nslookup $(hostname).db.shop.svc.cluster.local; do sleep 1; done']
      containers:
        - name: db
          image: registry.example/db:1
`;

export const endlessInitWait = defineCheck({
  id: 'endless-init-wait',
  family: 'startup',
  reads: ['Service', 'Namespace', ...POD_AND_WORKLOAD_KINDS],
  blocksAt: ['initializing'],
  doc: {
    summary: 'An init container waits for something that will never come, or never exits.',
    symptom: 'The pod stays in Init:0/1, or in Init:CrashLoopBackOff if the wait gives up by failing.',
    cause:
      "The script may wait for the pod's own DNS name, which exists only after the pod is ready. It may also wait for a later pod of its " +
      'StatefulSet, for a Service that is missing or selects no pod, or for a workload that waits for this one.',
    fix:
      'Set publishNotReadyAddresses on the Service, create what the script waits for, or remove the wait. ' +
      'If an init container should keep running, give it restartPolicy: Always.',
    failing: example(''),
    passing: example('  publishNotReadyAddresses: true\n'),
  },
  warm: (view) => void view.index(templatesByLabel),
  run,
});

function run(subject: Subject, context: CheckContext): Observation[] {
  const inits = subject.pod.spec.initContainers ?? [];
  const seen = new Map<string, Observation>();
  const at = (position: number): Pick<Observation, 'field' | 'symptom'> => ({
    field: `${subject.specPath}.initContainers[${position}]`,
    symptom: `the pod stays in Init:${position}/${inits.length}`,
  });
  for (const [position, { name, behaviour }] of inits.entries()) {
    if (!behaviour?.neverExits) continue;
    seen.set(`container/${name}`, {
      ...at(position),
      message: `init container ${name} never exits, so the containers after it never start`,
      fix: 'give it restartPolicy: Always to make it a sidecar, or move it to containers',
      cause: `container/${name}`,
    });
  }
  for (const wait of awaitedNames(context, subject.object, subject.pod.spec)) {
    const cause = `Service/${wait.service.namespace}/${wait.service.name}`;
    const stall = seen.has(cause)
      ? undefined
      : (findEndlessWait(subject, context, wait) ?? nslookupStall(subject, wait));
    if (!stall || skipIfLaterHook(subject, context)) continue;
    const { explanation, ...details } = stall;
    const message = `init container ${wait.container} waits for ${wait.host}, ${explanation}`;
    seen.set(cause, { ...details, ...at(wait.position), message, cause });
  }
  return [...seen.values()];
}

function findEndlessWait(subject: Subject, context: CheckContext, wait: AwaitedName): EndlessWait | undefined {
  if (isInOwnHostsFile(subject, wait)) return undefined;
  const service = serviceThatNeedsPods(context, wait);
  if (!service) return absentServiceStall(context, wait);
  if (isForOwnPod(context.view, subject.object, subject.pod.spec, wait))
    return ownNameStall(subject, context, wait, service);
  return backendsStall(subject, context, wait, service);
}
