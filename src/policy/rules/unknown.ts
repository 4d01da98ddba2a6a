import type { Gap } from '../../cluster/gap.js';
import { gapOf } from '../../cluster/gap.js';

/** A rule's schema read something that podflight cannot see, so the rule neither passes nor fails. */
export class Unknown extends Error {
  constructor(readonly gap: Gap) {
    super(gap.reason);
  }
}

export function unknown(gap: Gap): never {
  throw new Unknown(gap);
}

function notKept(field: string): never {
  return unknown(gapOf('not-modelled', `it reads ${field}, and the cluster view keeps only a part of each object`));
}

/** An object of which only these fields are known. Reading another, or listing them all, throws `Unknown`. */
export function partlyKnown(fields: Record<string, unknown>): object {
  return new Proxy(fields, {
    get: (known, key) => (typeof key === 'symbol' || key in known ? Reflect.get(known, key) : notKept(key)),
    ownKeys: () => notKept('every field'),
  });
}
