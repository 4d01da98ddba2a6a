import type { Check } from '../check.js';
import { missingCsiDriver } from './missing-csi-driver.js';
import { unboundClaim } from './unbound-claim.js';
import { volumeAttachLimit } from './volume-attach-limit.js';
import { volumeInUse } from './volume-in-use.js';
import { volumeZoneConflict } from './volume-zone-conflict.js';

export const VOLUME_CHECKS: readonly Check[] = [
  volumeZoneConflict,
  unboundClaim,
  volumeInUse,
  volumeAttachLimit,
  missingCsiDriver,
];
