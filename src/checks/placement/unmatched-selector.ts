import { nodesNamed } from '../../cluster/indexes/node-queries.js';
import type { NodeTable } from '../../cluster/indexes/node-table.js';
import { podNodeRequirements } from '../../kube/node-requirements.js';
import {
  describeRequirement,
  describeSelector,
  labelValue,
  requiredNodeAffinity,
  valueMeets,
} from '../../kube/selectors.js';
import type { Requirement } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { similarName } from '../../util/similar-names.js';
import { fieldPath } from '../observation.js';
import type { FilterFailure, PodBatch } from './filter.js';

const AFFINITY_PATH = 'affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution';

/** Which part of a node selector or node affinity rules out every node, and what was probably meant. */
type SelectorFailure = Pick<FilterFailure, 'field' | 'cause' | 'message' | 'fix'>;

/**
 * A DaemonSet targets only nodes that match its own selectors. Only a RuntimeClass's nodeSelector can rule them out.
 */
export function explainRuntimeClass({ pod: { spec }, subject }: PodBatch, where: string): SelectorFailure {
  const wanted = describeSelector({ matchLabels: spec.nodeSelector });
  return {
    field: `${subject.specPath}.runtimeClassName`,
    cause: `runtime ${spec.runtimeClassName}`,
    message: `RuntimeClass ${spec.runtimeClassName} makes its pods select ${wanted}, which rules out ${where}`,
    fix: "repeat the RuntimeClass's nodeSelector in the DaemonSet",
  };
}

export function explainRequirement({ pod: { spec }, subject }: PodBatch, table: NodeTable): SelectorFailure {
  const terms = podNodeRequirements(spec);
  const wanted = terms.map((term) => term.map(describeRequirement).join(', ')).join(', or ');
  const affinityField = `${subject.specPath}.${requiredNodeAffinity(spec) ? AFFINITY_PATH : 'nodeSelector'}`;
  const general = {
    field: affinityField,
    cause: wanted,
    fix: 'select labels that are all on the same node, or label a node',
  };
  if (spec.nodeName) return { ...general, message: `node ${spec.nodeName} does not match ${wanted}` };
  if (terms.length === 0) return { ...general, message: 'its node affinity has only empty terms, which match no node' };

  const unmet = terms[0]?.find(
    (requirement) => terms.every((term) => term.includes(requirement)) && !isMetSomewhere(requirement, table),
  );
  if (!unmet) return { ...general, message: `no node matches ${wanted}` };
  const isSelector = labelValue(spec.nodeSelector ?? {}, unmet.key) !== undefined;
  return {
    field: isSelector ? fieldPath(`${subject.specPath}.nodeSelector`, unmet.key) : affinityField,
    cause: describeRequirement(unmet),
    ...describeUnmet(unmet, table),
  };
}

function isMetSomewhere(requirement: Requirement, table: NodeTable): boolean {
  const { key, operator, values = [] } = requirement;
  if (key === 'metadata.name') return operator !== 'In' || nodesNamed(table, values).size > 0;
  const index = table.byLabel.get(key);
  if ((index?.nodeCount ?? 0) < table.nodes.size && valueMeets(undefined, requirement)) return true;
  return [...(index?.byValue.keys() ?? [])].some((value) => valueMeets(value, requirement));
}

const RENAMED_LABELS = new Map([
  ['node-role.kubernetes.io/master', 'node-role.kubernetes.io/control-plane'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
]);

function describeUnmet(requirement: Requirement, table: NodeTable): Pick<FilterFailure, 'message' | 'fix'> {
  const { key, values = [] } = requirement;
  const message = `no node matches ${describeRequirement(requirement)}`;
  const present = [...(table.byLabel.get(key)?.byValue.keys() ?? [])].sort();
  if (present.length > 0) {
    const similar = similarName(values[0] ?? '', present);
    // One number is never a typo of another.
    const fix =
      similar && !/^\d+$/.test(similar)
        ? `did you mean ${key}=${similar}?`
        : 'select a value that nodes have, or label a node';
    return { message: `${message}; nodes have ${listed(present.map((value) => `"${value}"`))}`, fix };
  }
  const renamed = RENAMED_LABELS.get(key);
  const similar = renamed && table.byLabel.has(renamed) ? renamed : similarName(key, table.byLabel.keys());
  const fix = similar ? `did you mean the label ${similar}?` : 'select a label that nodes have, or label a node';
  return { message: key === 'metadata.name' ? message : `${message}; none has that label`, fix };
}
