// Models the comparison of pod templates that decides whether a rollout starts:
// pkg/controller/deployment/util/deployment_util.go in kubernetes/kubernetes.

import { shortHash } from '../util/hash.js';
import { defaultPullPolicy } from './containers.js';
import { commandLineOf, holdsCredential, splitCredentials } from './credentials.js';
import { parseQuantity } from './quantity.js';
import type { Quantity, RawContainer, RawPodTemplate } from './types.js';

/**
 * Snapshots store fingerprints. Raise this version whenever an edit to this file or to the hash changes a fingerprint.
 */
export const FINGERPRINT_VERSION = 1;

/** Joins the digest of a template without its credentials to the digest of the whole. */
const WITH_CREDENTIALS = '+';

export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

// The values that the API server adds as defaults or omits as empty. The key is a field name or `parent.field`.
const DEFAULTS = new Map<string, unknown>(
  Object.entries({
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    protocol: 'TCP',
    hostPort: 0,
    'spec.restartPolicy': 'Always',
    'spec.terminationGracePeriodSeconds': 30,
    dnsPolicy: 'ClusterFirst',
    schedulerName: 'default-scheduler',
    defaultMode: 420,
    expirationSeconds: 3600,
    volumeMode: 'Filesystem',
    scheme: 'HTTP',
    'httpGet.path': '/',
    initialDelaySeconds: 0,
    timeoutSeconds: 1,
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
    'fieldRef.apiVersion': 'v1',
    divisor: '0',
    hostNetwork: false,
    hostPID: false,
    hostIPC: false,
    readOnly: false,
    stdin: false,
    stdinOnce: false,
    tty: false,
  }),
);
const FIELDS_WITH_DEFAULTS = new Set([...DEFAULTS.keys()].map((key) => key.slice(key.indexOf('.') + 1)));
const JOB_LABELS = ['job-name', 'controller-uid'].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);
const IGNORED = new Set([
  'creationTimestamp',
  'pod-template-hash',
  'rollouts-pod-template-hash',
  '$patch',
  RESTARTED_AT,
  ...JOB_LABELS,
]);
const QUANTITY_LISTS = new Set(['requests', 'limits', 'overhead']);
const QUANTITY_FIELDS = new Set(['sizeLimit', 'divisor']);
const MEANINGFUL_WHEN_EMPTY = new Set(['labelSelector', 'namespaceSelector']);

interface Tally {
  fieldCount: number;
}

/**
 * A template has the same fingerprint in a manifest and after the API server stores it. Two templates have different
 * fingerprints if their difference starts a rollout. `fieldCount` is the number of fields in the fingerprint.
 */
export function digestOfTemplate(template: RawPodTemplate): Tally & { fingerprint: string } {
  const tally = { fieldCount: 0 };
  const text = textOf(template, tally);
  const shared = withoutCredentials(template);
  const prefix = shared ? `${shortHash(textOf(shared))}${WITH_CREDENTIALS}` : '';
  return { fingerprint: prefix + shortHash(text), fieldCount: tally.fieldCount };
}

function textOf(template: RawPodTemplate, tally?: Tally): string {
  const { serviceAccount, ...spec } = template.spec ?? { containers: [] };
  const serviceAccountName = spec.serviceAccountName || serviceAccount;
  return canonical({ metadata: template.metadata, spec: { ...spec, serviceAccountName } }, '', tally);
}

/** The template without the literal credentials of its containers. Undefined if it has none. */
function withoutCredentials({ metadata, spec }: RawPodTemplate): RawPodTemplate | undefined {
  if (!spec?.containers?.some(hasCredentials) && !spec?.initContainers?.some(hasCredentials)) return undefined;
  const clean = (container: RawContainer): RawContainer => ({
    ...container,
    command: undefined,
    args: [splitCredentials(commandLineOf(container)).plain],
    env: container.env?.map((variable) =>
      variable.value ? { ...variable, value: splitCredentials(String(variable.value), variable.name).plain } : variable,
    ),
  });
  return {
    metadata,
    spec: { ...spec, containers: spec.containers?.map(clean), initContainers: spec.initContainers?.map(clean) },
  };
}

