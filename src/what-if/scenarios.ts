// Turns the names, the selector and `--each` into scenarios.

import type { NodeFact } from '../cluster/facts/node.js';
import { NO_NODES } from '../cluster/gap.js';
import type { ClusterView } from '../cluster/view.js';
import { parseLabelSelector } from '../kube/label-selector.js';
import { ZONE } from '../kube/node-requirements.js';
import { labelValue, selects } from '../kube/selectors.js';
import type { LabelSelector } from '../kube/types.js';
import { InputError, messageOf } from '../util/errors.js';
import { grouped } from '../util/grouped.js';
import { listed } from '../util/phrases.js';
import { similarName } from '../util/similar-names.js';
import type { Scenario } from './types.js';

export interface NodeChoice {
  nodes?: readonly string[];
  /** A label selector, as for `kubectl get -l`. */
  selector?: string;
  /** `node`, or the key of a label: one scenario for each node, or for each value of the label. */
  each?: string;
}

const byName = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

function namedNode(name: string, all: readonly NodeFact[]): NodeFact {
  const node = all.find((one) => one.name === name.replace(/^(nodes?|no)\//, ''));
  if (node) return node;
  const similar = similarName(
    name,
    all.map((one) => one.name),
  );
  throw new InputError(`there is no node named ${name}${similar ? `: did you mean ${similar}?` : ''}`);
}

function selectedNodes(text: string, all: readonly NodeFact[]): NodeFact[] {
  let selector: LabelSelector;
  try {
    selector = parseLabelSelector(text);
  } catch (error) {
    throw new InputError(`the selector is not valid: ${messageOf(error)}`);
  }
  const found = all.filter(({ labels }) => selects(selector, labels));
  if (found.length === 0) throw new InputError(`no node matches the selector ${text}`);
  return found;
}

export function scenariosOf(view: ClusterView, { nodes: names = [], selector, each }: NodeChoice): Scenario[] {
  const all = view.list('Node').sort((a, b) => byName(a.name, b.name));
  if (all.length === 0) throw new InputError(view.coverage.trouble('Node')?.reason ?? NO_NODES.reason);
  const chosen = [
    ...new Set([...names.map((name) => namedNode(name, all)), ...(selector ? selectedNodes(selector, all) : [])]),
  ];
  if (each === undefined) {
    if (chosen.length === 0) throw new InputError('name a node, or pass a selector or --each');
    const name =
      selector && names.length === 0
        ? `the nodes with ${selector}`
        : `${chosen.length === 1 ? 'node' : 'nodes'} ${listed(chosen.map((node) => node.name))}`;
    return [{ name, nodes: chosen }];
  }
  const candidates = chosen.length > 0 ? chosen : all;
  if (each === 'node') return candidates.map((node) => ({ name: `node ${node.name}`, nodes: [node] }));
  const key = each === 'zone' ? ZONE : each;
  const groups = [...grouped(candidates, ({ labels }) => labelValue(labels, key))].flatMap(([value, nodes]) =>
    value === undefined ? [] : { name: `${key}=${value}`, nodes },
  );
  if (groups.length > 0) return groups.sort((a, b) => byName(a.name, b.name));
  const similar = similarName(key, new Set(all.flatMap(({ labels }) => Object.keys(labels))));
  throw new InputError(`no node has the label ${key}${similar ? `: did you mean ${similar}?` : ''}`);
}
