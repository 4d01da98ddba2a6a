// Models how the scheduler's VolumeBinding plugin rejects a pod whose claim is missing or being deleted:
// pkg/scheduler/framework/plugins/volumebinding/volume_binding.go in kubernetes/kubernetes.

import { counted } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import { claimsOf } from '../subject.js';
import { isUnresolved, judgeAbsence } from './absence.js';
import { isStatefulSetClaim } from './near-miss.js';

export const missingClaim = defineCheck({
  id: 'missing-claim',
  family: 'references',
  reads: ['PersistentVolumeClaim', 'StatefulSet'],
  blocksAt: ['scheduling', 'mounting'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'The PersistentVolumeClaim does not exist, or is being deleted',
    symptom: 'The pod is Pending: "persistentvolumeclaim not found".',
    cause:
      'The name is wrong or the claim is in another namespace. The scheduler needs every claim in the pod, mounted or not.',
    fix: 'Create the claim, or correct its name.',
    cluster: documents(exampleNode('n1'), exampleCsiNode('n1'), exampleDisk('data')),
    failing: examplePod('db', mounting('dta')),
    passing: examplePod('db', mounting('data')),
  },
  run(subject, context) {
    const { view, notChecked } = context;
    const found = new Map<string, Observation>();
    for (const claim of claimsOf(subject).keys()) {
      const { name, namespace, field, binding } = claim;
      const referenced = { kind: 'PersistentVolumeClaim', namespace, name } as const;
      const gap = binding.state === 'unknown' ? binding.gap : undefined;
      const isUnseen =
        gap && field.endsWith('.claimName') && !isUnresolved(name) && !view.getCached(referenced.kind, namespace, name);
      const absence = binding.state === 'missing' || isUnseen ? judgeAbsence(context, referenced, gap) : undefined;
      if (gap && !absence) notChecked(gap);
      if (!absence && binding.state !== 'deleting') continue;
      const isNearMiss = gap !== undefined && gap.cause !== 'not-rendered';
      const state = absence ? (isNearMiss ? 'is not in the change' : 'does not exist') : 'is being deleted';
      found.set(name, {
        doubts: [
          ...doubtIf(isStatefulSetClaim(view, claim), 'may-be-created', 'a StatefulSet may create it'),
          ...(absence?.doubts ?? []),
        ],
        field,
        cause: name,
        message: `PersistentVolumeClaim ${namespace}/${name} ${state}`,
        symptom: `${counted(subject.replicas, 'pod')} Pending, "persistentvolumeclaim "${name}" ${absence ? 'not found' : 'is being deleted'}"`,
        fix: absence?.similar ? `did you mean ${absence.similar}?` : 'create the claim, or name one that exists',
        curable: true,
      });
    }
    return [...found.values()];
  },
});
