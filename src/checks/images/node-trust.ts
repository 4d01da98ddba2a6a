// Combines the policy's registry settings for each group of nodes. They stand for containerd's hosts.toml:
// core/remotes/docker/config/hosts.go in containerd/containerd.

import type { NodeFact } from '../../cluster/facts/node.js';
import { hostMatches } from '../../kube/image-hosts.js';
import { hasLabels } from '../../kube/selectors.js';
import { shortHash } from '../../util/hash.js';
import type { CheckContext } from '../context.js';
import type { Route } from './image-facts.js';
import type { RegistryServer, RegistryTrust } from './registry-trust.js';

/** How some nodes pull from one registry. */
export interface NodeTrust {
  /** The policy declares these settings, so the nodes have no other route to the registry. */
  isDeclared: boolean;
  hasCredentials: boolean;
  mirrors: readonly (Route & Pick<RegistryServer, 'servesOnlyDigests'>)[];
  origin: Route;
  /** The nodes that have these settings. Absent if every node that the pod can use has them. */
  nodes?: readonly NodeFact[];
}

const UNDECLARED: NodeTrust = { isDeclared: false, hasCredentials: false, mirrors: [], origin: { key: '' } };

// A cache for each policy, keyed by the indexes of the combined entries. Hashing CA bundles on every review is too
// slow.
const combined = new WeakMap<readonly RegistryTrust[], Map<string, NodeTrust>>();

/** The nodes that the pod can use, in groups that reach the registry in the same way. */
export function nodeTrustFor(registry: string, context: CheckContext): NodeTrust[] {
  const all = context.declared.registries ?? [];
  const covers = (pattern: string): boolean => hostMatches(pattern, registry);
  const entries = all.filter(({ host, exceptHosts }) => covers(host) && !exceptHosts?.some(covers));
  if (entries.every(({ nodeSelector }) => !nodeSelector)) return [combineCached(entries, all)];
  const nodes = context.feasibleNodes();
  if (!nodes?.length) return [{ ...combineCached(entries, all), isDeclared: false }];
  const groups = new Map<string, { own: RegistryTrust[]; nodes: NodeFact[] }>();
  for (const node of nodes) {
    let key = '';
    for (const { nodeSelector } of entries) key += hasLabels(node.labels, nodeSelector) ? 'y' : 'n';
    const group = groups.get(key) ?? { own: entries.filter((_, index) => key[index] === 'y'), nodes: [] };
    groups.set(key, group);
    group.nodes.push(node);
  }
  return [...groups.values()].map((group) => ({ ...combineCached(group.own, all), nodes: group.nodes }));
}

function combineCached(entries: readonly RegistryTrust[], all: readonly RegistryTrust[]): NodeTrust {
  if (entries.length === 0) return UNDECLARED;
  const known = combined.get(all) ?? new Map<string, NodeTrust>();
  const key = entries.map((entry) => all.indexOf(entry)).join();
  const trust = known.get(key) ?? combine(entries);
  combined.set(all, known.set(key, trust));
  return trust;
}

function combine(entries: readonly RegistryTrust[]): NodeTrust {
  const ca = entries.flatMap((entry) => entry.ca ?? []);
  const caConfigMaps = entries.flatMap((entry) => entry.caConfigMap ?? []);
  const routeTo = (server: Omit<Route, 'key'>): Route => {
    const route = { ...server, ca: [...new Set([...ca, ...(server.ca ?? [])])], caConfigMaps };
    return { ...route, key: shortHash(JSON.stringify(route)) };
  };
  const replacement = entries.find((entry) => entry.server)?.server;
  return {
    isDeclared: true,
    hasCredentials: entries.some((entry) => entry.nodeCredentials),
    mirrors: entries
      .flatMap((entry) => entry.mirrors ?? [])
      .map((mirror) => ({ ...routeTo(mirror), ...(mirror.servesOnlyDigests && { servesOnlyDigests: true as const }) })),
    origin: routeTo(replacement ?? { insecure: entries.some((entry) => entry.insecure) }),
  };
}
