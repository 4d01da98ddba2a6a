import type { NodeFact } from '../../cluster/facts/node.js';
import { countedIndex } from '../../cluster/indexes/definition.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Platform } from '../../kube/image-platform.js';

/** Returns a name such as `linux/amd64`. Undefined if the node does not report its architecture. */
export function platformNameOf({ os = 'linux', architecture }: NodeFact): string | undefined {
  return architecture && `${os}/${architecture}`;
}

export function platformNamed(name: string): Platform {
  const [os = '', architecture = ''] = name.split('/');
  return { os, architecture };
}

const nodePlatforms = countedIndex(['Node'], (node) => {
  const name = platformNameOf(node);
  return name ? [name] : [];
});

/** The platforms of all nodes. Far cheaper than asking which nodes a pod can use. */
export function clusterPlatforms(view: ClusterView): string[] {
  return [...view.index(nodePlatforms).keys()].sort();
}
