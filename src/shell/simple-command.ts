import { assignmentOf, POSITIONAL, runBuiltin } from './builtins.js';
import { Expansion } from './expansion.js';
import { connectionTo } from './probes.js';
import { type Call, runProgram } from './programs.js';
import {
  assigning,
  either,
  type Flow,
  finished,
  type Machine,
  type Place,
  type State,
  variableValue,
} from './state.js';
import { type Command, type SimpleCommand, Unreadable, type Word } from './syntax.js';
import { UNKNOWN } from './values.js';

const SOCKET = /^\/dev\/tcp\/([^/]+)\//;
const TO_A_FILE = /^[1&]?>[>|]?$/;
const RESOLVER_FILES = ['/etc/hosts', '/etc/resolv.conf'];
const CLUSTER_WRITES = ['apply', 'create', 'expose', 'patch', 'replace', 'label', 'scale', 'install', 'upgrade'];
const DEEPEST_CALL = 16;

function isAssignment({ parts: [first] }: Word): boolean {
  return first?.type === 'text' && assignmentOf(first.text) !== undefined;
}

/**
 * Whether the command may change name resolution or the cluster, and so create the host that the script later waits
 * for.
 */
function changesNames([program = '', ...args]: readonly string[], files: readonly string[]): boolean {
  const written = /(^|\/)(tee|sed|cp|mv)$/.test(program) ? [...files, ...args] : files;
  if (written.some((file) => RESOLVER_FILES.includes(file))) return true;
  return /(^|\/)(kubectl|oc|helm)$/.test(program) && args.some((arg) => CLUSTER_WRITES.includes(arg));
}

export function runSimple(machine: Machine, { words, redirects }: SimpleCommand, before: State, place: Place): Flow {
  const expansion = new Expansion(machine, before);
  const args: string[] = [];
  const assigned: string[] = [];
  for (const word of words) {
    const assignment = args.length === 0 && isAssignment(word) ? assignmentOf(expansion.text(word)) : undefined;
    if (assignment) {
      assigned.push(assignment[0]);
      expansion.state = assigning(expansion.state, [assignment]);
    } else {
      for (const field of isAssignment(word) ? [expansion.text(word)] : expansion.fields(word)) args.push(field);
    }
  }
  const files = redirects.map(({ target }) => expansion.text(target));
  if (changesNames(args, files)) throw new Unreadable();
  const sockets = files.map((file) => connectionTo(SOCKET.exec(file)?.[1]));
  const { state } = expansion;
  if (sockets.some((probe) => probe && machine.fails(probe))) return { next: finished(state, false) };
  const has = (pattern: RegExp): boolean => redirects.some(({ operator }) => pattern.test(operator));
  const call = { args, state, input: has(/</) ? UNKNOWN : (place.input ?? UNKNOWN), mergesErrors: has(/>&/) };
  const flow = args.length ? dispatch(machine, call, place) : { next: finished(state, expansion.ok, '') };
  if (!flow.next) return flow;
  // Assignments before a command last only as long as it does.
  const after = args.length ? restoring(machine, flow.next, before, assigned) : flow.next;
  const mayFailToOpen =
    after.ok && redirects.some(({ operator, target }) => !operator.endsWith('&') && target.bare !== '/dev/null');
  const output = has(/^1?>&/) || has(TO_A_FILE) ? UNKNOWN : after.output;
  return { ...flow, next: finished(after, mayFailToOpen ? undefined : after.ok, output) };
}

function restoring(machine: Machine, state: State, before: State, names: readonly string[]): State {
  return assigning(
    state,
    names.map((name) => [name, variableValue(machine, before, name)]),
  );
}

function dispatch(machine: Machine, call: Call, place: Place): Flow {
  const [name = '', ...args] = call.args;
  const body = machine.functions.get(name);
  if (body) return runFunction(machine, body, { ...call, args }, place);
  if (name !== 'exec') return runBuiltin(machine, call.args, call.state) ?? runProgram(machine, call);
  if (args.length === 0) return { next: finished(call.state, true, '') };
  const { next, hang } = runProgram(machine, { ...call, args });
  return { exit: next, hang };
}

function runFunction(machine: Machine, body: Command, { args, state }: Call, { isTested }: Place): Flow {
  if (++machine.depth > DEEPEST_CALL) throw new Unreadable();
  const outerLocals = machine.locals;
  machine.locals = new Set(POSITIONAL);
  const start = assigning(
    state,
    POSITIONAL.map((name, index) => [name, args[index] ?? UNKNOWN]),
  );
  const flow = machine.run(body, start, { isTested });
  const end = either(flow.next, flow.return);
  const next = end && finished(restoring(machine, end, state, [...machine.locals]), end.ok);
  machine.locals = outerLocals;
  machine.depth--;
  return { ...flow, next, return: undefined };
}
