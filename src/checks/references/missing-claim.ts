// Models how the scheduler's VolumeBinding plugin rejects a pod whose claim is missing or being deleted:
// pkg/scheduler/framework/plugins/volumebinding/volume_binding.go in kubernetes/kubernetes.

import { describeRef } from '../../cluster/facts/meta.js';
import { counted } from '../../util/phrases.js';
import { similarName } from '../../util/similar-names.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import { claimsOf } from '../subject.js';
import { likelyOperator } from './declared-sources.js';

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
      if (binding.state === 'unknown') notChecked(binding.gap);
      if (binding.state !== 'missing' && binding.state !== 'deleting') continue;
      const isMissing = binding.state === 'missing';
      const isFromStatefulSet = view
        .list('StatefulSet', namespace)
        .some((set) => set.claimTemplates?.some((template) => name.startsWith(`${template.name}-${set.name}-`)));
      const operator = isMissing ? likelyOperator(context, claim) : undefined;
      const creator = isFromStatefulSet ? 'a StatefulSet' : operator && `the operator of ${describeRef(operator)}`;
      const similar = similarName(
        name,
        view.list('PersistentVolumeClaim', namespace).map((other) => other.name),
      );
      found.set(name, {
        doubts: doubtIf(creator, 'may-be-created', `${creator} may create it`),
        field,
        cause: name,
        message: `PersistentVolumeClaim ${namespace}/${name} ${isMissing ? 'does not exist' : 'is being deleted'}`,
        symptom: `${counted(subject.replicas, 'pod')} Pending, "persistentvolumeclaim "${name}" ${isMissing ? 'not found' : 'is being deleted'}"`,
        fix: isMissing && similar ? `did you mean ${similar}?` : 'create the claim, or name one that exists',
        curable: true,
      });
    }
    return [...found.values()];
  },
});
