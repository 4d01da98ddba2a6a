// Models which workloads RBAC allows to write Secrets and ConfigMaps: plugin/pkg/auth/authorizer/rbac in
// kubernetes/kubernetes.

import type { BindingFact, ConfigKind, Grant, RoleFact } from '../../cluster/facts/access.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { selects } from '../../kube/selectors.js';
import { findUsers } from './users.js';

// Every cluster has these ClusterRoles, even if the view does not include them.
const STANDARD_WRITERS = ['cluster-admin', 'admin', 'edit'];
const WRITES: Grant = { create: true, update: true };

const bindingsByRole = groupedIndex(['RoleBinding', 'ClusterRoleBinding'], ({ namespace, role, accounts }) =>
  accounts.length ? [`${namespace} ${role.kind} ${role.name}`] : [],
);

/** The roles that grant something on Secrets or ConfigMaps, or may aggregate such rules, by namespace. */
const grantingRoles = groupedIndex(['Role', 'ClusterRole'], ({ namespace, grants, aggregates }) =>
  grants || aggregates ? [namespace] : [],
);

function collectGrants(view: ClusterView, role: RoleFact, kind: ConfigKind): Grant[] {
  const roles = [role];
  for (const part of (role.aggregates && view.index(grantingRoles).get('')) ?? []) {
    if (part.grants?.[kind] && role.aggregates?.some((selector) => selects(selector, part.labels))) roles.push(part);
  }
  return roles.flatMap(({ grants }) => grants?.[kind] ?? []);
}

/** Starts from the few roles that grant something, because a cluster may have thousands of unrelated bindings. */
function grantingBindings(view: ClusterView, kind: ConfigKind, namespace: string): [BindingFact, Grant][] {
  const [bindings, roles] = [view.index(bindingsByRole), view.index(grantingRoles)];
  const bindingsOf = (role: BindingFact['role']): BindingFact[] =>
    [namespace, ''].flatMap((scope) => [...(bindings.get(`${scope} ${role.kind} ${role.name}`) ?? [])]);
  const found: [BindingFact, Grant][] = [];
  for (const name of STANDARD_WRITERS) {
    for (const binding of bindingsOf({ kind: 'ClusterRole', name })) found.push([binding, WRITES]);
  }
  for (const role of [...(roles.get(namespace) ?? []), ...(roles.get('') ?? [])]) {
    const bound = bindingsOf(role);
    for (const grant of bound.length ? collectGrants(view, role, kind) : []) {
      for (const binding of bound) found.push([binding, grant]);
    }
  }
  return found;
}

function findWorkloadsRunningAs(
  view: ClusterView,
  { namespace, name }: BindingFact['accounts'][number],
  defaultNamespace: string,
): PodOrWorkload[] {
  const where = namespace ?? defaultNamespace;
  const names = name ? [name] : new Set(['default', ...view.list('ServiceAccount', where).map((fact) => fact.name)]);
  return [...names].flatMap((account) => findUsers(view, 'ServiceAccount', where, account));
}

/** The workloads that RBAC allows to write this kind in the namespace, each with the combined grants of its roles. */
export function writersIn(view: ClusterView, kind: ConfigKind, namespace: string): Map<PodOrWorkload, Grant> {
  const writers = new Map<PodOrWorkload, Grant>();
  for (const [binding, grant] of grantingBindings(view, kind, namespace)) {
    for (const workload of binding.accounts.flatMap((account) => findWorkloadsRunningAs(view, account, namespace))) {
      const { create, update, names = [] } = writers.get(workload) ?? {};
      writers.set(workload, {
        create: create ?? grant.create,
        update: update ?? grant.update,
        names: [...names, ...(grant.names ?? [])],
      });
    }
  }
  return writers;
}
