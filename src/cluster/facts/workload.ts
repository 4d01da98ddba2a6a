import { isAppliedByKubectl } from '../../kube/managed-fields.js';
import { type InvalidField, invalidFields } from '../../kube/pod-validation.js';
import { digestOfTemplate, RESTARTED_AT } from '../../kube/template-fingerprint.js';
import type {
  ClaimSpec,
  ClaimTemplate,
  IntOrPercent,
  KubeObject,
  LabelSelector,
  Labels,
  RawPodTemplate,
} from '../../kube/types.js';
import { withStated } from '../../util/extend.js';
import type { WorkloadKind } from '../kind-names.js';
import { keptAnnotations } from './annotations.js';
import { type FactMeta, NO_LABELS, withMeta } from './meta.js';
import { type PodSpecFact, projectPodSpec } from './pod-spec.js';

export interface PodTemplateFact {
  labels: Labels;
  annotations: Labels;
  spec: PodSpecFact;
}

export interface Strategy {
  type?: string;
  rollingUpdate?: { maxSurge?: IntOrPercent; maxUnavailable?: IntOrPercent; partition?: number };
  /** Every old pod stays until all the new ones are ready, as in a blue-green update. */
  keepsOldPods?: true;
}

/** One version of a workload's template. */
export interface Revision {
  fingerprint: string;
  /** How many fields the template sets, including those that facts do not keep. */
  fieldCount?: number;
  /**
   * This is not part of the fingerprint, because `kubectl rollout restart` sets it and a later apply does not remove
   * it.
   */
  restartedAt?: string;
}

export interface WorkloadFact extends FactMeta<WorkloadKind>, Revision {
  /** Absent on a controller's scaled-down ReplicaSets, which matter only as revisions. */
  template?: PodTemplateFact;
  /** `parallelism` for Jobs. Absent when the manifest leaves it to the default or an autoscaler. */
  replicas?: number;
  completions?: number;
  selector?: LabelSelector;
  strategy?: Strategy;
  paused?: boolean;
  suspended?: boolean;
  finished?: boolean;
  indexed?: boolean;
  serviceName?: string;
  podManagementPolicy?: string;
  firstOrdinal?: number;
  claimTemplates?: readonly { name: string; annotations: Labels; spec: ClaimSpec }[];
  /** What the API server refuses in a StatefulSet's pods. It validates the templates of other kinds itself. */
  invalidFields?: readonly InvalidField[];
  /** The controller that runs this Job in place of the built-in one, possibly in another cluster. */
  managedBy?: string;
  /** `kubectl apply` wrote it, with a client-side or a server-side apply. */
  isAppliedByKubectl?: true;
  /** The controller's message about why it cannot create pods. */
  failure?: string;
}

export interface ControllerRevisionFact extends FactMeta<'ControllerRevision'>, Revision {}

interface RawWorkloadSpec {
  template?: RawPodTemplate;
  jobTemplate?: { spec?: RawWorkloadSpec };
  replicas?: number;
  parallelism?: number;
  completions?: number;
  completionMode?: string;
  selector?: LabelSelector | Labels;
  strategy?: Strategy;
  updateStrategy?: Strategy;
  paused?: boolean;
  suspend?: boolean;
  managedBy?: string;
  serviceName?: string;
  podManagementPolicy?: string;
  ordinals?: { start?: number };
  volumeClaimTemplates?: ClaimTemplate[];
}

