import { assigning, forgetting, type Machine, type State, spend, variableValue } from './state.js';
import { integerOf, UNKNOWN } from './values.js';

const OPERATIONS: Record<string, (a: number, b: number) => number | boolean> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
};

const EXPRESSION = /^(?:(\w+)([+-]?)=(?!=))?(\w+)(?:([-+*<>]|[<>=!]=)(\w+))?$/;
const STEP = /^(?:(\w+)(\+\+|--)|(\+\+|--)(\w+))$/;

export function operate(a: number | undefined, operator: string, b: number | undefined): number | undefined {
  const operation = Object.hasOwn(OPERATIONS, operator) ? OPERATIONS[operator] : undefined;
  return operation && a !== undefined && b !== undefined ? Number(operation(a, b)) : undefined;
}

export const textOf = (value: number | undefined): string => (value === undefined ? UNKNOWN : String(value));

/** Evaluates the arithmetic that retry counters use: one operation, with or without an assignment. */
export function calculate(machine: Machine, state: State, written: string): { value?: number; state: State } {
  spend(machine, 1 + (written.length >> 3));
  const expression = written
    .replace(/\$\{?(\w+)\}?/g, (_, name) => (/^\d/.test(name) ? UNKNOWN : name))
    .replace(/\s/g, '');
  const operand = (text = ''): number | undefined =>
    integerOf(/^\d/.test(text) ? text : variableValue(machine, state, text));
  const step = STEP.exec(expression);
  if (step) {
    const name = step[1] ?? step[4] ?? '';
    const stepped = operate(operand(name), (step[2] ?? step[3] ?? '').charAt(0), 1);
    return { value: step[1] ? operand(name) : stepped, state: assigning(state, [[name, textOf(stepped)]]) };
  }
  const [, target, update, left, operator, right] = EXPRESSION.exec(expression) ?? [];
  if (!left) {
    const mayAssign = /=|\+\+|--/.test(expression);
    return { state: mayAssign ? forgetting(state, expression.match(/[A-Za-z_]\w*/g) ?? []) : state };
  }
  const result = operator ? operate(operand(left), operator, operand(right)) : operand(left);
  const value = target && update ? operate(operand(target), update, result) : result;
  return { value, state: target ? assigning(state, [[target, textOf(value)]]) : state };
}
