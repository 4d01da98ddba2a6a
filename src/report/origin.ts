/** What a report was made from, in words for its reader. */
export interface Origin {
  /** A kubeconfig's context with its server, or the files that were read. */
  cluster: string;
  /** A shipped policy's name, a file, or the place where the installed webhook keeps its policy. */
  policy: string;
}

export function describeOrigin({ cluster, policy }: Origin): string {
  return `cluster: ${cluster}; policy: ${policy}`;
}
