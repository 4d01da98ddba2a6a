import type { NodeFact } from '../../cluster/facts/node.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { defineCheck } from '../check.js';
import { exampleNode, examplePod } from '../examples.js';
import { UNLIMITED } from './filter.js';
import { nodeNeedsOf, nodeRuntimes } from './node-support.js';

const example = (source: string): string =>
  examplePod('web', {
    spec: `volumes: [{name: data, ${source}}]`,
    container: 'volumeMounts: [{name: data, mountPath: /data}]',
  });

export const unsupportedOnNode = defineCheck({
  id: 'unsupported-on-node',
  family: 'startup',
  reads: ['Node', 'RuntimeClass', 'PersistentVolume'],
  blocksAt: ['mounting', 'pulling', 'starting'],
  doc: {
    summary: "The nodes' runtime or kubelet cannot give what the pod asks for",
    symptom: 'The pod gets a node, and then stays in ContainerCreating or cannot pull its image.',
    cause:
      "The scheduler does not look at these: a RuntimeClass's handler, the socket of another runtime, a socket whose hostPath type is File, a volume type that the kubelet's version has dropped, or an image without a registry on CRI-O 1.34.",
    fix: 'Change the field that the finding names, or select nodes that have what it needs.',
    cluster: `${exampleNode('n1')}  nodeInfo: {kubeletVersion: v1.34.3}\n`,
    failing: example("cephfs: {monitors: ['ceph.example:6789']}"),
    passing: example('nfs: {server: files.example, path: /}'),
  },
  warm: (view) => void view.index(nodeRuntimes),
  filtersAfterBinding: true,
  filters: (batch, context) =>
    nodeNeedsOf(batch, context).map((need) => {
      const factOf = ({ name }: NodeInfo): NodeFact[] => [context.view.getCached('Node', '', name) ?? []].flat();
      return {
        shortReason: 'without support for it',
        unknownToScheduler: true,
        podCapacity: (node) => (factOf(node).some(need.isMissingOn) ? 0 : UNLIMITED),
        explain: (nodes, where) => ({
          field: need.field,
          cause: need.cause,
          message: need.message(where),
          schedulerMessage: need.kubeletMessage,
          shownAs: need.shownAs,
          fix: need.fix,
          doubts: need.doubts?.(nodes.flatMap(factOf)),
          newNodes: 'no-help',
        }),
      };
    }),
});
