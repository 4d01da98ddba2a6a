import { defineCheck } from '../check.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import { webDeployment } from './examples.js';
import { CREATOR_KINDS, missingConfig } from './missing-config.js';

const mounting = (name: string): string =>
  webDeployment({
    pod: `volumes:\n  - {name: settings, configMap: {name: ${name}}}`,
    container: 'volumeMounts:\n  - {name: settings, mountPath: /etc/web}',
  });

export const missingConfigMap = defineCheck({
  id: 'missing-config-map',
  family: 'references',
  reads: CREATOR_KINDS,
  blocksAt: ['mounting', 'configuring'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'A pod needs a ConfigMap that does not exist, and nothing will create it.',
    symptom: 'The pod stays in CreateContainerConfigError, or in ContainerCreating with FailedMount events.',
    cause:
      "An env entry, envFrom or a mounted volume names a ConfigMap that is not in the pod's namespace. " +
      "Often a generator added a hash to the ConfigMap's name, but not to the reference.",
    fix: "Correct the name, create the ConfigMap in the pod's namespace, or mark the reference optional.",
    cluster: `apiVersion: v1
kind: ConfigMap
metadata: {name: settings-7k2m9bt4fc, namespace: shop}
data: {theme: dark}
`,
    failing: mounting('settings'),
    passing: mounting('settings-7k2m9bt4fc'),
  },
  run: (subject, context) => missingConfig('ConfigMap', subject, context),
});
