/** Why something was not checked, as a code for programs. docs/architecture.md describes each. */
export type GapCause =
  | 'not-in-view'
  | 'hidden'
  | 'stale'
  | 'snapshot-age'
  | 'unread-input'
  | 'not-rendered'
  | 'unresolved-variable'
  | 'registry'
  | 'not-modelled'
  | 'too-large'
  | 'unconfirmed'
  | 'not-synced'
  | 'overload'
  | 'timeout'
  | 'error';

/** Something that podflight does not know, and why. Code must use `cause`, because `reason` is only for people. */
export interface Gap {
  cause: GapCause;
  reason: string;
  /** The last part of `reason`, which other gaps share. Reports group gaps by it. */
  rootCause?: string;
}

export function gapOf(cause: GapCause, reason: string): Gap {
  return { cause, reason };
}

/** Says what the gap leaves unknown: `whether Secret db exists is unknown: there is no cluster view`. */
export function gapAbout(unknown: string, { cause, reason, rootCause = reason }: Gap): Gap {
  return { cause, reason: `${unknown}: ${reason}`, rootCause };
}

export const NO_NODES = gapOf('not-in-view', 'the cluster view has no Node');
