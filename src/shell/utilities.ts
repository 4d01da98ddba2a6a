// Programs that do not change the shell's state, and whose result may follow from their arguments and input.

import { operate, textOf } from './arithmetic.js';
import { testResult } from './conditions.js';
import { hasAny, readOptions } from './options.js';
import {
  CONNECTION_ERROR,
  FULL_HOSTNAME,
  HOSTNAME,
  integerOf,
  isKnown,
  NAMESPACE,
  type Truth,
  UNKNOWN,
} from './values.js';

export interface Result {
  ok: Truth;
  output?: string;
}

type Utility = (args: readonly string[], input: string) => Result;

const EITHER: Result = { ok: undefined };
const LONGEST_SEQUENCE = 1000;
const NAMESPACE_FILE = /^(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount\/namespace$/;
const SEEKS_STATUS_LINE = /HTTP\/|\^ *HTTP|200 OK/;

export function sequence(first: number | undefined, last: number | undefined): string[] | undefined {
  if (first === undefined || last === undefined || last - first >= LONGEST_SEQUENCE) return undefined;
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => String(first + index));
}

function selectsNothing(args: readonly string[], input: string): boolean {
  return input === '' || (input === CONNECTION_ERROR && args.some((arg) => SEEKS_STATUS_LINE.test(arg)));
}

const grep: Utility = (args, input) => {
  const options = readOptions(args, 'efmABC');
  const [pattern = '', ...files] = options.operands;
  if (files.length > 0 || hasAny(options, 'e', 'f', 'r', 'R', 'v', 'invert-match', 'L')) return EITHER;
  const isAbsent = isKnown(input) && /^[\w ]+$/.test(pattern) && !input.toLowerCase().includes(pattern.toLowerCase());
  if (!selectsNothing(args, input) && !isAbsent) return EITHER;
  return { ok: false, output: hasAny(options, 'c', 'count') ? '0' : '' };
};

/** A program that prints nothing when its input is empty. Operands after the first `operandCount` are files. */
function filter(valued: string, operandCount: number): Utility {
  return (args, input) => {
    const readsInput = readOptions(args, valued).operands.length <= operandCount;
    const printsAnyway = args.some((arg) => /BEGIN|END/.test(arg) || !isKnown(arg));
    return readsInput && !printsAnyway && selectsNothing(args, input) ? { ok: true, output: '' } : EITHER;
  };
}

const sleep: Utility = ([time = '']) => ({ ok: isKnown(time) ? true : undefined, output: '' });

const hostname: Utility = ([option]) => {
  if (option === undefined || option === '-s') return { ok: true, output: HOSTNAME };
  return option === '-f' || option === '--fqdn' ? { ok: true, output: FULL_HOSTNAME } : EITHER;
};

const cat: Utility = ([file], input) => {
  if (file === undefined) return { ok: true, output: input };
  if (file === '/etc/hostname') return { ok: true, output: HOSTNAME };
  return NAMESPACE_FILE.test(file) ? { ok: true, output: NAMESPACE } : EITHER;
};

const seq: Utility = (args) => {
  const numbers =
    args.length <= 2 ? sequence(args.length === 2 ? integerOf(args[0]) : 1, integerOf(args.at(-1))) : undefined;
  return { ok: true, output: numbers?.join(' ') };
};

const expr: Utility = ([left, operator = '', right, ...more]) => {
  const value = more.length ? undefined : operate(integerOf(left), operator, integerOf(right));
  return { ok: value === undefined ? undefined : value !== 0, output: textOf(value) };
};

const UTILITIES = new Map<string, Utility>(
  Object.entries({
    ':': () => ({ ok: true, output: '' }),
    true: () => ({ ok: true, output: '' }),
    false: () => ({ ok: false, output: '' }),
    echo: (args) => ({ ok: true, output: args[0]?.startsWith('-') ? UNKNOWN : args.join(' ') || UNKNOWN }),
    test: (args) => ({ ok: testResult(args, false), output: '' }),
    '[': (args) => ({ ok: args.at(-1) === ']' ? testResult(args.slice(0, -1), false) : undefined, output: '' }),
    '[[': (args) => ({ ok: testResult(args.slice(0, -1), true), output: '' }),
    wc: (args, input) =>
      input === '' && args.length === 1 && /^-[lcw]$/.test(args[0] ?? '') ? { ok: true, output: '0' } : EITHER,
    awk: filter('Fv', 1),
    cut: filter('dfcb', 0),
    head: filter('nc', 0),
    sort: filter('kt', 0),
    tr: filter('', 2),
    uniq: filter('', 0),
    egrep: grep,
    grep,
    tail: filter('nc', 0),
    sleep,
    hostname,
    cat,
    seq,
    expr,
  } satisfies Record<string, Utility>),
);

export function runUtility(program: string, args: readonly string[], input: string): Result | undefined {
  return UTILITIES.get(program)?.(args, input);
}
