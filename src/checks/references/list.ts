import type { Check } from '../check.js';
import { deletingInUse } from './deleting-in-use.js';
import { missingClaim } from './missing-claim.js';
import { missingClass } from './missing-class.js';
import { missingConfigMap } from './missing-config-map.js';
import { missingKey } from './missing-key.js';
import { missingSecret } from './missing-secret.js';
import { missingServiceAccount } from './missing-service-account.js';
import { wrongApplyOrder } from './wrong-apply-order.js';

export const REFERENCE_CHECKS: readonly Check[] = [
  missingSecret,
  missingConfigMap,
  missingKey,
  missingClaim,
  missingServiceAccount,
  missingClass,
  wrongApplyOrder,
  deletingInUse,
];
