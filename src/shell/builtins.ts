// The shell's builtins: the commands that change its variables or its control flow.

import { calculate } from './arithmetic.js';
import {
  assigning,
  ENDLESS_JOB,
  EXIT_ON_ERROR,
  type Flow,
  finished,
  forgetting,
  type Machine,
  optionOf,
  PIPEFAIL,
  SOURCED,
  type State,
} from './state.js';
import { Unreadable } from './syntax.js';
import { integerOf, NONZERO, type Truth, UNKNOWN } from './values.js';

type Builtin = (args: readonly string[], state: State, machine: Machine) => Flow;

export const POSITIONAL = ['1', '2', '3', '4', '5', '6', '7', '8', '9'];

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

const succeeding = (state: State): Flow => ({ next: finished(state, true, '') });

function statusOf(code: string | undefined, state: State): Truth {
  if (code === undefined) return state.ok;
  const number = code === NONZERO ? 1 : integerOf(code);
  return number === undefined ? undefined : number % 256 === 0;
}

function leavingLoop(ending: 'break' | 'continue'): Builtin {
  return ([levels = '1'], state) => {
    if (levels !== '1') throw new Unreadable();
    return { [ending]: finished(state, true) };
  };
}

/** Applies the shell options that are given to `set` or on the shell's command line. */
export function withOptions(state: State, args: readonly string[]): State {
  const options: [string, string][] = [];
  for (const [index, arg] of args.entries()) {
    if (!/^[-+][a-zA-Z]+$/.test(arg)) continue;
    const value = arg.startsWith('-') ? 'on' : 'off';
    const named = arg.endsWith('o') ? args[index + 1] : undefined;
    if (arg.includes('e') || named === 'errexit') options.push([EXIT_ON_ERROR, value]);
    if (named === 'pipefail') options.push([PIPEFAIL, value]);
  }
  return assigning(state, options);
}

const set: Builtin = (args, state) => {
  const setsArguments = args.some((arg, index) => !/^[-+][a-zA-Z]/.test(arg) && !args[index - 1]?.endsWith('o'));
  return succeeding(withOptions(setsArguments ? forgetting(state, POSITIONAL) : state, args));
};

/** Splits `NAME=value` into name and value. After `NAME+=` or `NAME[0]=`, the value is unknown. */
export function assignmentOf(text: string): [string, string] | undefined {
  const [written, name, modifier] = /^([A-Za-z_]\w*)(\+|\[[^\]]*\])?=/.exec(text) ?? [];
  return written && name ? [name, modifier ? UNKNOWN : text.slice(written.length)] : undefined;
}

const declare: Builtin = (args, state) => {
  const assignments = args.map(assignmentOf).filter((pair) => pair !== undefined);
  // Attributes such as `-i` change what assignments mean.
  if (args.some((arg) => /^-.*[in]/.test(arg))) throw new Unreadable();
  return succeeding(assigning(state, assignments));
};

const local: Builtin = (args, state, machine) => {
  const names = args.map((arg) => assignmentOf(arg)?.[0] ?? arg).filter((name) => VARIABLE_NAME.test(name));
  for (const name of names) machine.locals.add(name);
  return declare(args, forgetting(state, names), machine);
};

const overwrite: Builtin = (args, state) => ({
  next: finished(
    forgetting(
      state,
      args.filter((arg) => VARIABLE_NAME.test(arg)),
    ),
    undefined,
  ),
});

const source: Builtin = (_, state) => {
  const variables = [...state.variables.keys()].filter((name) => !name.startsWith('-'));
  return { next: finished(assigning(forgetting(state, variables), [[SOURCED, 'on']]), undefined) };
};

const trap: Builtin = ([action = '', ...signals], state) => {
  const isAboutTheScript = signals.some((signal) => /^(0|EXIT|ERR|DEBUG|RETURN|(SIG)?ALRM)$/i.test(signal));
  // A trap that runs only `rm` or `echo` does not change the exit status. Any other trap might.
  if (isAboutTheScript && !/^(rm|echo) [^;&|\n]*$/.test(action)) throw new Unreadable();
  return succeeding(state);
};

const unreadable: Builtin = () => {
  throw new Unreadable();
};

const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    exit: ([code], state) => ({ exit: finished(state, statusOf(code, state)) }),
    return: ([code], state) => ({ return: finished(state, statusOf(code, state)) }),
    break: leavingLoop('break'),
    continue: leavingLoop('continue'),
    let: (args, state, machine) => ({
      next: finished(
        args.reduce((before, arg) => calculate(machine, before, arg).state, state),
        undefined,
      ),
    }),
    wait: (args, state) =>
      args.length === 0 && optionOf(state, ENDLESS_JOB) ? { hang: state } : { next: finished(state, undefined) },
    shift: (_, state) => succeeding(forgetting(state, POSITIONAL)),
    printf: (args, state, machine) =>
      args[0] === '-v' ? overwrite(args, state, machine) : { next: finished(state, true) },
    set,
    trap,
    local,
    export: declare,
    readonly: declare,
    declare: local,
    typeset: local,
    read: overwrite,
    unset: overwrite,
    getopts: overwrite,
    mapfile: overwrite,
    readarray: overwrite,
    source,
    '.': source,
    eval: unreadable,
    alias: unreadable,
    kill: unreadable,
    pkill: unreadable,
    killall: unreadable,
  } satisfies Record<string, Builtin>),
);

export function runBuiltin(machine: Machine, [name = '', ...args]: readonly string[], state: State): Flow | undefined {
  return BUILTINS.get(name)?.(args, state, machine);
}
