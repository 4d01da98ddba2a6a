import type { NotChecked } from '../../checks/finding.js';
import type { Coverage } from '../../cluster/coverage.js';
import type { AddedField } from '../../cluster/facts/added-fields.js';
import { ADDED_FIELDS } from '../../cluster/facts/added-fields.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { WorkloadKind } from '../../cluster/kind-names.js';
import { shortKind } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import { FOLLOWED_KINDS } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Warning } from '../../cluster/warnings.js';
import { areComparable, FINGERPRINT_VERSION, withFingerprintVersion } from '../../kube/template-fingerprint.js';
import { minorOf } from '../../kube/version.js';
import { InputError } from '../../util/errors.js';
import { isMap, textsOf } from '../../util/json.js';
import { counted } from '../../util/phrases.js';
import { factDamage } from './fact-damage.js';
import { SNAPSHOT_KIND, SNAPSHOT_VERSION, type SnapshotHeader } from './format.js';
import { modelFrom, withPatch } from './patch.js';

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

/** Puts a snapshot that was parsed whole into the view. Throws an InputError. */
export function addSnapshot(stored: Json, file: string, view: ClusterView): SnapshotExtras {
  const reader = new SnapshotReader(stored, file, view);
  for (const entry of stored.facts as unknown[]) reader.add(entry);
  return reader.finish();
}

/** Puts a snapshot into the view, one fact at a time. Every step may throw an InputError. */
export class SnapshotReader {
  private readonly header: SnapshotHeader & { warnings?: Warning[] };
  private last: unknown;
  private count = 0;

  constructor(
    stored: Json,
    private readonly file: string,
    private readonly view: ClusterView,
  ) {
    const value = upgradeSnapshot(stored);
    const { version } = value;
    if (typeof version === 'number' && version > SNAPSHOT_VERSION) {
      const reason = `it is a version ${version} snapshot, and this podflight reads up to version ${SNAPSHOT_VERSION}`;
      throw new InputError(`${reason}: upgrade podflight, or take the snapshot with this one`, { file });
    }
    this.refuse(
      headerDamage(value) ??
        warningDamage(value.warnings) ??
        (Array.isArray(value.facts) ? undefined : 'facts must be a list'),
    );
    this.header = value as unknown as SnapshotHeader;
  }

  add(entry: unknown): void {
    this.last =
      isMap(entry) && isMap(entry.patch)
        ? withPatch(this.modelFor(entry), { ...entry.patch, name: entry.name })
        : entry;
    this.refuse(factDamage(this.last, `facts[${this.count++}]`));
    const fact = this.last as Fact;
    const { fingerprintVersion } = this.header;
    const isForeign =
      fingerprintVersion !== FINGERPRINT_VERSION && 'fingerprint' in fact && areComparable(fact.fingerprint, '');
    this.view.put(
      isForeign ? { ...fact, fingerprint: withFingerprintVersion(fact.fingerprint, fingerprintVersion) } : fact,
    );
  }

  /** Adds the snapshot's coverage. Call it only if every fact was added. */
  finish(): SnapshotExtras {
    const { takenAt, serverVersion, apiVersions, coverage, warnings } = this.header;
    this.view.apiVersions = apiVersions?.split(' ') ?? this.view.apiVersions;
    addCoverage(coverage, this.view.coverage);
    this.view.reportedVersion = serverVersion ?? this.view.reportedVersion;
    return { takenAt: Date.parse(takenAt), warnings };
  }

  private modelFor({ kind, of }: Json): unknown {
    const [ownerKind, namespace = '', name = ''] = textsOf(of);
    const owner = ownerKind && this.view.getCached(ownerKind as WorkloadKind, namespace, name);
    const model = of === undefined ? this.last : owner && modelFrom(owner, String(kind));
    this.refuse(model ? undefined : `facts[${this.count}] is a patch on a fact that is not there`);
    return model;
  }

  private refuse(damage: string | undefined): void {
    if (damage) throw new InputError(`the snapshot is damaged: ${damage}`, { file: this.file });
  }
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

function headerDamage({
  version,
  takenAt,
  serverVersion,
  apiVersions = '',
  fingerprintVersion,
  coverage,
}: Json): string | undefined {
  if (version !== SNAPSHOT_VERSION) return 'version must be a whole number from 1';
  if (!isString(takenAt) || Number.isNaN(Date.parse(takenAt))) return 'takenAt must be a date and time';
  if (serverVersion !== undefined && !(isString(serverVersion) && minorOf(serverVersion) !== undefined)) {
    return 'serverVersion must be a version such as v1.34.3';
  }
  if (!isString(apiVersions)) return 'apiVersions must be a string';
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
