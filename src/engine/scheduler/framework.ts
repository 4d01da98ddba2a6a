// Models the scheduling framework, which runs the filter plugins: pkg/scheduler/framework/runtime/framework.go in
// kubernetes/kubernetes.

import type { Check } from '../../checks/check.js';
import type { ChangeContext } from '../../checks/context.js';
import type { CheckId } from '../../checks/list.js';
import { CHECKS } from '../../checks/list.js';
import type { FilterContext, FilterMode, NodeFilter, PodBatch } from '../../checks/placement/filter.js';
import { newPodCount, type Subject } from '../../checks/subject.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { Gap } from '../../cluster/gap.js';
import { NO_NODES } from '../../cluster/gap.js';
import { addTo } from '../../cluster/indexes/definition.js';
import { type NodeInfo, type NodeTable, nodeTable, sortedByName } from '../../cluster/indexes/node-table.js';
import type { ClusterView } from '../../cluster/view.js';
import { selects } from '../../kube/selectors.js';
import type { LabelSelector } from '../../kube/types.js';
import type { FindingCollector } from '../finding-collector.js';

const STEPS_PER_FILTER_SET = 200;
const FILTERING_CHECKS = CHECKS.filter((check) => check.filters);
const CHECKS_AFTER_BINDING = FILTERING_CHECKS.filter((check) => check.filtersAfterBinding);

/** A filter, with the check that it belongs to. */
export interface RegisteredFilter extends NodeFilter {
  check: Check<CheckId>;
}

/** Holds the state that scheduling needs during one evaluation, and builds the filters for each batch. */
export class Framework {
  readonly view: ClusterView;
  readonly table: NodeTable;
  /** The pods of workloads that the change scales down. It is unknown which of them the controller deletes. */
  readonly scaledDown = new Set<PodFact>();
  /** The StatefulSet pods that a simulated rollout has shown to fit beside their siblings. They also fit alone. */
  readonly rolledOut = new Set<PodBatch>();
  /**
   * True while the change's workloads are scheduled together. A pod of the change then counts only after it has a node,
   * so `pendingInChange` returns nothing.
   */
  isPlacingAll = false;
  private byLabel: Map<string, Set<Subject>> | undefined;
  private readonly sortedSets = new Set<ReadonlySet<NodeInfo>>();
  private assumedCount = 0;

  constructor(
    readonly context: ChangeContext,
    readonly collector: FindingCollector,
  ) {
    this.view = context.view;
    this.table = context.view.index(nodeTable);
  }

  /** Why scheduling cannot be evaluated at all. */
  gap(): Gap | undefined {
    const { view } = this;
    const noNodes = this.table.nodes.size === 0 ? NO_NODES : undefined;
    return view.gap('Node') ?? view.coverage.staleness('Pod') ?? noNodes;
  }

  /** The batch's filters, in the scheduler's order. The filters that the scheduler does not have come last. */
  filters(batch: PodBatch, mode: FilterMode): RegisteredFilter[] {
    this.view.work.spend(STEPS_PER_FILTER_SET);
    const { subject } = batch;
    const { view, change, subjects, declared, reveal, images, mayGainNodes } = this.context;
    let currentCheck = '';
    const filterContext: FilterContext = {
      view,
      change,
      subjects,
      declared,
      reveal,
      images,
      mayGainNodes,
      table: this.table,
      mode,
      pendingInChange: (selector) => this.pendingInChange(selector, subject),
      notChecked: (gap) => this.collector.skip(currentCheck, subject.object, gap),
    };
    const schedulerFilters: RegisteredFilter[] = [];
    const otherFilters: RegisteredFilter[] = [];
    for (const check of batch.isBound ? CHECKS_AFTER_BINDING : FILTERING_CHECKS) {
      currentCheck = check.id;
      for (const filter of check.filters?.(batch, filterContext) ?? []) {
        (filter.unknownToScheduler ? otherFilters : schedulerFilters).push(Object.assign(filter, { check }));
      }
    }
    return otherFilters.length > 0 ? [...schedulerFilters, ...otherFilters] : schedulerFilters;
  }

  /** The nodes sorted by name, so that a simulation does not depend on the order in which nodes were read. */
  sortedNodes(nodes: ReadonlySet<NodeInfo> = this.table.nodes): readonly NodeInfo[] {
    // The work is counted even if an earlier evaluation has done it, so that the count is the same on every run.
    if (!this.sortedSets.has(nodes)) this.view.work.spend(nodes.size);
    this.sortedSets.add(nodes);
    return sortedByName(this.table, nodes);
  }

  /**
   * Adds one of the batch's pods to each of the nodes. The pods stay in the view until the current `view.trial` ends.
   */
  assume({ subject: { object }, pod }: PodBatch, nodes: readonly NodeInfo[]): PodFact[] {
    this.view.work.spend(nodes.length);
    const controller = object.kind === 'Pod' ? object.controller : { kind: object.kind, name: object.name };
    return nodes.map((node) => {
      const name = object.kind === 'Pod' ? object.name : `${object.name}/${this.assumedCount++}`;
      const status = { phase: 'Running', ready: true };
      const fact: PodFact = {
        labels: pod.labels,
        annotations: pod.annotations,
        spec: pod.spec,
        kind: 'Pod',
        namespace: object.namespace,
        name,
        controller,
        nodeName: node.name,
        status,
      };
      this.view.put(fact);
      return fact;
    });
  }

  private pendingInChange(selector: LabelSelector | undefined, requester: Subject): Subject[] {
    const { subjects } = this.context;
    if (this.isPlacingAll || subjects.length < 2) return [];
    const [label] = Object.entries(selector?.matchLabels ?? {});
    const candidates = label ? (this.subjectsByLabel().get(label.join('=')) ?? []) : subjects;
    return [...candidates].filter(
      (other) => other !== requester && selects(selector, other.pod.labels) && newPodCount(other) > 0,
    );
  }

  private subjectsByLabel(): Map<string, Set<Subject>> {
    if (this.byLabel) return this.byLabel;
    this.byLabel = new Map();
    for (const subject of this.context.subjects) {
      for (const label of Object.entries(subject.pod.labels)) addTo(this.byLabel, label.join('='), subject);
    }
    return this.byLabel;
  }
}
