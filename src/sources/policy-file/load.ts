import { existsSync } from 'node:fs';
import { shippedPolicy } from '../../policy/policy.js';
import { isMode, MODES } from '../../policy/shipped.js';
import { InputError } from '../../util/errors.js';
import { similarName } from '../../util/similar-names.js';
import { MIB } from '../files/limits.js';
import { readInput } from '../files/text.js';
import type { LoadedPolicy } from './loaded-policy.js';

const LARGEST_POLICY_BYTES = 4 * MIB;

export async function readPolicyText(file: string): Promise<string> {
  if (/^[\w-]{2,}$/.test(file) && !existsSync(file)) {
    const meant = similarName(file, MODES);
    const hint = meant ? `; did you mean ${meant}?` : '';
    throw new InputError(`it is neither a file nor a shipped policy (${MODES.join(', ')})${hint}`, { file });
  }
  return readInput(file, LARGEST_POLICY_BYTES);
}

/** A shipped policy by its name, or else a policy file. Throws an InputError. Only a file loads the validator. */
export async function loadPolicy(nameOrFile = 'default'): Promise<LoadedPolicy> {
  if (isMode(nameOrFile)) return shippedPolicy(nameOrFile);
  const text = await readPolicyText(nameOrFile);
  const { parsePolicy } = await import('./parse.js');
  return parsePolicy(text, nameOrFile);
}
