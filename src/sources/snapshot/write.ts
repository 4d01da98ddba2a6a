import { ADDED_FIELDS } from '../../cluster/facts/added-fields.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import { digestOf, withholding } from '../../cluster/facts/mentions.js';
import { describeRef } from '../../cluster/facts/meta.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import type { WorkloadKind } from '../../cluster/kind-names.js';
import { WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Warning } from '../../cluster/warnings.js';
import { FINGERPRINT_VERSION, sharedFingerprint } from '../../kube/template-fingerprint.js';
import { InputError } from '../../util/errors.js';
import { fieldsOf, isMap } from '../../util/json.js';
import { factDamage } from './fact-damage.js';
import { LARGEST_SNAPSHOT_BYTES, SNAPSHOT_KIND, SNAPSHOT_VERSION, type SnapshotHeader } from './format.js';
import { modelFrom, patchOf } from './patch.js';

/** The fields of facts below which there are mentions or fingerprints. */
const HOLDS_DIGESTS = new Set(
  'template spec containers initContainers ephemeralContainers behaviour podSets ownership others'.split(' '),
);

/** Further facts of a kind are stored as patches: on the fact before, or on their controller. */
const MOST_WHOLE_FACTS = 1000;
const SHORT_ENTRY = 400;
const CONTROLLERS: Partial<Record<Kind, readonly string[]>> = {
  ReplicaSet: ['Deployment'],
  Job: ['CronJob'],
  Pod: WORKLOAD_KINDS,
};
const PIECE_LENGTH = 64 * 1024;

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
const hasTemplate = (fact: Fact): boolean => isWorkload(fact) && fact.template !== undefined;
/** Scaled-down ReplicaSets have no template, and are most like each other. */
const inOrder = (a: Fact, b: Fact): number =>
  Number(hasTemplate(a)) - Number(hasTemplate(b)) || compare(a.namespace, b.namespace) || compare(a.name, b.name);

/** The view as JSON, in pieces. It has one fact a line and a fixed order, so that two snapshots diff well. */
export function* snapshotText(
  view: ClusterView,
  wanted: readonly Kind[],
  takenAt: Date,
  warnings?: readonly Warning[],
): Generator<string> {
  const hidden = [...wanted].sort().flatMap((kind) => {
    const reason = view.coverage.trouble(kind)?.reason;
    return reason ? [[kind, reason]] : [];
  });
  const header: SnapshotHeader = {
    kind: SNAPSHOT_KIND,
    version: SNAPSHOT_VERSION,
    takenAt: takenAt.toISOString(),
    serverVersion: view.serverVersion,
    apiVersions: view.apiVersions?.join(' '),
    fingerprintVersion: FINGERPRINT_VERSION,
    coverage: {
      kinds: view.coverage.coveredKinds(),
      hidden: Object.fromEntries(hidden),
      fields: Object.keys(ADDED_FIELDS),
    },
  };
  yield JSON.stringify(header, null, 2).slice(0, -'\n}'.length);
  if (warnings)
    yield* listText(
      'warnings',
      warnings.map((warning) => JSON.stringify(warning)),
    );
  yield* listText('facts', entriesOf(view));
  yield '\n}\n';
}

/** Controllers come before what they make. */
function kindsInOrder(view: ClusterView): Kind[] {
  const rank = (kind: Kind): number => ['Job', 'ReplicaSet', 'Pod'].indexOf(kind);
  return view.kinds().sort((a, b) => rank(a) - rank(b) || compare(a, b));
}

function* entriesOf(view: ClusterView): Generator<string> {
  const namespaces = new Set(
    view
      .kinds()
      .flatMap((kind) => view.namespacesWith(kind))
      .map(digestOf),
  );
  const stored = <F extends Fact | undefined>(held: F): F =>
    held && JSON.parse(JSON.stringify(withoutGuessableDigests(held, namespaces)));
  for (const kind of kindsInOrder(view)) {
    const facts = view.list(kind).filter(({ podSetOf }) => !podSetOf);
    let last: Fact | undefined;
    for (const [index, held] of facts.sort(inOrder).entries()) {
      const fact = stored(held);
      const damage = factDamage(fact, describeRef(fact));
      if (damage) throw new InputError(`the snapshot could not be read back, so it was not finished: ${damage}`);
      yield index < MOST_WHOLE_FACTS
        ? JSON.stringify(fact)
        : shorterPatch(fact, last, () => stored(controllerOf(view, fact)));
      last = fact;
    }
  }
}

/** The workload that the fact can be a patch on. */
function controllerOf(view: ClusterView, { kind, namespace, controller }: Fact): WorkloadFact | undefined {
  if (!controller || !CONTROLLERS[kind]?.includes(controller.kind)) return undefined;
  const owner = view.getCached(controller.kind as WorkloadKind, namespace, controller.name);
  return owner?.podSetOf ? undefined : owner;
}

/** The fact as a patch on the one before it, or on its controller if that is shorter. */
function shorterPatch(fact: Fact, last: Fact | undefined, controller: () => WorkloadFact | undefined): string {
  const { kind, namespace, name } = fact;
  const patched = (model: unknown, of?: object): string =>
    JSON.stringify({ name, ...of, patch: patchOf({ ...fieldsOf(model), name }, fact) ?? {} });
  const onLast = patched(last);
  const owner = onLast.length > SHORT_ENTRY ? controller() : undefined;
  const onOwner = owner && patched(modelFrom(owner, kind), { kind, of: [owner.kind, namespace, owner.name] });
  return onOwner && onOwner.length < onLast.length ? onOwner : onLast;
}

/** A copy that has no digest against which a credential could be tested. */
function withoutGuessableDigests(value: unknown, kept: ReadonlySet<string>, key = ''): unknown {
  if (typeof value === 'string') {
    return key === 'mentions' ? withholding(value, kept) : key === 'fingerprint' ? sharedFingerprint(value) : value;
  }
  if (key !== '' && !HOLDS_DIGESTS.has(key)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutGuessableDigests(item, kept, key));
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([field, child]) => [field, withoutGuessableDigests(child, kept, field)]),
  );
}

function* listText(key: string, items: Iterable<string>): Generator<string> {
  let piece = `,\n  "${key}": [`;
  let separator = '';
  let bytes = 0;
  for (const item of items) {
    piece += `${separator}\n    ${item}`;
    separator = ',';
    if (piece.length < PIECE_LENGTH) continue;
    bytes += Buffer.byteLength(piece);
    if (bytes > LARGEST_SNAPSHOT_BYTES / 2)
      throw new InputError('the snapshot would be too large to read: name some namespaces with -n');
    yield piece;
    piece = '';
  }
  yield `${piece}\n  ]`;
}
