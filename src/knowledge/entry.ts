// What podflight knows about other projects is data, in policies/knowledge/. This folder gives that data its types.

export interface Entry {
  id?: string;
  /** The upstream project or page that the entry follows. */
  source?: string;
}

/** The shipped entries, followed by those that the policy declares. */
export function withDeclared<E>(shipped: readonly E[], declared: readonly E[] | undefined): readonly E[] {
  return declared?.length ? [...shipped, ...declared] : shipped;
}
