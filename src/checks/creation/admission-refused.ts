import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import { defineCheck } from '../check.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import { dryRunRefusals } from './dry-run-refusals.js';
import { createsPods } from './new-pods.js';
import { idsOutsideRange } from './platform-admission.js';
import { unreachableWebhooks, WEBHOOK_KINDS } from './unreachable-webhooks.js';

const GUARD = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: pods.guard.example
    clientConfig: {service: {namespace: guard, name: guard}}
    rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [pods]}]
    objectSelector: {matchLabels: {app: web}}`;

export const admissionRefused = defineCheck({
  id: 'admission-refused',
  family: 'creation',
  reads: [...WEBHOOK_KINDS, ...POD_AND_WORKLOAD_KINDS, 'Service', 'Namespace', 'RoleBinding', 'ClusterRoleBinding'],
  blocksAt: ['creating'],
  doc: {
    summary: 'A webhook, an admission policy or the platform will refuse the pod',
    symptom: 'No pod appears. The controller has FailedCreate events.',
    cause:
      "A webhook that fails closed has no backend, or refuses the pods of its own backend. On OpenShift, the pod's user or group is outside the namespace's range. With --dry-run-pods, the API server itself has refused the pod.",
    fix: 'Restore or remove the webhook, or change the pod as the refusal says.',
    cluster: documents(exampleNode('n1'), GUARD),
    failing: exampleWorkload('Deployment', 'web'),
    passing: exampleWorkload('Deployment', 'api'),
  },
  run(subject, context) {
    if (!createsPods(subject)) return [];
    const refused = dryRunRefusals(subject, context);
    if (refused.length > 0) return refused;
    // A dry run has the requester's rights, so it does not show what the pod's own account may do.
    return [
      ...(subject.dryRun?.pod ? [] : unreachableWebhooks(subject, context)),
      ...idsOutsideRange(subject, context),
    ];
  },
});