function hasCredentials(container: RawContainer): boolean {
  return (
    holdsCredential(commandLineOf(container)) ||
    !!container.env?.some(({ name, value }) => value && holdsCredential(String(value), name))
  );
}

/** The part of a fingerprint that a snapshot may hold. No guess of a credential can be tested against it. */
export function sharedFingerprint(fingerprint: string): string {
  return fingerprint.split(WITH_CREDENTIALS)[0] ?? '';
}

/** A snapshot holds one half of a fingerprint that has two: the first, or in version 1 the second. */
export function isSameFingerprint(a: string, b: string | undefined): boolean {
  if (a === b || b === undefined) return a === b;
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  return short.length < long.length && long.split(WITH_CREDENTIALS).includes(short);
}

/** Marks a fingerprint that another version of the algorithm made. */
export function withFingerprintVersion(fingerprint: string, version: number): string {
  return `${version}:${fingerprint}`;
}

/**
 * Whether the same version of the algorithm made both fingerprints. If not, equal templates may have different
 * fingerprints.
 */
export function areComparable(a: string, b: string): boolean {
  return a.slice(0, a.indexOf(':') + 1) === b.slice(0, b.indexOf(':') + 1);
}

/**
 * Lists the fields of a template that differ from the defaults, as one string for each field. List items are identified
 * by name, as in an apply.
 */
export function statementsOf(value: unknown, field = '', path = ''): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item) =>
      item?.name ? statementsOf(item, field, `${path}[${item.name}]`) : `${path}[${canonical(item, field)}]`,
    );
  }
  if (typeof value !== 'object' || value === null) return value === '' ? [] : [`${path}=${value}`];
  const fields = value as Record<string, unknown>;
  return Object.keys(fields)
    .filter((key) => isStated(fields, field, key))
    .flatMap((key) => statementsOf(quantityAt(fields, field, key) ?? fields[key], key, `${path}.${key}`));
}

function quantityAt(fields: Record<string, unknown>, parent: string, key: string): bigint | undefined {
  return QUANTITY_LISTS.has(parent) || QUANTITY_FIELDS.has(key) ? parseQuantity(fields[key] as Quantity) : undefined;
}

function canonical(value: unknown, field: string, tally?: Tally): string {
  if (Array.isArray(value)) return value.length ? `[${value.map((item) => canonical(item, field, tally)).join()}]` : '';
  if (value === null || value === undefined || value === '') return '';
  if (typeof value !== 'object') return `=${value}`;
  const fields = value as Record<string, unknown>;
  let text = '';
  for (const key of statedKeys(fields, field)) {
    const part = canonical(quantityAt(fields, field, key) ?? fields[key], key, tally);
    if (!part) continue;
    text += `${key}${part};`;
    if (tally) tally.fieldCount++;
  }
  return text || MEANINGFUL_WHEN_EMPTY.has(field) ? `{${text}}` : '';
}

function isStated(fields: Record<string, unknown>, parent: string, key: string): boolean {
  return !IGNORED.has(key) && !isDefault(fields, parent, key);
}

/** In order. Most maps of a template have one or two such keys, which are already in order. */
function statedKeys(fields: Record<string, unknown>, parent: string): string[] {
  const keys: string[] = [];
  let isSorted = true;
  for (const key in fields) {
    if (!isStated(fields, parent, key)) continue;
    isSorted &&= keys.length === 0 || (keys[keys.length - 1] as string) < key;
    keys.push(key);
  }
  return isSorted ? keys : keys.sort();
}

/** Whether the field is unset, or has the value that the API server would give it. */
export function isDefault(fields: Record<string, unknown>, parent: string, key: string): boolean {
  const value = fields[key];
  if (value === undefined || value === null) return true;
  if (typeof value === 'object') return false;
  if (key === 'imagePullPolicy') return value === defaultPullPolicy(String(fields.image ?? ''));
  if (key === 'pullPolicy') return value === defaultPullPolicy(String(fields.reference ?? ''));
  return FIELDS_WITH_DEFAULTS.has(key) && value === (DEFAULTS.get(key) ?? DEFAULTS.get(`${parent}.${key}`));
}
