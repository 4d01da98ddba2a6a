import type { Check } from '../check.js';
import { imageNeverPulled } from './image-never-pulled.js';
import { imageNotFound } from './image-not-found.js';
import { imagePlatformMismatch } from './image-platform-mismatch.js';
import { imagePullDenied } from './image-pull-denied.js';
import { invalidImageName } from './invalid-image-name.js';
import { untrustedRegistry } from './untrusted-registry.js';

export const IMAGE_CHECKS: readonly Check[] = [
  untrustedRegistry,
  imageNotFound,
  imagePullDenied,
  imagePlatformMismatch,
  invalidImageName,
  imageNeverPulled,
];
