import { defineCheck } from '../check.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import { DB_SECRET, readingSecret } from './examples.js';
import { CREATOR_KINDS, missingConfig, warmReferenceIndexes } from './missing-config.js';

export const missingSecret = defineCheck({
  id: 'missing-secret',
  family: 'references',
  reads: CREATOR_KINDS,
  blocksAt: ['mounting', 'configuring'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'A pod needs a Secret that does not exist, and nothing will create it.',
    symptom: 'The pod stays in CreateContainerConfigError, or in ContainerCreating with FailedMount events.',
    cause:
      "An env entry, envFrom or a mounted volume names a Secret that is not in the pod's namespace. Optional references, " +
      'unmounted volumes and Secrets that a known producer or another workload will create are fine.',
    fix: "Correct the name, create the Secret in the pod's namespace, or mark the reference optional.",
    cluster: DB_SECRET,
    failing: readingSecret('db-credential', 'password'),
    passing: readingSecret('db-credentials', 'password'),
  },
  warm: warmReferenceIndexes,
  run: (subject, context) => missingConfig('Secret', subject, context),
});
