// What a platform's own admission settings refuse. No object shows these settings, so each finding has a doubt.

import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { ClusterPlatform } from '../../knowledge/platforms.js';
import { containersOf } from '../../kube/containers.js';
import { fitsWildcards } from '../../util/wildcards.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import { platformsWhere, platformsWith } from '../platforms.js';
import type { Subject } from '../subject.js';
import { refusal, writtenSpec } from './new-pods.js';

interface Id {
  of: 'user' | 'group';
  value: number;
  path: string;
}

function idsOf(spec: PodSpecFact): Id[] {
  const stated = [
    { of: 'user', value: spec.securityContext?.runAsUser, path: 'securityContext.runAsUser' },
    { of: 'group', value: spec.securityContext?.fsGroup, path: 'securityContext.fsGroup' },
    ...containersOf(spec).map(({ container, path }) => ({
      of: 'user',
      value: container.securityContext?.runAsUser,
      path: `${path}.securityContext.runAsUser`,
    })),
  ];
  return stated.filter((id): id is Id => typeof id.value === 'number');
}

/** The ranges are written as `start/size` or `first-last`, with commas between them. */
function isInRanges(value: number, ranges: string): boolean {
  return ranges.split(',').some((range) => {
    const [, start, separator, other] = /^\s*(\d+)([/-])(\d+)\s*$/.exec(range) ?? [];
    const last = separator === '/' ? Number(start) + Number(other) - 1 : Number(other);
    return start === undefined || (value >= Number(start) && value <= last);
  });
}

function mayUseAnyId(
  { object, pod }: Subject,
  { rolesWithAnyId = [] }: ClusterPlatform,
  { view }: CheckContext,
): boolean {
  const account = pod.spec.serviceAccountName ?? 'default';
  return [...view.list('RoleBinding', object.namespace), ...view.list('ClusterRoleBinding')].some(
    ({ role, accounts }) =>
      rolesWithAnyId.some((pattern) => fitsWildcards(pattern, role.name)) &&
      accounts.some(
        ({ namespace = object.namespace, name = account }) => namespace === object.namespace && name === account,
      ),
  );
}

export function idsOutsideRange(subject: Subject, context: CheckContext): Observation[] {
  const { namespace } = subject.object;
  const ids = idsOf(writtenSpec(subject));
  if (ids.length === 0) return [];
  const { annotations = {} } = context.view.getCached('Namespace', '', namespace) ?? {};
  return platformsWith(context, 'idRangeAnnotations', namespace).flatMap((platform): Observation[] => {
    const { user = '', group = '' } = platform.idRangeAnnotations ?? {};
    const rangesOf = ({ of }: Id): string => (of === 'group' && annotations[group]) || annotations[user] || '';
    const isOutside = (id: Id): boolean => !isInRanges(id.value, rangesOf(id));
    const id = ids.find(isOutside);
    if (!id || mayUseAnyId(subject, platform, context)) return [];
    // A pod of the same account that was admitted with such an id shows that it may have one.
    const account = subject.pod.spec.serviceAccountName ?? 'default';
    const isShown = context.view
      .list('Pod', namespace)
      .some(
        ({ uid, spec }) => uid && (spec.serviceAccountName ?? 'default') === account && idsOf(spec).some(isOutside),
      );
    if (isShown) return [];
    return [
      {
        doubts: [
          { code: 'unseen-config', text: 'its ServiceAccount may be allowed a wider security context constraint' },
        ],
        field: `${subject.specPath}.${id.path}`,
        cause: `${id.of} range`,
        message: `${id.of} ${id.value} is outside the range ${rangesOf(id)} of Namespace ${namespace}`,
        symptom: refusal(subject, 'unable to validate against any security context constraint'),
        fix: 'remove the id, so that the platform chooses one',
      },
    ];
  });
}

/** Some platforms admit a critical priority class only in a namespace that has a quota for it. */
export function priorityWithoutQuota(subject: Subject, context: CheckContext): Observation[] {
  const { priorityClassName: name } = subject.pod.spec;
  const { namespace } = subject.object;
  if (!name || namespace === 'kube-system' || context.view.gap('ResourceQuota', namespace)) return [];
  if (platformsWhere(context, ({ quotaLimitedClasses }) => quotaLimitedClasses?.includes(name)).length === 0) return [];
  const isCovered = context.view
    .list('ResourceQuota', namespace)
    .some(({ scopes }) =>
      scopes.some(
        ({ scopeName, operator, values }) =>
          scopeName === 'PriorityClass' && (operator === 'Exists' || (operator === 'In') === !!values?.includes(name)),
      ),
    );
  if (isCovered) return [];
  return [
    {
      doubts: [
        { code: 'unseen-config', text: "this is the platform's default, and the cluster may be set up differently" },
      ],
      field: `${subject.specPath}.priorityClassName`,
      cause: `scope ${name}`,
      message: `the platform admits ${name} only where a ResourceQuota covers it, and Namespace ${namespace} has none`,
      symptom: refusal(subject, 'insufficient quota to match these scopes'),
      fix: `add a ResourceQuota whose scopeSelector names the PriorityClass ${name}`,
      curable: true,
    },
  ];
}
