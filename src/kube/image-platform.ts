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

/** The variants above these need a newer CPU, and containerd takes them only if its settings name them. */
const BASE_VARIANTS: ReadonlyMap<string, RegExp> = new Map([
  ['amd64', /^(v1)?$/],
  ['arm64', /^(v?8(\.0)?)?$/],
]);

export function isAboveBaseVariant(platform: Platform): boolean {
  return BASE_VARIANTS.get(architectureOf(platform))?.test(platform.variant ?? '') === false;
}

/** The entry that containerd would pick on the node, with its default settings. A Node does not report its variant. */
export function pickPlatform<T extends { platform?: Platform }>(entries: readonly T[], node: Platform): T | undefined {
  const builtFor = (architecture: string | undefined): T | undefined =>
    entries.find(
      ({ platform }) =>
        platform?.os.toLowerCase() === node.os &&
        architectureOf(platform) === architecture &&
        !isAboveBaseVariant(platform),
    );
  const native = architectureOf(node);
  return builtFor(native) ?? builtFor(ALSO_RUNS.get(native)) ?? entries.find(({ platform }) => !platform);
}

export function describePlatform({ os, architecture, variant }: Platform): string {
  return variant ? `${os}/${architecture}/${variant}` : `${os}/${architecture}`;
}
