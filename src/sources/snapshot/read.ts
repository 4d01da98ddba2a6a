import type { NotChecked } from '../../checks/finding.js';
import type { Coverage } from '../../cluster/coverage.js';
import type { AddedField } from '../../cluster/facts/added-fields.js';
import { ADDED_FIELDS } from '../../cluster/facts/added-fields.js';
import { CUSTOM_FACT_SCHEMA } from '../../cluster/facts/custom.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { shortKind } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import { descriptorOf, FOLLOWED_KINDS } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Warning } from '../../cluster/warnings.js';
import { validateFields } from '../../kube/schema/validate.js';
import { FINGERPRINT_VERSION, withFingerprintVersion } from '../../kube/template-fingerprint.js';
import { minorOf } from '../../kube/version.js';
import { InputError } from '../../util/errors.js';
import { isMap } from '../../util/json.js';
import { counted } from '../../util/phrases.js';
import { fieldOf } from '../files/lines.js';
import { SNAPSHOT_KIND, SNAPSHOT_VERSION, type SnapshotHeader } from './format.js';
import { upgradeSnapshot } from './upgrade.js';

type Json = Record<string, unknown>;

const isString = (value: unknown): value is string => typeof value === 'string';

export function isSnapshot(value: unknown): value is Json {
  return isMap(value) && value.kind === SNAPSHOT_KIND;
}

/** The parts of a snapshot that do not go into the view. */
export interface SnapshotExtras {
  /** In epoch milliseconds. */
  takenAt: number;
  /** Absent if Events could not be read. */
  warnings?: readonly Warning[];
}

/** Puts a snapshot into the view, with its coverage. Throws an InputError. */
export function addSnapshot(stored: Json, file: string, view: ClusterView): SnapshotExtras {
  const value = upgradeSnapshot(stored);
  const { version } = value;
  if (typeof version === 'number' && version > SNAPSHOT_VERSION) {
    const reason = `it is a version ${version} snapshot, and this podflight reads up to version ${SNAPSHOT_VERSION}`;
    throw new InputError(`${reason}: upgrade podflight, or take the snapshot with this one`, { file });
  }
  const damage = headerDamage(value) ?? warningDamage(value.warnings) ?? factDamage(value.facts);
  if (damage) throw new InputError(`the snapshot is damaged: ${damage}`, { file });
  const { takenAt, serverVersion, fingerprintVersion, coverage, facts } = value as unknown as SnapshotHeader & {
    facts: Fact[];
  };
  for (const fact of facts) {
    const isForeign = fingerprintVersion !== FINGERPRINT_VERSION && 'fingerprint' in fact;
    view.put(isForeign ? { ...fact, fingerprint: withFingerprintVersion(fact.fingerprint, fingerprintVersion) } : fact);
  }
  addCoverage(coverage, view.coverage);
  view.reportedVersion = serverVersion ?? view.reportedVersion;
  return { takenAt: Date.parse(takenAt), warnings: value.warnings as Warning[] | undefined };
}

function addCoverage({ kinds, hidden, fields }: SnapshotHeader['coverage'], coverage: Coverage): void {
  const coveredBefore = coverage.coveredKinds();
  for (const [kind, reason] of Object.entries(hidden)) if (!coveredBefore[kind]) coverage.hide(kind as Kind, reason);
  for (const [kind, where] of Object.entries(kinds)) {
    for (const namespace of where === 'all' ? [undefined] : where) coverage.cover(kind as Kind, namespace);
  }
  const tooOld = (what: string): string => `the snapshot is from an older podflight, which did not record ${what}`;
  for (const kind of FOLLOWED_KINDS) {
    coverage.markKindUnrecorded(kind, tooOld(`the kind ${shortKind(kind)}`));
  }
  for (const [field, name] of Object.entries(ADDED_FIELDS)) {
    if (!fields.includes(field)) coverage.markFieldUnrecorded(field as AddedField, tooOld(name));
  }
}

function headerDamage({ version, takenAt, serverVersion, fingerprintVersion, coverage }: Json): string | undefined {
  if (version !== SNAPSHOT_VERSION) return 'version must be a whole number from 1';
  if (!isString(takenAt) || Number.isNaN(Date.parse(takenAt))) return 'takenAt must be a date and time';
  if (serverVersion !== undefined && !(isString(serverVersion) && minorOf(serverVersion) !== undefined)) {
    return 'serverVersion must be a version such as v1.34.3';
  }
  if (!isMap(coverage) || !isMap(coverage.kinds) || !isMap(coverage.hidden)) {
    return 'coverage must have the maps kinds and hidden';
  }
  if (!Number.isInteger(fingerprintVersion)) return 'fingerprintVersion must be a whole number';
  if (!Array.isArray(coverage.fields)) return 'coverage.fields must be a list';
  if (!Object.values(coverage.hidden).every(isString)) return 'coverage.hidden must give a reason for each kind';
  const isExtent = (where: unknown): boolean => where === 'all' || (Array.isArray(where) && where.every(isString));
  return Object.values(coverage.kinds).every(isExtent)
    ? undefined
    : 'coverage.kinds must give "all" or a list of namespaces for each kind';
}

function warningDamage(warnings: unknown = []): string | undefined {
  const fields = ['kind', 'namespace', 'name', 'reason', 'message'];
  const isWarning = (each: unknown): boolean => isMap(each) && fields.every((field) => isString(each[field]));
  return Array.isArray(warnings) && warnings.every(isWarning)
    ? undefined
    : `warnings must be a list of maps with ${fields.join(', ')}`;
}

function factDamage(facts: unknown): string | undefined {
  if (!Array.isArray(facts)) return 'facts must be a list';
  for (const [index, fact] of facts.entries()) {
    if (!isMap(fact) || !isString(fact.kind)) return `facts[${index}] must be a map with a kind`;
    const schema = descriptorOf(fact.kind)?.factSchema ?? CUSTOM_FACT_SCHEMA;
    const lacking = schema.is === 'object' && schema.required.find(([key]) => (fact[key] ?? null) === null);
    if (lacking) return `facts[${index}] has no ${lacking[0]}`;
    const [fieldError] = validateFields(fact, schema);
    if (fieldError) return `${fieldOf(['facts', index, ...fieldError.path])} ${fieldError.problem}`;
  }
  return undefined;
}

/** The "not checked" entry that states the snapshot's age. */
export function ageNote(file: string, takenAt: number, now: number): NotChecked {
  const minutes = Math.max(0, Math.floor((now - takenAt) / 60_000));
  const hours = Math.floor(minutes / 60);
  const age =
    hours >= 48
      ? counted(Math.floor(hours / 24), 'day')
      : hours >= 2
        ? counted(hours, 'hour')
        : counted(minutes, 'minute');
  return {
    cause: 'snapshot-age',
    reason: `what changed in the cluster since the snapshot ${file} was taken, ${age} ago`,
  };
}
