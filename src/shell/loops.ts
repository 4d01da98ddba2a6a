import { Expansion } from './expansion.js';
import {
  andThen,
  assigning,
  either,
  type Flow,
  finished,
  given,
  hasSameVariables,
  type Machine,
  merged,
  type Place,
  type State,
  spend,
} from './state.js';
import type { Command, ForLoop, WhileLoop } from './syntax.js';
import { sequence } from './utilities.js';
import { integerOf, UNKNOWN } from './values.js';

const ALWAYS_EXACT_ITEMS = 8;

/**
 * One iteration of a loop: the ways in which it may leave the loop, and the state in which the next iteration may
 * start.
 */
interface Round {
  leaves: Flow;
  again?: State;
}

function runBody(machine: Machine, body: Command, state: State, place: Place): Round {
  const flow = machine.run(body, state, { isTested: place.isTested });
  return {
    leaves: { ...flow, next: flow.break, break: undefined, continue: undefined },
    again: either(flow.next, flow.continue),
  };
}

/**
 * Runs iterations until the state stops changing. After `exactRounds` iterations, every variable that still changes
 * becomes unknown.
 */
function repeat(machine: Machine, start: State, exactRounds: number, runRound: (state: State) => Round): Flow {
  let flow: Flow = {};
  for (let count = 0, state = start; ; count++) {
    const { leaves, again } = runRound(state);
    flow = merged(flow, leaves);
    if (!again) return flow;
    const next = count < exactRounds ? again : (either(state, again) ?? again);
    machine.hasSummedUp ||= !hasSameVariables(next, again);
    if (hasSameVariables(next, state) && next.ok === state.ok) return { ...flow, hang: next };
    state = next;
  }
}

export function runWhile(machine: Machine, { test, body, step }: WhileLoop, start: State, place: Place): Flow {
  return repeat(machine, start, machine.exactRounds, (state) => {
    const tested = machine.run(test, state, { isTested: true });
    const [entering, leaving] = [given(tested.next, true), given(tested.next, false)];
    const ending = either(leaving && finished(leaving, state === start ? true : undefined), tested.break);
    const leaves = { ...tested, next: ending, break: undefined, continue: undefined };
    if (!entering) return { leaves };
    const round = runBody(machine, body, entering, place);
    const again = step && round.again ? machine.run(step, round.again, { isTested: true }).next : round.again;
    return { leaves: merged(leaves, round.leaves), again };
  });
}

function withRanges(machine: Machine, item: string): string[] {
  const [, first, last] = /^\{(\d+)\.\.(\d+)\}$/.exec(item) ?? [];
  const numbers = sequence(integerOf(first), integerOf(last));
  spend(machine, (numbers?.length ?? 0) / 8);
  return numbers?.length ? numbers : [/[*?{[]/.test(item) ? UNKNOWN : item];
}

export function runFor(machine: Machine, { variable, items: words, body }: ForLoop, before: State, place: Place): Flow {
  const expansion = new Expansion(machine, before);
  const items = words.flatMap((word) => expansion.fields(word)).flatMap((item) => withRanges(machine, item));
  // The first iteration sees the exit status from before the loop, or that of a substitution in the loop's list.
  const start = finished(expansion.state, items.length === 0 || undefined);
  const runItem = (state: State, item: string): Round =>
    runBody(machine, body, assigning(state, [[variable, item]]), place);
  const isCountable = !items.some((item) => item.includes(UNKNOWN));
  if (isCountable && items.length <= Math.max(ALWAYS_EXACT_ITEMS, machine.exactRounds)) {
    let left: Flow = {};
    let going: Flow = { next: start };
    for (const item of items) {
      going = andThen(going, (state) => {
        const { leaves, again } = runItem(state, item);
        left = merged(left, leaves);
        return { next: again };
      });
    }
    return merged(left, going);
  }
  machine.hasSummedUp ||= isCountable;
  let hang: State | undefined;
  const flow = repeat(machine, start, 0, (state) => {
    const { leaves, again } = runItem(state, UNKNOWN);
    hang ??= leaves.hang;
    return { leaves: merged(leaves, { next: again }), again };
  });
  // An unknown list may be empty, but it is never endless.
  return merged({ ...flow, hang }, { next: isCountable ? undefined : start });
}
