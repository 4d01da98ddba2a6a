import { evaluated, verdicts } from '../../support/cluster.js';
import { object } from '../../support/objects.js';

const valuesFor = (keys) => Object.fromEntries(keys.map((key) => [key, 'eA==']));

export const secret = (name, keys = ['password'], metadata = {}) =>
  object('v1', 'Secret', name, { data: valuesFor(keys) }, metadata);

export const configMap = (name, keys = ['theme'], metadata = {}) =>
  object('v1', 'ConfigMap', name, { data: valuesFor(keys) }, metadata);

export const account = (name, metadata = {}) => object('v1', 'ServiceAccount', name, {}, metadata);

export const service = (name, spec = {}, metadata = {}) =>
  object('v1', 'Service', name, { spec: { selector: { app: name }, ...spec } }, metadata);

export const custom = (apiVersion, kind, name, spec, metadata = {}) =>
  object(apiVersion, kind, name, { spec }, metadata);

export const certificate = (secretName, spec = {}, metadata = {}) =>
  custom('cert-manager.io/v1', 'Certificate', 'web', { secretName, ...spec }, metadata);

export const secretEnv = (name, key = 'password') => [{ name: 'VALUE', valueFrom: { secretKeyRef: { name, key } } }];

/** Pod specs that need a Secret's key, a whole Secret, or a volume. */
export const reading = (name, key?) => ({ container: { env: secretEnv(name, key) } });
export const mounting = (source) => ({
  volumes: [{ name: 'files', ...source }],
  container: { volumeMounts: [{ name: 'files', mountPath: '/files' }] },
});
export const needing = (secretName) => mounting({ secret: { secretName } });

export const verdictsOf = (apply, cluster?, options?) => verdicts(evaluated(apply, cluster, options));

/** The only finding. */
export function findingOf(apply, cluster?, options?) {
  const { findings } = evaluated(apply, cluster, options);
  if (findings.length !== 1) throw new Error(`expected one finding, got ${JSON.stringify(findings, null, 2)}`);
  return findings[0];
}

/** Why the check could not tell. */
export const reasonsOf = (check, { notChecked }) =>
  notChecked.filter((entry) => entry.check === check).map(({ reason }) => reason);

const RBAC = 'rbac.authorization.k8s.io/v1';

/** An account that may create Secrets in `shop`, or whatever `rule` says. */
export function permitted(name, rule = {}, { namespace = 'shop', role = 'Role' } = {}) {
  const rules = [{ apiGroups: [''], resources: ['secrets'], verbs: ['create'], ...rule }];
  return [account(name, { namespace }), object(RBAC, role, name, { rules }), binding(name, role, name, namespace)];
}

export const binding = (name, kind, role, namespace = 'shop', subject = { kind: 'ServiceAccount', name, namespace }) =>
  object(RBAC, `${kind}Binding`, name, { roleRef: { kind, name: role }, subjects: [subject] });

export const clusterRole = (name, fields, metadata?) => object(RBAC, 'ClusterRole', name, fields, metadata);
