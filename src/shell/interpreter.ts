// An abstract interpreter for shell scripts. It runs nothing, and computes every way in which a script may end.

import { calculate } from './arithmetic.js';
import { runFor, runWhile } from './loops.js';
import { runSimple } from './simple-command.js';
import {
  andThen,
  asChild,
  assigning,
  ENDLESS_JOB,
  EXIT_ON_ERROR,
  type Flow,
  finished,
  given,
  type Machine,
  merged,
  optionOf,
  PIPEFAIL,
  type Place,
  type State,
  spend,
} from './state.js';
import { type Command, Unreadable } from './syntax.js';
import { not, type Truth, UNKNOWN } from './values.js';

const TESTED: Place = { isTested: true };
const DEEPEST_NESTING = 100;

/**
 * Returns every way in which the command may end. The result may include endings that cannot happen, but it never omits
 * one that can.
 */
export function runCommand(machine: Machine, command: Command, state: State, place: Place): Flow {
  spend(machine, 1);
  if (++machine.nesting > DEEPEST_NESTING) throw new Unreadable();
  const flow = runByType(machine, command, state, place);
  machine.nesting--;
  return flow;
}

function runByType(machine: Machine, command: Command, state: State, place: Place): Flow {
  switch (command.type) {
    case 'simple':
      return exitingOnError(runSimple(machine, command, state, place), place);
    case 'pipeline':
      return exitingOnError(runPipeline(machine, command.stages, state, place), place);
    case 'subshell':
      return exitingOnError(asChild(state, machine.run(command.body, state, place)), place);
    case 'while':
      return runWhile(machine, command, state, place);
    case 'for':
      return runFor(machine, command, state, place);
    case 'redirected':
      return withoutOutput(machine.run(command.body, state, { isTested: place.isTested }));
    case 'not':
      return andThen(machine.run(command.body, state, TESTED), (end) => ({ next: finished(end, not(end.ok)) }));
    case 'list':
      return withoutOutput(
        command.commands.reduce<Flow>(
          (flow, next) => andThen(flow, (end) => machine.run(next, end, { isTested: place.isTested })),
          { next: state },
        ),
      );
    case 'chain':
      return runChain(machine, command, state, place);
    case 'if':
      return withoutOutput(
        andThen(machine.run(command.test, state, TESTED), (end) =>
          branch(
            end,
            (yes) => machine.run(command.body, yes, { isTested: place.isTested }),
            (no) =>
              command.otherwise
                ? machine.run(command.otherwise, no, { isTested: place.isTested })
                : { next: finished(no, true) },
          ),
        ),
      );
    case 'case':
      return command.bodies
        .map((body) => machine.run(body, state, { isTested: place.isTested }))
        .reduce(merged, { next: finished(state, true) });
    case 'background': {
      const isEndless = !asChild(state, machine.run(command.body, state, {})).next;
      return { next: finished(isEndless ? assigning(state, [[ENDLESS_JOB, 'on']]) : state, true) };
    }
    case 'function':
      machine.functions.set(command.name, command.body);
      return { next: finished(state, true) };
    case 'arithmetic': {
      const { value, state: after } = calculate(machine, state, command.expression);
      return { next: finished(after, value === undefined ? undefined : value !== 0) };
    }
  }
}

function branch(state: State, onSuccess: (state: State) => Flow, onFailure: (state: State) => Flow): Flow {
  const [yes, no] = [given(state, true), given(state, false)];
  return merged(yes ? onSuccess(yes) : {}, no ? onFailure(no) : {});
}

/** Marks the output as unknown. Output is tracked only for a single command or pipeline. */
function withoutOutput(flow: Flow): Flow {
  return {
    ...flow,
    next: flow.next && finished(flow.next, flow.next.ok),
    exit: flow.exit && finished(flow.exit, flow.exit.ok),
  };
}

function exitingOnError(flow: Flow, { isTested }: Place): Flow {
  const exits = !isTested && flow.next !== undefined && optionOf(flow.next, EXIT_ON_ERROR);
  if (exits === false) return flow;
  return andThen(flow, (end) => ({ next: exits ? given(end, true) : end, exit: given(end, false) }));
}

function runChain(machine: Machine, { first, rest }: Command & { type: 'chain' }, state: State, place: Place): Flow {
  let flow = machine.run(first, state, TESTED);
  for (const [index, { onSuccess, command }] of rest.entries()) {
    const isTested = place.isTested || index < rest.length - 1;
    const run = (end: State): Flow => {
      const after = machine.run(command, end, { isTested });
      return end.output === '' ? after : withoutOutput(after);
    };
    const skip = (end: State): Flow => ({ next: end });
    flow = andThen(flow, (end) => (onSuccess ? branch(end, run, skip) : branch(end, skip, run)));
  }
  return flow;
}

function runPipeline(machine: Machine, stages: readonly Command[], state: State, { isTested }: Place): Flow {
  const results: Truth[] = [];
  let input = UNKNOWN;
  for (const stage of stages) {
    // A command that never ends by itself may still end when the next command closes the pipe.
    const end = asChild(state, machine.run(stage, state, { isTested, input })).next;
    results.push(end?.ok);
    input = end?.output ?? UNKNOWN;
  }
  const allOk = results.includes(false) ? false : results.includes(undefined) ? undefined : true;
  const [lastOk, countsAll] = [results.at(-1), optionOf(state, PIPEFAIL)];
  const ok = countsAll ? allOk : countsAll === false || lastOk === allOk ? lastOk : undefined;
  return { next: finished(state, ok, input) };
}
