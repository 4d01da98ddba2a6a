// Values for `Check.readsFields`.

export const ONLY_ITS_OWN_FIELD = /$^/;

const NODE_SELECTION = 'nodeSelector|affinity$|nodeAffinity|nodeName|runtimeClassName|schedulerName|\\.os\\b';
const CAPACITY = `${NODE_SELECTION}|tolerations|replicas|parallelism|restartPolicy|priority|^metadata\\.name`;

/** Matches the fields that decide which nodes a pod may use, and the fields in `others`. */
export function nodeSelectionFields(...others: RegExp[]): RegExp {
  return new RegExp([NODE_SELECTION, ...others.map(({ source }) => source)].join('|'));
}

/** Matches the fields that decide how many pods compete for which nodes, and the fields in `others`. */
export function capacityFields(others: RegExp): RegExp {
  return new RegExp(`${CAPACITY}|${others.source}`);
}
