// Says which nodes and zones cannot be lost, for the HTML page.

import { describeRef } from '../cluster/facts/meta.js';
import type { ClusterView } from '../cluster/view.js';
import { ZONE } from '../kube/node-requirements.js';
import { pageNodes } from '../report/page/nodes.js';
import type { Page } from '../report/page/page.js';
import type { ScenarioResult } from './simulate.js';

type Outcome = Pick<ScenarioResult, 'name' | 'nodes' | 'workloads'>;

const namesIn = ({ workloads }: Outcome): string[] => workloads.map(({ workload }) => describeRef(workload));

export function mapOf(
  view: ClusterView,
  outcomes: readonly Outcome[],
  stuck: ReadonlyMap<string, Set<string>> = new Map(),
): Pick<Page, 'nodes' | 'zoneStrands'> {
  const harmful = outcomes.filter(({ workloads }) => workloads.length > 0);
  const zoneOf = ({ name }: Outcome): string | undefined => name.split(`${ZONE}=`)[1];
  const byNode = harmful.flatMap((outcome) =>
    zoneOf(outcome) ? [] : outcome.nodes.map((node) => [node, namesIn(outcome)] as const),
  );
  const byZone = harmful.flatMap((outcome) =>
    zoneOf(outcome) ? [[zoneOf(outcome) ?? '', namesIn(outcome)] as const] : [],
  );
  return { nodes: pageNodes(view, stuck, new Map(byNode)), zoneStrands: new Map(byZone) };
}
