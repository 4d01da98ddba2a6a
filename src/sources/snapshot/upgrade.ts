import { type Fields, isMap } from '../../util/json.js';
import { SNAPSHOT_VERSION } from './format.js';

/** By version: turns a snapshot of that version into one of the next. The snapshot has not been validated yet. */
const UPGRADES: Record<number, (snapshot: Fields) => Fields> = {
  1: ({ coverage, ...snapshot }) => ({
    ...snapshot,
    fingerprintVersion: 1,
    coverage: isMap(coverage) ? { ...coverage, fields: [] } : coverage,
  }),
};

/** The snapshot in the current format. One whose version is not a known one is returned as it is. */
export function upgradeSnapshot(snapshot: Fields): Fields {
  const { version } = snapshot;
  const step = typeof version === 'number' && version < SNAPSHOT_VERSION && UPGRADES[version];
  return step ? upgradeSnapshot({ ...step(snapshot), version: version + 1 }) : snapshot;
}
