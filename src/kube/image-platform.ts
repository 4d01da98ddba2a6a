// Models how containerd picks an image for a node's platform: compare.go and database.go in containerd/platforms.

export interface Platform {
  os: string;
  architecture: string;
  variant?: string;
}

const ARCHITECTURE_ALIASES: ReadonlyMap<string, string> = new Map([
  ['x86_64', 'amd64'],
  ['x86-64', 'amd64'],
  ['i386', '386'],
  ['aarch64', 'arm64'],
  ['armhf', 'arm'],
  ['armel', 'arm'],
]);

const ALSO_RUNS: ReadonlyMap<string, string> = new Map([
  ['amd64', '386'],
  ['arm64', 'arm'],
]);

function architectureOf({ architecture }: Platform): string {
  const name = architecture.toLowerCase();
  return ARCHITECTURE_ALIASES.get(name) ?? name;
}

/**
 * The entry that containerd would pick on the node. Variants are not compared, because a Node does not report its
 * variant.
 */
export function pickPlatform<T extends { platform?: Platform }>(entries: readonly T[], node: Platform): T | undefined {
  const builtFor = (architecture: string | undefined): T | undefined =>
    entries.find(({ platform }) => platform?.os.toLowerCase() === node.os && architectureOf(platform) === architecture);
  const native = architectureOf(node);
  return builtFor(native) ?? builtFor(ALSO_RUNS.get(native)) ?? entries.find(({ platform }) => !platform);
}

export function describePlatform({ os, architecture, variant }: Platform): string {
  return variant ? `${os}/${architecture}/${variant}` : `${os}/${architecture}`;
}
