import { BlockList, isIP } from 'node:net';
import { hostMatches } from '../../kube/image-hosts.js';
import { DOCKER_HUB } from '../../kube/image-reference.js';

/** Where probes may connect. An entry is a host pattern, an IP address or a CIDR range. */
export interface ProbeGuard {
  /**
   * If this is not empty, nothing else is probed. A link-local address must be listed by address or range, not by name.
   */
  allow?: readonly string[];
  /** Wins over `allow`. */
  deny?: readonly string[];
  allowLoopback?: boolean;
}

export interface Destination {
  /** A name, or an IP address as a URL writes it. */
  host: string;
  port: number;
  /** What the name resolves to. Absent before it is resolved, and empty when only a proxy can resolve it. */
  addresses?: readonly string[];
}

/** Returns why a destination must not be contacted, or undefined if it may be. */
export type EgressGuard = (destination: Destination) => string | undefined;

export const DOCKER_HUB_API = 'registry-1.docker.io';

// Connecting to the unspecified address reaches this machine too.
const LOOPBACK = ['127.0.0.0/8', '0.0.0.0/8', '::1', '::'];
// Includes the cloud metadata services outside the link-local ranges, and the NAT64 forms of link-local and loopback.
const LINK_LOCAL = [
  '169.254.0.0/16',
  'fe80::/10',
  'fd00:ec2::/32',
  'fd20:ce::254',
  '100.100.100.200',
  '168.63.129.16',
  '64:ff9b::a9fe:0/112',
  '64:ff9b::7f00:0/104',
];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** Host patterns and address ranges. */
export class HostList {
  private readonly patterns: string[] = [];
  private readonly ranges = new BlockList();
  readonly hasRanges: boolean;

  /** Throws on an entry that has a slash and is not a CIDR range. */
  constructor(entries: readonly string[]) {
    for (const entry of entries) this.add(entry);
    this.hasRanges = this.patterns.length < entries.length;
  }

  hasHost({ host, port }: Destination): boolean {
    const name = host.replace(/\.$/, '');
    const names = name === DOCKER_HUB_API ? [name, DOCKER_HUB] : [name];
    return this.patterns.some((pattern) => names.some((each) => hostMatches(pattern, `${each}:${port}`)));
  }

  hasAddress(address: string): boolean {
    const [withoutZone = ''] = address.split('%');
    return this.ranges.check(withoutZone, familyOf(withoutZone));
  }

  private add(entry: string): void {
    const [address = '', bits, ...extra] = entry.split('/');
    const longest = isIP(address) === 6 ? 128 : 32;
    if (bits === undefined && !isIP(address)) this.patterns.push(entry);
    else if (bits === undefined) this.ranges.addAddress(address, familyOf(address));
    else if (isIP(address) && /^\d+$/.test(bits) && Number(bits) <= longest && extra.length === 0) {
      this.ranges.addSubnet(address, Number(bits), familyOf(address));
    } else throw new Error(`"${entry}" is not a host pattern, an IP address or a CIDR range`);
  }
}

/** The guard is called for every connection, both before and after name resolution. */
export function createEgressGuard(guard: ProbeGuard = {}): EgressGuard {
  const denied = new HostList(guard.deny ?? []);
  const allowed = new HostList(guard.allow ?? []);
  const loopback = new HostList(guard.allowLoopback ? [] : LOOPBACK);
  const linkLocal = new HostList(LINK_LOCAL);
  return (destination) => {
    const { addresses } = destination;
    if (denied.hasHost(destination) || addresses?.some((address) => denied.hasAddress(address))) {
      return "it is on the policy's deny list";
    }
    const unlisted = addresses?.filter((address) => !allowed.hasAddress(address)) ?? [];
    if (unlisted.some((address) => loopback.hasAddress(address))) return 'it is a loopback address';
    if (unlisted.some((address) => linkLocal.hasAddress(address))) return 'it is a link-local or metadata address';
    if (!guard.allow?.length || allowed.hasHost(destination)) return undefined;
    const mayBeInRange = addresses ? addresses.length > 0 && unlisted.length === 0 : allowed.hasRanges;
    return mayBeInRange ? undefined : "it is not on the policy's allow list";
  };
}
