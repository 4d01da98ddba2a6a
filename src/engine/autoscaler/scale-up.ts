import { type Batch, type Coupling, type NodeFilter, type Obstacle, UNLIMITED } from '../../checks/placement/filter.js';
import { autoscalerSigns } from '../../cluster/indexes/autoscalers.js';
import { nodesLabelled } from '../../cluster/indexes/node-queries.js';
import { type NodeState, nodeOf } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kinds.js';
import { both, canBeMet, type NodeRequirements, namesNodes, ZONE } from '../../kube/node-requirements.js';
import { hostPortsOf } from '../../kube/ports.js';
import { isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import { capacityOf, roomOn } from '../scheduler/fit.js';
import type { Stage } from '../scheduler/framework.js';
import { POOL_LABEL, poolOffer, poolStandIns, poolsMayOpenZone } from './karpenter.js';

/** `routine`: a scale-up will come and will do. `maybe`: one might. `capped`: only if a limit is raised. */
export type Growth = 'routine' | 'maybe' | 'capped' | 'none';

const LOWEST_PRIORITY_SCALED_FOR = -10;
const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';
const ABOUT_NODE_SHAPE = new Set(['untolerated-taint', 'insufficient-resources']);

function isAutopilot({ table }: Stage): boolean {
  const [first] = table.nodes;
  return first?.name.startsWith('gk3-') ?? false;
}

const fargateNodes = ({ table }: Stage): ReadonlySet<NodeState> => nodesLabelled(table, COMPUTE_TYPE, ['fargate']);

/** Platforms that make a node to measure for each pod: Fargate and GKE Autopilot. */
const isOnDemand = (stage: Stage): boolean => fargateNodes(stage).size > 0 || isAutopilot(stage);

/** Fargate takes the namespaces that its profiles name, which only its pods show. It has no host ports or devices. */
function getsNodeOnDemand({ subject, pod: { spec } }: Batch, stage: Stage): boolean {
  if (isAutopilot(stage)) return true;
  const nodes = fargateNodes(stage);
  if (nodes.size === 0 || hostPortsOf(spec).length > 0) return false;
  if ([...schedulerRequests(spec).keys()].some(isExtendedResource)) return false;
  const pods = [...subject.pods.outdated, ...stage.view.list('Pod', subject.object.namespace)];
  return nodes.size === stage.table.nodes.size || pods.some((pod) => nodes.has(nodeOf(stage.table, pod) as NodeState));
}

function areGroupsFull({ view }: Stage): boolean {
  const statuses = [...(view.index(autoscalerSigns).get('ConfigMap') ?? [])];
  return statuses.length > 0 && statuses.every((status) => status.kind === 'ConfigMap' && status.isAtMaximum);
}

/** Something adds nodes like the present ones, and perhaps of shapes that it does not tell. */
function hasOpaqueAutoscaler({ view, table, context }: Stage): boolean {
  if (context.declared.autoscaling === 'on' || view.index(autoscalerSigns).size > 0) return true;
  const hasKarpenterNodes = table.byLabel.has(POOL_LABEL) || table.byLabel.has('karpenter.sh/provisioner-name');
  const arePoolsSeen = view.coverage.hasSeen(NODE_POOL) && !view.coverage.trouble(NODE_POOL);
  return hasKarpenterNodes && !arePoolsSeen;
}

/** There may be an autoscaler, or a pool, that cannot be seen. */
function mayGrowUnseen({ view, table }: Stage): boolean {
  if (view.coverage.trouble('ConfigMap') || view.coverage.staleness(NODE_POOL)) return true;
  if (table.byLabel.get('type')?.byValue.has('virtual-kubelet')) return true;
  return view.list(NODE_POOL).length > 0 && view.doubted(NODE_POOL) !== undefined;
}

export function mayGainNodes(stage: Stage): boolean {
  if (stage.context.declared.autoscaling === 'off') return false;
  return (
    stage.view.list(NODE_POOL).length > 0 || hasOpaqueAutoscaler(stage) || isOnDemand(stage) || mayGrowUnseen(stage)
  );
}

/** Whether new nodes would get the batch past the obstacle that `culprit` raised. */
export function growthFor(
  batch: Batch,
  filters: readonly NodeFilter[],
  culprit: NodeFilter,
  { newNodes, cause }: Obstacle,
  stage: Stage,
): Growth {
  if (batch.targets || newNodes === 'no-help' || !mayGainNodes(stage)) return 'none';
  const wanted = filters
    .reduce<NodeRequirements>((sum, filter) => both(sum, filter.requirements?.() ?? [[]]), [[]])
    .filter((requirements) => !namesNodes(requirements) && canBeMet(requirements));
  if (wanted.length === 0) return 'none';

  const { spec } = batch.pod;
  const offers = stage.view.list(NODE_POOL).map((pool) => poolOffer(pool, spec, wanted));
  const isOpaque = hasOpaqueAutoscaler(stage);
  const isMadeToMeasure = offers.includes('now') || (!culprit.requirements && getsNodeOnDemand(batch, stage));
  const isOutOfZones = cause === `skew ${ZONE}` && offers.includes('now') && !poolsMayOpenZone(stage);
  if (newNodes === 'help' && isMadeToMeasure && !isOutOfZones && suitsFreshNode(filters, stage)) return 'routine';
  // More nodes are no cure for an unlucky choice of node.
  if (newNodes === 'help' || !filters.some(({ isBlind, coupling }) => isBlind || coupling?.fewest)) {
    const isScaledFor = isOpaque && (spec.priority ?? 0) >= LOWEST_PRIORITY_SCALED_FOR && !areGroupsFull(stage);
    if (isScaledFor && fitsCopies(batch, filters, stage)) return 'routine';
    if (offers.includes('now') && fitsWithPools(batch, filters, wanted, stage)) return 'routine';
  }
  if (isOpaque && areGroupsFull(stage)) return 'capped';
  return isOpaque || offers.some(Boolean) || isOnDemand(stage) || mayGrowUnseen(stage) ? 'maybe' : 'none';
}

const admitsCopy = (filter: NodeFilter, node: NodeState): boolean =>
  filter.admitsCopyOf?.(node) ?? filter.room(node) > 0;

const isAboutOthers = ({ check, requirements }: NodeFilter): boolean => !requirements && !ABOUT_NODE_SHAPE.has(check);

/** Whether the rules about other pods and volumes would pass on a node of the right labels and size. */
function suitsFreshNode(filters: readonly NodeFilter[], { table }: Stage): boolean {
  const others = filters.filter(isAboutOthers);
  return [...table.nodes].some((node) => others.every((filter) => admitsCopy(filter, node)));
}

const wideCouplings = (filters: readonly NodeFilter[]): Coupling[] =>
  filters.flatMap(({ coupling }) => (coupling && !coupling.isPerNode ? coupling : []));

/** Whether all the pods would fit, given any number of emptied copies of each node. */
function fitsCopies({ count }: Batch, filters: readonly NodeFilter[], { table }: Stage): boolean {
  const couplings = wideCouplings(filters);
  const isCopied = (node: NodeState): boolean => filters.every((filter) => admitsCopy(filter, node));
  const nodes = [...table.nodes];
  if (couplings.length === 0) return nodes.some(isCopied);
  const slots = nodes.filter(isCopied).map((node) => ({ node, room: UNLIMITED }));
  return capacityOf(slots, couplings, count) === count;
}

/** Whether all the pods would fit, given the present room and any number of nodes in the zones that pools allow. */
function fitsWithPools(
  { count, pod }: Batch,
  filters: readonly NodeFilter[],
  wanted: NodeRequirements,
  stage: Stage,
): boolean {
  const others = filters.filter(isAboutOthers);
  const added = poolStandIns(pod.spec, wanted, stage)
    .filter((node) => others.every((filter) => admitsCopy(filter, node)))
    .map((node) => ({ node, room: UNLIMITED }));
  if (added.length === 0) return false;
  const present = [...stage.table.nodes].map((node) => ({ node, room: roomOn(node, filters, count) }));
  return capacityOf([...added, ...present.filter(({ room }) => room > 0)], wideCouplings(filters), count) === count;
}