interface RawWorkload {
  spec?: RawWorkloadSpec;
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

const JOB_CONTROLLER = 'kubernetes.io/job-controller';

function revisionOf(template: RawPodTemplate = {}): Revision {
  const { fingerprint, fieldCount } = digestOfTemplate(template);
  return { fingerprint, fieldCount, restartedAt: template.metadata?.annotations?.[RESTARTED_AT] };
}

/** A controller's scaled-down ReplicaSets matter only as revisions, and a cluster has ten for each Deployment. */
export function isScaledDown(object: Pick<FactMeta, 'kind' | 'controller'> & { replicas?: number }): boolean {
  return object.kind === 'ReplicaSet' && !!object.controller && object.replicas === 0;
}

export function projectWorkload(meta: FactMeta<WorkloadKind>, raw: KubeObject): WorkloadFact {
  const { spec: outer = {}, status } = raw as RawWorkload;
  const spec = meta.kind === 'CronJob' ? (outer.jobTemplate?.spec ?? {}) : outer;
  const trueConditions = (status?.conditions ?? []).filter((condition) => condition.status === 'True');

  const selector =
    meta.kind === 'ReplicationController' && spec.selector ? { matchLabels: spec.selector } : spec.selector;
  const { kind, namespace, name, uid, labels, annotations, controller, deleting, createdAt } = meta;
  const { fingerprint, fieldCount, restartedAt } = revisionOf(spec.template);
  if (isScaledDown({ kind, controller, replicas: spec.replicas })) {
    return withStated<WorkloadFact>(
      {
        kind,
        namespace,
        name,
        labels: NO_LABELS,
        annotations: NO_LABELS,
        controller,
        fingerprint,
        fieldCount,
        replicas: 0,
      },
      {
        deleting,
        restartedAt,
      },
    );
  }
  // The usual fields are listed one by one, because V8 would store an extended object with so many as a hash table.
  return withStated<WorkloadFact>(
    {
      kind,
      namespace,
      name,
      uid,
      labels,
      annotations,
      controller,
      deleting,
      createdAt,
      fingerprint,
      fieldCount,
      restartedAt,
      template: spec.template?.spec ? projectTemplate(spec.template) : undefined,
      replicas: spec.replicas ?? spec.parallelism,
      selector: selector as LabelSelector | undefined,
      strategy: spec.strategy ?? spec.updateStrategy,
      isAppliedByKubectl: isAppliedByKubectl(raw) || undefined,
    },
    {
      completions: spec.completions,
      paused: spec.paused,
      suspended: outer.suspend || spec.suspend,
      finished: trueConditions.some(({ type }) => type === 'Complete' || type === 'Failed') || undefined,
      indexed: spec.completionMode === 'Indexed' || undefined,
      serviceName: spec.serviceName,
      podManagementPolicy: spec.podManagementPolicy,
      firstOrdinal: spec.ordinals?.start,
      claimTemplates: spec.volumeClaimTemplates?.map(({ metadata, spec }) => ({
        name: metadata?.name ?? '',
        annotations: keptAnnotations(metadata?.annotations) ?? NO_LABELS,
        spec: spec ?? {},
      })),
      invalidFields: kind === 'StatefulSet' ? invalidFieldsOf(spec) : undefined,
      managedBy: spec.managedBy === JOB_CONTROLLER ? undefined : spec.managedBy,
      failure: trueConditions.find(({ type }) => type === 'ReplicaFailure')?.message,
    },
  );
}

function invalidFieldsOf({ template, volumeClaimTemplates = [] }: RawWorkloadSpec): InvalidField[] | undefined {
  const claimNames = volumeClaimTemplates.map(({ metadata }) => metadata?.name ?? '');
  const found = template?.spec && invalidFields(template.spec, claimNames);
  return found?.length ? found : undefined;
}

function projectTemplate({ metadata, spec }: RawPodTemplate): PodTemplateFact {
  return {
    labels: metadata?.labels ?? NO_LABELS,
    annotations: keptAnnotations(metadata?.annotations) ?? NO_LABELS,
    spec: projectPodSpec(spec, false),
  };
}

export function projectControllerRevision(
  meta: FactMeta<'ControllerRevision'>,
  raw: KubeObject,
): ControllerRevisionFact {
  return withMeta(meta, revisionOf((raw.data as RawWorkload | undefined)?.spec?.template));
}

/** Where the pod spec sits in an object of this kind. */
export function podSpecPath(kind: string): string {
  if (kind === 'Pod') return 'spec';
  return kind === 'CronJob' ? 'spec.jobTemplate.spec.template.spec' : 'spec.template.spec';
}
