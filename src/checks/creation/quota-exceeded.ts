// Models the ResourceQuota admission plugin: pkg/admission/plugin/resourcequota/controller.go in kubernetes/apiserver.

import type { QuotaFact } from '../../cluster/facts/admission.js';
import { describeRef, refKey } from '../../cluster/facts/meta.js';
import { gapAbout } from '../../cluster/gap.js';
import { formatQuantity } from '../../kube/quantity.js';
import { isClaimResource, podInScopes, unstatedResources } from '../../kube/quota.js';
import { counted, listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import type { Observation } from '../observation.js';
import { newPodCount, type Subject } from '../subject.js';
import { createsPods, refusal } from './new-pods.js';
import { priorityWithoutQuota } from './platform-admission.js';
import {
  computeDemands,
  type Demand,
  fieldsCharged,
  fittingCount,
  runsToCompletion,
  scopeGap,
} from './quota-demand.js';
import { exhaustedObjectCounts } from './quota-objects.js';
import { type QuotaUsage, quotasNearLimit, quotasOf, sum } from './quota-usage.js';

const web = (replicas: number): string =>
  exampleWorkload('Deployment', 'web', {
    fields: `replicas: ${replicas}`,
    container: 'resources: {requests: {cpu: 1}}',
  });

export const quotaExceeded = defineCheck({
  id: 'quota-exceeded',
  family: 'creation',
  reads: [
    'ResourceQuota',
    'LimitRange',
    'PriorityClass',
    'Pod',
    'PersistentVolumeClaim',
    'StorageClass',
    'ReplicaSet',
    'ControllerRevision',
    'Job',
  ],
  blocksAt: ['creating'],
  growsWithReplicas: true,
  restsOn: ['resources'],
  doc: {
    summary: 'The pods or their claims exceed a ResourceQuota, or lack requests or limits that it requires',
    symptom: 'Pods are missing. The controller has FailedCreate events: "exceeded quota" or "must specify limits.cpu".',
    cause:
      'Quota is charged when each Pod is created, after the workload was accepted. Under a quota on CPU or memory, every container must set that request or limit, including init containers.',
    fix: 'Lower the requests or the replicas, set the missing requests and limits, or raise the quota.',
    cluster: documents(
      exampleNode('n1'),
      'apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: budget, namespace: shop}\nspec:\n  hard: {requests.cpu: 2}',
    ),
    failing: web(3),
    passing: web(2),
  },
  run(subject, context) {
    if (!createsPods(subject)) return [];
    const gap = context.view.gap('ResourceQuota', subject.object.namespace);
    if (gap) context.notChecked(gap);
    const exceeded = quotasOf(subject, context).flatMap((quota) => {
      const found = unstated(subject, quota, context) ?? shortfall(subject, quota, context);
      return [...(found ? [found] : []), ...exhaustedObjectCounts(subject, quota, context)];
    });
    return [...exceeded, ...priorityWithoutQuota(subject, context)];
  },
});

function unstated(subject: Subject, quota: QuotaFact, { view, notChecked }: CheckContext): Observation | undefined {
  const { spec } = subject.pod;
  if (!podInScopes(spec, quota.scopes)) return undefined;
  const missing = unstatedResources(spec, quota.hard);
  const [first] = missing;
  const gap = scopeGap(view, quota, subject) ?? (first && view.gap('LimitRange', quota.namespace));
  if (gap)
    return void notChecked(gapAbout(`whether ${describeRef(quota)} admits the pods depends on their defaults`, gap));
  if (!first) return undefined;
  const names = [...new Set(missing.map(({ name }) => name))].sort();
  const containers = listed(missing.map(({ container }) => container));
  return {
    field: `${subject.specPath}.${first.path}.resources`,
    cause: `${quota.name} unstated`,
    message: `${describeRef(quota)} requires every container to set ${listed(names, 6)}, which is missing in ${containers}`,
    symptom: refusal(subject, `failed quota: ${quota.name}: must specify ${names[0]}`),
    fix: `set ${listed(
      missing.map(({ side, resource }) => `resources.${side}.${resource}`),
      4,
    )}, or add a LimitRange with defaults`,
    curable: true,
  };
}

interface Shortfall {
  usage: QuotaUsage;
  isCertain: boolean;
  fitting: number;
  competitors: readonly Subject[];
  /** The transient usage that had to be counted to reach this shortfall. */
  transient: bigint;
}

/** Reports the resource of the quota that is the most limiting. */
function shortfall(subject: Subject, quota: QuotaFact, context: CheckContext): Observation | undefined {
  const usages = quotasNearLimit(quota, context).filter(({ asked }) => asked.get(subject));
  if (usages.length === 0) return undefined;
  const demands = computeDemands(context.view, quota, subject);
  const found = usages.flatMap((usage) => shortfallIn(usage, subject, demands) ?? []);
  const [worst] = found.sort((a, b) => Number(b.isCertain) - Number(a.isCertain) || a.fitting - b.fitting);
  if (worst) return describe(subject, worst);
  for (const { gap } of usages)
    if (gap) context.notChecked(gapAbout(`the usage of ${describeRef(quota)} is unknown`, gap));
  return undefined;
}

function shortfallIn(usage: QuotaUsage, subject: Subject, demands: readonly Demand[]): Shortfall | undefined {
  const { resource, hard, permanent, asked } = usage;
  const wanted = newPodCount(subject);
  const fitBeside = (taken: bigint): number => fittingCount(demands, resource, hard - permanent - taken);
  const releasesQuota = runsToCompletion(subject);
  // It is chance which workload loses a race for quota. The finding goes to the workloads that request the most.
  const own = asked.get(subject) ?? 0n;
  const isAhead = (other: Subject, amount: bigint): boolean =>
    releasesQuota || amount < own || (amount === own && refKey(other.object) < refKey(subject.object));
  const ahead = [...asked].filter(
    ([other, amount]) => amount > 0n && !runsToCompletion(other) && isAhead(other, amount),
  );
  const competitors = ahead.map(([other]) => other);
  const taken = sum(ahead.map(([, amount]) => amount));
  if (releasesQuota && fitBeside(0n) === 0) {
    // A CronJob runs at another time, when other workloads may have been scaled down.
    const isCertain = subject.object.kind !== 'CronJob' || fittingCount(demands, resource, hard) === 0;
    return { usage, isCertain, fitting: 0, competitors: [], transient: 0n };
  }
  if (fitBeside(taken) < wanted)
    return { usage, isCertain: !releasesQuota, fitting: fitBeside(taken), competitors, transient: 0n };
  const fitting = fitBeside(taken + usage.transient);
  return fitting < wanted ? { usage, isCertain: false, fitting, competitors, transient: usage.transient } : undefined;
}

function describe(subject: Subject, { usage, isCertain, fitting, competitors, transient }: Shortfall): Observation {
  const { quota, resource, hard, permanent, asked } = usage;
  const show = (amount: bigint): string => formatQuantity(resource, amount);
  const wanted = newPodCount(subject);
  const competitorNames = competitors.map(({ object }) => describeRef(object)).sort();
  const facts = [
    `${counted(wanted, 'new pod')} ${wanted === 1 ? 'needs' : 'need'} ${show(asked.get(subject) ?? 0n)} of ${resource}, and ${describeRef(quota)} allows ${show(hard)}`,
    permanent > 0n && `${show(permanent)} is used by ${listed(usage.holders())}`,
    transient > 0n && `${show(transient)} is used by objects that may go away`,
    competitors.length > 0 &&
      `${show(sum(competitors.map((competitor) => asked.get(competitor) ?? 0n)))} goes to ${listed(competitorNames)} in this change`,
    fitting > 0 && `${fitting} of ${wanted} fit`,
  ];
  return {
    doubts: doubtIf(
      !isCertain,
      'may-clear',
      transient > 0n
        ? 'part of the quota usage is transient, and the pods can be created when it is released'
        : fitting === 0 && subject.object.kind === 'CronJob'
          ? 'the quota may be free when the CronJob runs'
          : 'the remaining pods can be created when earlier ones finish',
    ),
    field: fieldToReport(subject, resource, fitting),
    cause: `${quota.name} ${resource}`,
    message: facts.filter(Boolean).join('; '),
    symptom: refusal(subject, `exceeded quota: ${quota.name}`),
    fix: `request less${fitting > 0 ? ' or run fewer pods' : ''}, or raise ${resource} in the quota`,
    pods: { stuck: wanted - fitting, wanted },
    restsOn: fieldsCharged(resource),
    curable: true,
  };
}

function fieldToReport({ object, specPath, newPods, pods }: Subject, resource: string, fitting: number): string {
  const claim = newPods.flatMap(({ claims }) => claims).find(({ isPerPod }) => isPerPod);
  if (claim && isClaimResource(resource)) return claim.field;
  const isCount = resource.endsWith('pods');
  const hasReplicas = !['Pod', 'DaemonSet', 'Job', 'CronJob'].includes(object.kind);
  if (hasReplicas && (isCount || fitting + pods.kept.length > 0)) return 'spec.replicas';
  return isCount ? specPath : `${specPath}.containers[0].resources`;
}
