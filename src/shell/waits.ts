// Finds the hosts that a container's command waits for. This is the entry point of the shell interpreter.

import { runCommand } from './interpreter.js';
import { DEMANDS, type Demand, type Probe } from './probes.js';
import { runProgram } from './programs.js';
import type { Flow, Machine } from './state.js';
import { Unreadable } from './syntax.js';
import { FULL_HOSTNAME, HOSTNAME, LONGEST_VALUE, NAMESPACE, POD_NAME } from './values.js';

/** A host without which a command never succeeds. */
export interface Wait {
  /** May contain `{pod}`, `{namespace}`, `{hostname}` or `{fqdn}`, which stand for the pod's own values. */
  host: string;
  demand: Demand;
  /** The wait is for a Job, and `host` is `name.namespace`. */
  isJob?: true;
}

export interface ScriptWaits {
  waits: Wait[];
  /** The hosts among `waits` for which the command cannot succeed unless `nslookup` does. */
  nslookups?: string[];
  /** The command never exits, whatever the network does. */
  neverExits: boolean;
}

const PLACEHOLDERS = {
  [POD_NAME]: '{pod}',
  [NAMESPACE]: '{namespace}',
  [HOSTNAME]: '{hostname}',
  [FULL_HOSTNAME]: '{fqdn}',
};
const HOST = /^(?!.*\.\.)(?=.*[a-z\uE003-\uE006])[a-z0-9\uE003-\uE006][a-z0-9.\uE003-\uE006-]*$/;
const LONGEST_HOST = 253;
const MOST_PROBES = 16;
const MOST_EXACT_ROUNDS = 1000;
const FREE_STEPS = 16_000;

type Run = (fails: Machine['fails'], exactRounds: number) => { flow: Flow; hasSummedUp: boolean };

const succeeds = ({ next }: Flow): boolean => next !== undefined && next.ok !== false;

/**
 * Analyses a container's command, given the variables in `environment`. For each host that the command probes, it
 * assumes that the probe always fails and that everything else goes as well as it can. If the command then cannot
 * succeed, it waits for that host. The work is limited in proportion to the command's length. Whatever cannot be
 * analysed within that limit gives no wait.
 */
export function readWaits(args: readonly string[], environment: ReadonlyMap<string, string>): ScriptWaits {
  const result: ScriptWaits = { waits: [], neverExits: false };
  const length = args.reduce((sum, arg) => sum + arg.length, 0);
  if (length > LONGEST_VALUE) return result;
  try {
    collectWaits(createRun(args, environment, { steps: FREE_STEPS + 2 * length }), result);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  return result;
}

function createRun(args: readonly string[], environment: Machine['environment'], budget: Machine['budget']): Run {
  return (fails, exactRounds) => {
    const machine: Machine = {
      environment,
      fails,
      exactRounds,
      budget,
      functions: new Map(),
      hasSummedUp: false,
      depth: 0,
      nesting: 0,
      locals: new Set(),
      run: (command, state, place) => runCommand(machine, command, state, place),
    };
    const state = { variables: new Map(), ok: true, output: '' };
    const flow = runProgram(machine, { args, state, input: '', mergesErrors: false });
    return { flow, hasSummedUp: machine.hasSummedUp };
  };
}

function collectWaits(run: Run, result: ScriptWaits): void {
  const probes = new Map<string, Probe>();
  const lookedUp = new Set<string>();
  const { flow } = run(({ host, demand, isNslookup, isJob }) => {
    if (isNslookup) lookedUp.add(host);
    if (probes.size < MOST_PROBES && host.length <= LONGEST_HOST && HOST.test(host))
      probes.set(`${demand} ${host}`, { host, demand, ...(isJob && { isJob }) });
    return false;
  }, 0);
  if (!succeeds(flow)) {
    result.neverExits = flow.hang !== undefined;
    return;
  }
  const awaited = new Set<string>();
  let open = DEMANDS.flatMap((demand) => [...probes.values()].filter((probe) => probe.demand === demand));
  // Simulating a retry counter one iteration at a time is slow. So it is done last, and only for probes whose first run
  // approximated a loop.
  for (const exactRounds of [0, MOST_EXACT_ROUNDS]) {
    const undecided: Probe[] = [];
    for (const wanted of open) {
      const { host, demand } = wanted;
      if (awaited.has(host)) continue;
      const fails = (probe: Probe): boolean =>
        probe.host === host && DEMANDS.indexOf(probe.demand) <= DEMANDS.indexOf(demand);
      const outcome = run(fails, exactRounds);
      if (!succeeds(outcome.flow)) {
        awaited.add(host);
        result.waits.push({ ...wanted, host: withPlaceholders(host) });
      } else if (outcome.hasSummedUp) {
        undecided.push(wanted);
      }
    }
    open = undecided;
  }
  for (const host of awaited) {
    if (lookedUp.has(host) && needsNslookup(run, host))
      result.nslookups = [...(result.nslookups ?? []), withPlaceholders(host)];
  }
}

function needsNslookup(run: Run, host: string): boolean {
  const fails = (probe: Probe): boolean => probe.host === host && probe.isNslookup === true;
  const { flow, hasSummedUp } = run(fails, 0);
  return !succeeds(flow) || (hasSummedUp && !succeeds(run(fails, MOST_EXACT_ROUNDS).flow));
}

function withPlaceholders(host: string): string {
  return Object.entries(PLACEHOLDERS).reduce((text, [mark, name]) => text.replaceAll(mark, name), host);
}
