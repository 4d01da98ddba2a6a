import type { Check } from '../check.js';
import { endlessInitWait } from './endless-init-wait.js';
import { forbiddenSysctl } from './forbidden-sysctl.js';
import { memoryLimitTooLow } from './memory-limit-too-low.js';
import { runAsNonRoot } from './run-as-non-root.js';

export const STARTUP_CHECKS: readonly Check[] = [endlessInitWait, runAsNonRoot, memoryLimitTooLow, forbiddenSysctl];
