import { ADDED_FIELDS } from '../../cluster/facts/added-fields.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Warning } from '../../cluster/warnings.js';
import { FINGERPRINT_VERSION } from '../../kube/template-fingerprint.js';
import { SNAPSHOT_KIND, SNAPSHOT_VERSION, type SnapshotHeader } from './format.js';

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
    fingerprintVersion: FINGERPRINT_VERSION,
    coverage: {
      kinds: view.coverage.coveredKinds(),
      hidden: Object.fromEntries(hidden),
      fields: Object.keys(ADDED_FIELDS),
    },
  };
  yield JSON.stringify(header, null, 2).slice(0, -'\n}'.length);
  if (warnings) yield* listText('warnings', warnings);
  const kinds = view.kinds().sort();
  yield* listText(
    'facts',
    kinds.flatMap((kind) =>
      view
        .list(kind)
        .filter(({ podSetOf }) => !podSetOf)
        .sort(byName),
    ),
  );
  yield '\n}\n';
}

function* listText(key: string, items: readonly object[]): Generator<string> {
  yield `,\n  "${key}": [`;
  for (const [index, item] of items.entries()) yield `${index > 0 ? ',' : ''}\n    ${JSON.stringify(item)}`;
  yield '\n  ]';
}
