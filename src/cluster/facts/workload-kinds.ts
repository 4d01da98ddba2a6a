import { claimSpec, claimTemplate, conditions, labelSelector, metadata } from '../../kube/schema/common.js';
import { podTemplate } from '../../kube/schema/pod.js';
import type { Fields } from '../../kube/schema/schema.js';
import { boolean, each, integer, intOrString, list, object, string, stringMap } from '../../kube/schema/schema.js';
import type { KindDescriptor, KindInfo } from '../kind-descriptor.js';
import { factSchema, LABELS_AND_ANNOTATIONS, namespaced } from '../kind-descriptor.js';
import type { WorkloadKind } from '../kind-names.js';
import { podSpecFactSchema } from './pod-spec.js';
import type { ControllerRevisionFact, WorkloadFact } from './workload.js';
import { projectControllerRevision, projectWorkload } from './workload.js';

const strategy = object({
  type: string,
  rollingUpdate: object({ ...each('maxSurge maxUnavailable', intOrString), partition: integer }),
});

const workloadSpec: Fields = {
  template: podTemplate,
  selector: labelSelector,
  ...each('replicas parallelism completions', integer),
  ...each('minReadySeconds revisionHistoryLimit progressDeadlineSeconds', integer),
  ...each('backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished', integer),
  ...each('completionMode managedBy serviceName podManagementPolicy', string),
  ...each('strategy updateStrategy', strategy),
  ...each('paused suspend manualSelector', boolean),
  ordinals: object({ start: integer }),
  volumeClaimTemplates: list(claimTemplate),
};

const workloadFactSchema = factSchema(
  {
    template: object({}, { ...LABELS_AND_ANNOTATIONS, spec: podSpecFactSchema }),
    selector: labelSelector,
    strategy: object({ type: string, rollingUpdate: object(each('maxSurge maxUnavailable', intOrString)) }),
    claimTemplates: list(object({}, { name: string, annotations: stringMap, spec: claimSpec })),
    invalidFields: list(object({ missingVolume: string }, each('path problem', string))),
    ...each('replicas completions firstOrdinal fieldCount', integer),
    ...each('paused suspended finished indexed isAppliedByKubectl', boolean),
    ...each('restartedAt managedBy serviceName podManagementPolicy failure', string),
  },
  { fingerprint: string },
);

function workloadKind(info: KindInfo, spec: Fields = {}): KindDescriptor<WorkloadFact> {
  const objectFields = { spec: object({ ...workloadSpec, ...spec }), status: object({ conditions }) };
  return { ...info, project: projectWorkload, objectFields, factSchema: workloadFactSchema };
}

export const WORKLOAD_DESCRIPTORS: Record<WorkloadKind, KindDescriptor<WorkloadFact>> = {
  ReplicationController: workloadKind(namespaced('v1', 'replicationcontrollers'), { selector: stringMap }),
  Deployment: workloadKind(namespaced('apps/v1', 'deployments')),
  ReplicaSet: workloadKind(namespaced('apps/v1', 'replicasets')),
  StatefulSet: workloadKind(namespaced('apps/v1', 'statefulsets')),
  DaemonSet: workloadKind(namespaced('apps/v1', 'daemonsets')),
  Job: workloadKind(namespaced('batch/v1', 'jobs')),
  CronJob: workloadKind(namespaced('batch/v1', 'cronjobs'), {
    schedule: string,
    jobTemplate: object({ metadata, spec: object(workloadSpec) }),
  }),
};

export const CONTROLLER_REVISION_KIND: KindDescriptor<ControllerRevisionFact> = {
  ...namespaced('apps/v1', 'controllerrevisions'),
  project: projectControllerRevision,
  objectFields: { data: object({ spec: object({ template: podTemplate }) }) },
  factSchema: factSchema({ restartedAt: string }, { fingerprint: string }),
};
