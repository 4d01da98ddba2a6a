import { operate } from './arithmetic.js';
import { integerOf, isKnown, NONZERO, not, type Truth } from './values.js';

const COMPARISONS = new Map(
  Object.entries({ '-eq': '==', '-ne': '!=', '-lt': '<', '-le': '<=', '-gt': '>', '-ge': '>=' }),
);
const MOST_ARGUMENTS = 32;

/** The result of `test`, `[` or `[[` on these arguments. */
export function testResult(args: readonly string[], isDouble: boolean): Truth {
  if (args.length > MOST_ARGUMENTS || args.includes('=~') || args.includes('(')) return undefined;
  for (const [operator, decisive] of [
    [isDouble ? '||' : '-o', true] as const,
    [isDouble ? '&&' : '-a', false] as const,
  ]) {
    const at = args.indexOf(operator, 1);
    if (at < 0) continue;
    const sides = [testResult(args.slice(0, at), isDouble), testResult(args.slice(at + 1), isDouble)];
    return sides.includes(decisive) ? decisive : sides.includes(undefined) ? undefined : !decisive;
  }
  const [first = '', second = '', third = ''] = args;
  if (first === '!' && args.length > 1) return not(testResult(args.slice(1), isDouble));
  if (args.length <= 1) return isFilled(first);
  if (args.length === 3) return compare(first, second, third, isDouble);
  if (args.length > 2) return undefined;
  if (first === '-n' || first === '-z') return first === '-n' ? isFilled(second) : not(isFilled(second));
  // An unquoted operand was empty, which is an error.
  return COMPARISONS.has(first) || first === '=' || first === '==' || first === '!=' ? false : undefined;
}

function isFilled(text: string): Truth {
  return isKnown(text) ? text !== '' : undefined;
}

function compare(left: string, operator: string, right: string, isDouble: boolean): Truth {
  if (left === NONZERO && right === '0') return compare('1', operator, right, isDouble);
  if (!isKnown(left + right)) return undefined;
  const comparison = COMPARISONS.get(operator);
  if (comparison) {
    const result = operate(integerOf(left), comparison, integerOf(right));
    return result === undefined ? (isDouble ? undefined : false) : result === 1;
  }
  if (isDouble && /[*?[]/.test(right)) return undefined;
  if (operator === '=' || operator === '==') return left === right;
  return operator === '!=' ? left !== right : undefined;
}
