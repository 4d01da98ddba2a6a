// Commands that run as a separate process. Some of them, such as `timeout` and `sh -c`, run another command.

import { assignmentOf, POSITIONAL, withOptions } from './builtins.js';
import { endlessnessOf } from './endless-programs.js';
import { hasAny, readOptions } from './options.js';
import { parseScript } from './parser.js';
import { connectionTo, probeCall } from './probes.js';
import {
  asChild,
  assigning,
  either,
  type Flow,
  finished,
  type Machine,
  SOURCED,
  type State,
  spend,
  variableValue,
} from './state.js';
import { Unreadable } from './syntax.js';
import { runUtility } from './utilities.js';
import { UNKNOWN } from './values.js';

export interface Call {
  args: readonly string[];
  state: State;
  input: string;
  mergesErrors: boolean;
}

type Wrapper = (machine: Machine, call: Call) => Flow;

const MOST_WRAPPERS = 16;

const anyResult = (state: State): Flow => ({ next: finished(state, undefined) });

const shell: Wrapper = (machine, { args, state }) => {
  const operand = args.findIndex((arg, index) => !/^[-+]/.test(arg) && !/^[-+][a-z]*o$/.test(args[index - 1] ?? ''));
  const options = args.slice(0, Math.max(0, operand));
  const [script = '', , ...parameters] = args.slice(operand);
  if (!options.some((option) => /^-[a-zA-Z]*c/.test(option)) || script.startsWith(UNKNOWN)) return anyResult(state);
  spend(machine, script.length / 8);
  const inherited = [...state.variables].filter(([name]) => name === SOURCED || !/^[-\d]/.test(name));
  const positional = parameters.slice(0, POSITIONAL.length).map((value, index) => [`${index + 1}`, value] as const);
  const start = withOptions({ variables: new Map([...inherited, ...positional]), ok: true, output: '' }, options);
  return asChild(state, machine.run(parseScript(script), start, {}));
};

const timeout: Wrapper = (machine, call) => {
  const duration = call.args.findIndex(
    (arg, index) => !arg.startsWith('-') && !/^-[sk]$/.test(call.args[index - 1] ?? ''),
  );
  const { next } = runProgram(machine, { ...call, args: call.args.slice(duration + 1) });
  return { next: either(next, finished(call.state, false, next?.output)) };
};

const env: Wrapper = (machine, call) => {
  const start = call.args.findIndex((arg) => !assignmentOf(arg));
  const assignments = call.args.slice(0, Math.max(0, start)).map(assignmentOf);
  const state = assigning(
    call.state,
    assignments.filter((pair) => pair !== undefined),
  );
  return asChild(call.state, runProgram(machine, { ...call, state, args: start < 0 ? [] : call.args.slice(start) }));
};

const passThrough: Wrapper = (machine, call) =>
  runProgram(machine, { ...call, args: call.args[0] === '--' ? call.args.slice(1) : call.args });

/**
 * After a timeout, wait-for-it still runs its command unless it has `--strict`. wait-for never runs it after a timeout.
 */
function waitFor(isAlwaysStrict: boolean): Wrapper {
  return (machine, call) => {
    const separator = call.args.includes('--') ? call.args.indexOf('--') : call.args.length;
    const options = readOptions(call.args.slice(0, separator), 'hpt', ['host', 'port', 'timeout']);
    const { named, operands } = options;
    const address = named.get('h') ?? named.get('host') ?? operands.find((operand) => operand.includes(':'));
    const probe = connectionTo(address);
    if (!probe || !machine.fails(probe)) return anyResult(call.state);
    if ((named.get('t') ?? named.get('timeout')) === '0') return { hang: call.state };
    const goesOn = separator < call.args.length - 1 && !isAlwaysStrict && !hasAny(options, 's', 'strict');
    return goesOn ? anyResult(call.state) : { next: finished(call.state, false) };
  };
}

const dockerize: Wrapper = (machine, { args, state }) => {
  const urls = args.filter((arg, index) => /^--?wait$/.test(args[index - 1] ?? '') && /^(tcp|https?):/.test(arg));
  const failing = urls.map(connectionTo).filter((probe) => probe && machine.fails(probe));
  return failing.length ? { next: finished(state, false) } : anyResult(state);
};

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    sh: shell,
    bash: shell,
    ash: shell,
    dash: shell,
    timeout,
    env,
    busybox: passThrough,
    time: passThrough,
    tini: passThrough,
    'dumb-init': passThrough,
    'wait-for-it': waitFor(false),
    'wait-for': waitFor(true),
    dockerize,
  }),
);

function programName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).replace(/^(wait-for(?:-it)?)\.sh$/, '$1');
}

/** `call.args` starts with the program. An unknown program may have any result, but cannot change the shell's state. */
export function runProgram(machine: Machine, call: Call): Flow {
  const { state, input, mergesErrors } = call;
  const [path = '', ...args] = call.args;
  const program = programName(path);
  const wrapper = WRAPPERS.get(program);
  if (wrapper) {
    if (++machine.depth > MOST_WRAPPERS) throw new Unreadable();
    const flow = wrapper(machine, { ...call, args });
    machine.depth--;
    return flow;
  }
  const probe = probeCall(program, args, (name) => variableValue(machine, state, name));
  if (probe && machine.fails(probe)) {
    return { next: finished(state, probe.ok, mergesErrors ? probe.outputWithErrors : probe.output) };
  }
  const endlessness = endlessnessOf(program, args);
  if (endlessness) return { hang: state, next: endlessness === 'unless it fails' ? finished(state, false) : undefined };
  const result = runUtility(program, args, input);
  spend(machine, (result?.output?.length ?? 0) / 32);
  if (result) return { next: finished(state, result.ok, result.output) };
  const mayBeAFunction = !probe && state.variables.has(SOURCED);
  return { ...anyResult(state), exit: mayBeAFunction ? finished(state, undefined) : undefined };
}
