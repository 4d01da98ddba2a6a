import { isAppliedByKubectl } from '../../kube/managed-fields.js';
import { labelSelector, reference } from '../../kube/schema/common.js';
import { boolean, each, list, object, string, strings } from '../../kube/schema/schema.js';
import type { KubeObject, LabelSelector, NamedReference } from '../../kube/types.js';
import type { KindDescriptor, KindInfo } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

export interface ServiceAccountFact extends FactMeta<'ServiceAccount'> {
  imagePullSecrets?: readonly NamedReference[];
  automountServiceAccountToken?: boolean;
  isAppliedByKubectl?: true;
}

export type ConfigKind = 'Secret' | 'ConfigMap';

/** What a role allows on Secrets or on ConfigMaps. */
export interface Grant {
  create?: true;
  update?: true;
  /** The `resourceNames` of the role's rules, whatever their verbs. */
  names?: readonly string[];
}

export type Grants = Partial<Record<ConfigKind, Grant>>;

export interface RoleFact extends FactMeta<'Role' | 'ClusterRole'> {
  grants?: Grants;
  /** Selects the ClusterRoles whose rules are aggregated into this role. */
  aggregates?: readonly LabelSelector[];
}

export interface BindingFact extends FactMeta<'RoleBinding' | 'ClusterRoleBinding'> {
  role: { kind: 'Role' | 'ClusterRole'; name: string };
  /**
   * The ServiceAccounts among the subjects. A group of ServiceAccounts has no name. The group of all ServiceAccounts
   * has no namespace either.
   */
  accounts: readonly { namespace?: string; name?: string }[];
}

interface RawRole {
  rules?: { apiGroups?: string[]; resources?: string[]; verbs?: string[]; resourceNames?: string[] }[];
  aggregationRule?: { clusterRoleSelectors?: LabelSelector[] };
}

interface RawSubject {
  kind?: string;
  name?: string;
  namespace?: string;
}

function projectServiceAccount(meta: FactMeta<'ServiceAccount'>, raw: KubeObject): ServiceAccountFact {
  return withMeta(meta, {
    imagePullSecrets: raw.imagePullSecrets as NamedReference[] | undefined,
    automountServiceAccountToken: raw.automountServiceAccountToken as boolean | undefined,
    isAppliedByKubectl: isAppliedByKubectl(raw) || undefined,
  });
}

function projectRole(meta: FactMeta<'Role' | 'ClusterRole'>, raw: KubeObject): RoleFact {
  const { rules, aggregationRule } = raw as RawRole;
  const Secret = grantOn('secrets', rules);
  const ConfigMap = grantOn('configmaps', rules);
  const grants = Secret || ConfigMap ? { Secret, ConfigMap } : undefined;
  return withMeta(meta, { grants, aggregates: aggregationRule?.clusterRoleSelectors });
}

function allows(list: readonly string[] | undefined, item: string): boolean {
  return Array.isArray(list) && (list.includes(item) || list.includes('*'));
}

function grantOn(resource: string, rules: RawRole['rules']): Grant | undefined {
  const relevant = (rules ?? []).filter((rule) => allows(rule?.apiGroups, '') && allows(rule.resources, resource));
  const may = (verb: string): true | undefined => relevant.some(({ verbs }) => allows(verbs, verb)) || undefined;
  const names = relevant.flatMap(({ resourceNames }) => resourceNames ?? []);
  const grant = {
    create: may('create'),
    update: may('update') ?? may('patch'),
    names: names.length ? names : undefined,
  };
  return grant.create || grant.update || grant.names ? grant : undefined;
}

function projectBinding(meta: FactMeta<'RoleBinding' | 'ClusterRoleBinding'>, raw: KubeObject): BindingFact {
  const { roleRef, subjects } = raw as { roleRef?: RawSubject; subjects?: RawSubject[] };
  return withMeta(meta, {
    role: { kind: roleRef?.kind === 'Role' ? ('Role' as const) : ('ClusterRole' as const), name: roleRef?.name ?? '' },
    accounts: (subjects ?? []).flatMap((subject) => accountsOf(subject ?? {}, meta.namespace)),
  });
}

function accountsOf({ kind, name = '', namespace }: RawSubject, bindingNamespace: string): BindingFact['accounts'] {
  if (kind === 'ServiceAccount') return [{ namespace: namespace || bindingNamespace || undefined, name }];
  const [prefix, type, inNamespace, account] = String(name).split(':');
  const isAccount = prefix === 'system' && type === (kind === 'Group' ? 'serviceaccounts' : 'serviceaccount');
  return isAccount ? [{ namespace: inNamespace, name: account }] : [];
}

export const SERVICE_ACCOUNT_KIND: KindDescriptor<ServiceAccountFact> = {
  ...namespaced('v1', 'serviceaccounts'),
  project: projectServiceAccount,
  objectFields: { imagePullSecrets: list(reference), automountServiceAccountToken: boolean },
  factSchema: factSchema({ imagePullSecrets: list(reference), automountServiceAccountToken: boolean }),
};

export function roleKind(info: KindInfo): KindDescriptor<RoleFact> {
  return {
    ...info,
    project: projectRole,
    objectFields: {
      rules: list(object(each('apiGroups resources resourceNames verbs', strings))),
      aggregationRule: object({ clusterRoleSelectors: list(labelSelector) }),
    },
    factSchema: factSchema({ grants: object({}), aggregates: list(labelSelector) }),
  };
}

export function bindingKind(info: KindInfo): KindDescriptor<BindingFact> {
  return {
    ...info,
    project: projectBinding,
    objectFields: {
      roleRef: object({}, each('kind name', string)),
      subjects: list(object({ namespace: string }, each('kind name', string))),
    },
    factSchema: factSchema(
      {},
      { role: object({}, each('kind name', string)), accounts: list(object(each('namespace name', string))) },
    ),
  };
}
