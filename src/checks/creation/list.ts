import type { Check } from '../check.js';
import { invalidPod } from './invalid-pod.js';
import { limitRangeViolation } from './limit-range-violation.js';
import { podSecurityViolation } from './pod-security-violation.js';
import { quotaExceeded } from './quota-exceeded.js';

export const CREATION_CHECKS: readonly Check[] = [quotaExceeded, limitRangeViolation, podSecurityViolation, invalidPod];
