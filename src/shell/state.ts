import type { Probe } from './probes.js';
import { type Command, Unreadable } from './syntax.js';
import { NONZERO, type Truth, UNKNOWN } from './values.js';

/** What is true of every way of reaching a point in a script. */
export interface State {
  /** Those that the script has set. Options such as `-e` are kept here too. */
  variables: ReadonlyMap<string, string>;
  /** Whether the last command succeeded. */
  ok: Truth;
  /** What the last command printed. */
  output: string;
}

const ENDINGS = ['next', 'break', 'continue', 'return', 'exit', 'hang'] as const;

/** The ways in which a command may end. */
export type Flow = Partial<Record<(typeof ENDINGS)[number], State>>;

/** One reading of a script, under one assumption about the network. */
export interface Machine {
  environment: ReadonlyMap<string, string>;
  functions: Map<string, Command>;
  /** Whether this probe is taken to fail every time. Otherwise it may do either. */
  fails(probe: Probe): boolean;
  /** How many rounds of a loop to follow one by one, before summing up the rest. */
  exactRounds: number;
  /** A loop was summed up, which forgets its counters. */
  hasSummedUp: boolean;
  /** Shared by all readings of a script. */
  budget: { steps: number };
  /** Of functions and wrappers such as `sh -c`. */
  depth: number;
  /** Of commands within commands. */
  nesting: number;
  /** The variables that the running function has made local. */
  locals: Set<string>;
  run(command: Command, state: State, place: Place): Flow;
}

export interface Place {
  /** Its status is being tested, so `set -e` does not apply. */
  isTested?: boolean;
  /** What is piped in. */
  input?: string;
}

export const EXIT_ON_ERROR = '-e';
export const PIPEFAIL = '-o pipefail';
/** A file was sourced: any variable may have changed, and any command may be a function that exits. */
export const SOURCED = '-sourced';
export const ENDLESS_JOB = '-endless-job';

const MOST_VARIABLES = 64;
const SET_BY_THE_SHELL = new Set(['SECONDS', 'RANDOM', 'EPOCHSECONDS']);

export function spend(machine: Machine, steps: number): void {
  machine.budget.steps -= steps;
  if (machine.budget.steps < 0) throw new Unreadable();
}

export function variableValue(machine: Machine, { variables, ok }: State, name: string): string {
  if (name === '?') return ok === undefined ? UNKNOWN : ok ? '0' : NONZERO;
  if (SET_BY_THE_SHELL.has(name)) return UNKNOWN;
  const value = variables.get(name) ?? (variables.has(SOURCED) ? undefined : machine.environment.get(name)) ?? UNKNOWN;
  spend(machine, value.length / 32);
  return value;
}

export function optionOf({ variables }: State, option: string): Truth {
  const value = variables.get(option);
  return value === UNKNOWN ? undefined : value === 'on';
}

export function assigning(state: State, assignments: readonly (readonly [string, string])[]): State {
  if (assignments.every(([name, value]) => state.variables.get(name) === value)) return state;
  const variables = new Map(state.variables);
  for (const [name, value] of assignments) variables.set(name, value);
  if (variables.size > MOST_VARIABLES) throw new Unreadable();
  return { ...state, variables };
}

export function forgetting(state: State, names: readonly string[]): State {
  return assigning(
    state,
    names.map((name) => [name, UNKNOWN]),
  );
}

export function finished({ variables }: State, ok: Truth, output = UNKNOWN): State {
  return { variables, ok, output };
}

/** The state, on those ways of reaching it on which the last command had this result. */
export function given(state: State | undefined, ok: boolean): State | undefined {
  return state && state.ok !== !ok ? { ...state, ok } : undefined;
}

export function hasSameVariables({ variables: a }: State, { variables: b }: State): boolean {
  if (a === b) return true;
  for (const [name, value] of a) if (b.get(name) !== value) return false;
  return a.size === b.size;
}

/** What is true of both. */
export function either(a: State | undefined, b: State | undefined): State | undefined {
  if (!a || !b) return a ?? b;
  const differing = hasSameVariables(a, b)
    ? []
    : [...a.variables.keys(), ...b.variables.keys()].filter((name) => a.variables.get(name) !== b.variables.get(name));
  return finished(
    forgetting(a, differing),
    a.ok === b.ok ? a.ok : undefined,
    a.output === b.output ? a.output : UNKNOWN,
  );
}

export function merged(a: Flow, b: Flow): Flow {
  const flow: Flow = {};
  for (const ending of ENDINGS) flow[ending] = either(a[ending], b[ending]);
  return flow;
}

/** Goes on from where the flow ends normally, and keeps its other endings. */
export function andThen(flow: Flow, rest: (state: State) => Flow): Flow {
  return flow.next ? merged({ ...flow, next: undefined }, rest(flow.next)) : flow;
}

/** How a child process's flow looks to its parent, whose variables it cannot change. */
export function asChild(parent: State, flow: Flow): Flow {
  const end = [flow.next, flow.exit, flow.return, flow.break, flow.continue].reduce(either);
  return { next: end && finished(parent, end.ok, end.output), hang: flow.hang };
}
