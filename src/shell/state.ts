import type { Probe } from './probes.js';
import { type Command, Unreadable } from './syntax.js';
import { NONZERO, type Truth, UNKNOWN } from './values.js';

/** What is known at a point in a script, on every path that reaches it. */
export interface State {
  /** The variables that the script has set. Options such as `-e` are kept here too. */
  variables: ReadonlyMap<string, string>;
  /** Whether the last command succeeded. */
  ok: Truth;
  /** What the last command printed. */
  output: string;
}

const ENDINGS = ['next', 'break', 'continue', 'return', 'exit', 'hang'] as const;

/** The ways in which a command may end. */
export type Flow = Partial<Record<(typeof ENDINGS)[number], State>>;

/** One simulated run of a script, under one assumption about the network. */
export interface Machine {
  environment: ReadonlyMap<string, string>;
  functions: Map<string, Command>;
  /** Whether this probe is assumed to fail every time. If not, it may succeed or fail. */
  fails(probe: Probe): boolean;
  /** How many iterations of a loop to simulate one by one. The remaining iterations are approximated together. */
  exactRounds: number;
  /** Whether a loop was approximated, which makes its counters unknown. */
  hasSummedUp: boolean;
  /** All the runs of one script share this budget. */
  budget: { steps: number };
  /** The call depth of functions and of wrappers such as `sh -c`. */
  depth: number;
  /** The depth of commands within commands. */
  nesting: number;
  /** The variables that the running function has made local. */
  locals: Set<string>;
  run(command: Command, state: State, place: Place): Flow;
}

export interface Place {
  /** The command's exit status is being tested, so `set -e` does not apply. */
  isTested?: boolean;
  /** The command's standard input. */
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

/** Restricts the state to the paths on which the last command had this result. */
export function given(state: State | undefined, ok: boolean): State | undefined {
  return state && state.ok !== !ok ? { ...state, ok } : undefined;
}

export function hasSameVariables({ variables: a }: State, { variables: b }: State): boolean {
  if (a === b) return true;
  for (const [name, value] of a) if (b.get(name) !== value) return false;
  return a.size === b.size;
}

/** Merges two states, and keeps only what is true in both. */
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

/** Continues with `rest` where the flow ends normally, and keeps the flow's other endings. */
export function andThen(flow: Flow, rest: (state: State) => Flow): Flow {
  return flow.next ? merged({ ...flow, next: undefined }, rest(flow.next)) : flow;
}

/** A child process's flow as its parent sees it. The child cannot change the parent's variables. */
export function asChild(parent: State, flow: Flow): Flow {
  const end = [flow.next, flow.exit, flow.return, flow.break, flow.continue].reduce(either);
  return { next: end && finished(parent, end.ok, end.output), hang: flow.hang };
}
