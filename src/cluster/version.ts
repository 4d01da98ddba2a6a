// Works out which versions the API server and the kubelets may have. What one of them reports limits the other.

import { KUBELET_SKEW, minorOf, SUPPORTED_VERSIONS, type VersionRange } from '../kube/version.js';
import type { NodeFact } from './facts/node.js';
import { countedIndex } from './indexes/definition.js';
import type { ClusterView } from './view.js';

// A virtual kubelet reports the version of a library, which can be years older than its cluster.
const OLDEST_REAL_KUBELET = SUPPORTED_VERSIONS.oldest - KUBELET_SKEW;

function kubeletMinor({ kubeletVersion }: NodeFact): number | undefined {
  const minor = minorOf(kubeletVersion);
  return minor !== undefined && minor >= OLDEST_REAL_KUBELET ? minor : undefined;
}

/** How many nodes have each minor version. The key is empty for nodes that report none. */
export const kubeletMinors = countedIndex(['Node'], (node) => [String(kubeletMinor(node) ?? '')]);

const reportedMinors = (view: ClusterView): number[] =>
  [...view.index(kubeletMinors).keys()].filter(Boolean).map(Number);

/** The version of the control plane. Ask `isAtLeast` about it, and add a `version` doubt if the answer is undefined. */
export function serverVersion(view: ClusterView): VersionRange {
  const known = minorOf(view.serverVersion);
  if (known !== undefined) return { oldest: known, newest: known };
  const kubelets = reportedMinors(view);
  if (kubelets.length === 0) return SUPPORTED_VERSIONS;
  const oldest = Math.max(...kubelets);
  return {
    oldest,
    newest: Math.max(oldest, Math.min(Math.min(...kubelets) + KUBELET_SKEW, SUPPORTED_VERSIONS.newest)),
  };
}

/** The version of the node's kubelet. Without a node, the range covers all the cluster's kubelets. */
export function kubeletVersion(view: ClusterView, node?: NodeFact): VersionRange {
  const minors = node ? [kubeletMinor(node) ?? []].flat() : reportedMinors(view);
  if (minors.length > 0 && (node || !view.index(kubeletMinors).has(''))) {
    return { oldest: Math.min(...minors), newest: Math.max(...minors) };
  }
  const { oldest, newest } = serverVersion(view);
  return { oldest: Math.min(oldest - KUBELET_SKEW, ...minors), newest: Math.max(newest, ...minors) };
}

/** What a chart's `.Capabilities` learn from a cluster. A field is absent if it is unknown. */
export interface ClusterVersions {
  kubeVersion?: string;
  /** Each as `GROUP/VERSION`, and as `GROUP/VERSION/KIND`. */
  apiVersions?: readonly string[];
}
