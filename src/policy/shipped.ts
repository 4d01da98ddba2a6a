import defaultPolicy from '../../policies/default.json' with { type: 'json' };
import observe from '../../policies/observe.json' with { type: 'json' };
import strict from '../../policies/strict.json' with { type: 'json' };
import type { Mode, PolicyDocument } from './document.js';

/** These are bundled, and a test validates them. So using one reads no file and loads no validator. */
export const SHIPPED_POLICIES = { observe, default: defaultPolicy, strict } as Record<Mode, PolicyDocument>;

export const MODES = Object.keys(SHIPPED_POLICIES) as Mode[];

export function isMode(name: string): name is Mode {
  return Object.hasOwn(SHIPPED_POLICIES, name);
}
