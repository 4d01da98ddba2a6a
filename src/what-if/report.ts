import type { NotChecked } from '../checks/finding.js';
import { describeRef } from '../cluster/facts/meta.js';
import type { JsonFinding, JsonNotChecked } from '../report/json.js';
import { jsonFinding, jsonNotChecked } from '../report/json.js';
import type { Origin } from '../report/origin.js';
import type { Page } from '../report/page/page.js';
import type { ReportedFinding } from '../report/report.js';
import { counted, listed } from '../util/phrases.js';
import type { RemainingReplicas, ScenarioResult, ScenarioVerdict } from './simulate.js';
import type { ScenarioKind } from './types.js';

export interface WhatIfReport {
  kind: ScenarioKind;
  origin: Origin;
  /** When the facts were read, in epoch milliseconds. */
  asOf: number;
  /** The value of `--each`. */
  each?: string;
  scenarios: (Omit<ScenarioResult, 'findings' | 'notChecked'> & { findings: ReportedFinding[] })[];
  notChecked: NotChecked[];
  /** Only for the HTML page. */
  map?: Pick<Page, 'nodes' | 'zoneStrands'>;
}

export type ReportedScenario = WhatIfReport['scenarios'][number];

/** What `what-if --output json` prints. */
export interface JsonWhatIfReport extends Origin {
  version: 1;
  asOf: string;
  scenario: ScenarioKind;
  answer: string;
  findings: (JsonFinding & { scenario: string })[];
  scenarios: Omit<ReportedScenario, 'findings'>[];
  notChecked: JsonNotChecked[];
}

const PARTICIPLES: Record<ScenarioKind, string> = { drain: 'drained', outage: 'lost', replace: 'replaced' };

export function describeRemaining({ workload, before, after }: RemainingReplicas): string {
  return `${describeRef(workload)}: ${after} of ${counted(before, 'replica')} ${after === 1 || before === 1 ? 'remains' : 'remain'}`;
}

/** Completes a sentence about the scenario's nodes. */
export function describeVerdict(kind: ScenarioKind, { verdict, workloads, podsMoved }: ReportedScenario): string {
  const done = PARTICIPLES[kind];
  const names = listed(workloads.map(({ workload }) => describeRef(workload)));
  return {
    safe: `can be ${done}: ${podsMoved === 0 ? 'no pod has to move' : `${counted(podsMoved, 'pod')} will start elsewhere`}`,
    unknown: `could not be judged: the cluster view lacks what the answer depends on`,
    'possibly-unsafe': `may not be ${done} safely, because of ${names}`,
    unsafe: `cannot be ${done} safely, because of ${names}`,
  }[verdict];
}

/** The one line that answers the question. */
export function answerOf({ kind, each, scenarios }: WhatIfReport): string {
  const [only] = scenarios;
  if (only && each === undefined)
    return `${only.name.replace(/^./, (letter) => letter.toUpperCase())} ${describeVerdict(kind, only)}.`;
  const having = (verdict: ScenarioVerdict): number =>
    scenarios.filter((scenario) => scenario.verdict === verdict).length;
  const others = [
    [having('unsafe'), 'cannot'],
    [having('possibly-unsafe'), 'may not'],
    [having('unknown'), 'could not be judged'],
  ].filter(([count]) => count);
  const noun = each === 'node' ? 'node' : /zone$/.test(each ?? '') ? 'zone' : 'group';
  return `${having('safe')} of ${counted(scenarios.length, noun)} can be ${PARTICIPLES[kind]} safely, one at a time${others.map((part) => `; ${part.join(' ')}`).join('')}.`;
}

export function jsonWhatIfReport(report: WhatIfReport): JsonWhatIfReport {
  const { kind, origin, asOf, scenarios, notChecked } = report;
  return {
    version: 1,
    asOf: new Date(asOf).toISOString(),
    ...origin,
    scenario: kind,
    answer: answerOf(report),
    findings: scenarios.flatMap(({ name, findings }) =>
      findings.map((finding) => ({ ...jsonFinding(finding), scenario: name })),
    ),
    scenarios: scenarios.map(({ findings: _, ...scenario }) => scenario),
    notChecked: notChecked.map(jsonNotChecked),
  };
}
