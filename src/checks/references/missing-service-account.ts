// Models the ServiceAccount admission plugin: plugin/pkg/admission/serviceaccount in kubernetes/kubernetes.

import { describeRef } from '../../cluster/facts/meta.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { findAbsence, skipIfLaterHook } from './absence.js';
import { webDeployment } from './examples.js';
import { accountOf } from './object-references.js';

const RUNNING_AS_WEB = webDeployment({ pod: 'serviceAccountName: web' });

export const missingServiceAccount = defineCheck({
  id: 'missing-service-account',
  family: 'references',
  reads: ['ServiceAccount'],
  blocksAt: ['creating'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'A pod runs as a ServiceAccount that does not exist.',
    symptom: 'No pod appears. The controller has FailedCreate events: "error looking up service account".',
    cause: 'The API server accepts a workload with any serviceAccountName, and then refuses each of its pods.',
    fix: "Create the ServiceAccount in the workload's namespace, or correct the name.",
    failing: RUNNING_AS_WEB,
    passing: `${RUNNING_AS_WEB}---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
`,
  },
  run,
});

function run(subject: Subject, context: CheckContext): Observation[] {
  const name = accountOf(subject.pod.spec);
  // For an admitted Pod, the API server has already checked that the ServiceAccount exists.
  if (subject.isAdmitted || name === 'default') return [];
  const { namespace } = subject.object;
  const account = { kind: 'ServiceAccount', namespace, name } as const;
  const absence = findAbsence(context, account);
  if (!absence || skipIfLaterHook(subject, context)) return [];
  const { explanation, similar, ...details } = absence;
  return [
    {
      ...details,
      field: `${subject.specPath}.serviceAccountName`,
      message: `the pod runs as ${describeRef(account)}, ${explanation}`,
      symptom: `no pod, "error looking up service account ${namespace}/${name}"`,
      fix: `${similar ? `use ${similar}, or ` : ''}create the ServiceAccount in namespace ${namespace}`,
    },
  ];
}
