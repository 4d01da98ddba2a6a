import { ADDED_FIELDS } from '../../cluster/facts/added-fields.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { digestOf, withholding } from '../../cluster/facts/mentions.js';
import { describeRef } from '../../cluster/facts/meta.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Warning } from '../../cluster/warnings.js';
import { FINGERPRINT_VERSION, sharedFingerprint } from '../../kube/template-fingerprint.js';
import { InputError } from '../../util/errors.js';
import { isMap } from '../../util/json.js';
import { factDamage } from './fact-damage.js';
import { LARGEST_SNAPSHOT_BYTES, SNAPSHOT_KIND, SNAPSHOT_VERSION, type SnapshotHeader } from './format.js';
import { mergePatchOf } from './merge-patch.js';

/** The fields of facts below which there are mentions or fingerprints. */
const HOLDS_DIGESTS = new Set(
  'template spec containers initContainers ephemeralContainers behaviour podSets ownership others'.split(' '),
);

const PIECE_LENGTH = 64 * 1024;

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
const byName = (a: Fact, b: Fact): number => compare(a.namespace, b.namespace) || compare(a.name, b.name);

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
  if (warnings) yield* listText('warnings', warnings);
  yield* listText('facts', entriesOf(view));
  yield '\n}\n';
}

/** A fact that has the same controller as the one before it is stored as a patch on that one. */
function* entriesOf(view: ClusterView): Generator<object> {
  const namespaces = new Set(
    view
      .kinds()
      .flatMap((kind) => view.namespacesWith(kind))
      .map(digestOf),
  );
  for (const kind of view.kinds().sort()) {
    let last: Fact | undefined;
    for (const held of view
      .list(kind)
      .filter(({ podSetOf }) => !podSetOf)
      .sort(byName)) {
      const fact = JSON.parse(JSON.stringify(withoutGuessableDigests(held, namespaces))) as Fact;
      const damage = factDamage(fact, describeRef(fact));
      if (damage) throw new InputError(`the snapshot could not be read back, so it was not finished: ${damage}`);
      const isSibling =
        last?.controller && last.namespace === fact.namespace && last.controller.name === fact.controller?.name;
      yield isSibling ? { kind, name: fact.name, patch: mergePatchOf({ ...last, name: fact.name }, fact) ?? {} } : fact;
      last = fact;
    }
  }
}

/** A copy that has no digest against which a credential could be tested.  */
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

function* listText(key: string, items: Iterable<object>): Generator<string> {
  let piece = `,\n  "${key}": [`;
  let separator = '';
  let bytes = 0;
  for (const item of items) {
    piece += `${separator}\n    ${JSON.stringify(item)}`;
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
