// Models Kubernetes' version numbers and its version skew policy: https://kubernetes.io/releases/version-skew-policy/

/** The minor versions of Kubernetes that a component may have. Both ends are included. */
export interface VersionRange {
  oldest: number;
  newest: number;
}

/** The versions whose rules podflight knows. */
export const SUPPORTED_VERSIONS: VersionRange = { oldest: 28, newest: 37 };

/** A kubelet may be this many minor versions older than the API server. It is never newer. */
export const KUBELET_SKEW = 3;

/** The minor version in text such as `1.34` or `v1.34.3-eks-1a2b3c`. Undefined if the text is not a version. */
export function minorOf(version: string | undefined): number | undefined {
  const [, minor] = /^v?1\.(\d{1,3})(?:\.\d+(?:[-+][\w.+-]+)?)?$/.exec(version ?? '') ?? [];
  return minor === undefined ? undefined : Number(minor);
}

/** Whether the version is 1.`minor` or later. Undefined if the range has both older and later versions. */
export function isAtLeast({ oldest, newest }: VersionRange, minor: number): boolean | undefined {
  if (oldest >= minor) return true;
  return newest < minor ? false : undefined;
}

/** Such as `1.34` or `1.31 to 1.34`. */
export function describeVersion({ oldest, newest }: VersionRange): string {
  return oldest === newest ? `1.${oldest}` : `1.${oldest} to 1.${newest}`;
}
