// Evaluates a device selector with what Kubernetes adds to CEL: cel/compile.go in kubernetes/dynamic-resource-allocation,
// and pkg/cel/library/{quantity,semverlib}.go in kubernetes/apiserver.

import { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import type { DeviceTest } from '../../cluster/facts/devices.js';
import { parseQuantity } from '../../kube/quantity.js';
import { messageOf } from '../../util/errors.js';
import type { Fields } from '../../util/json.js';

const LONGEST_EXPRESSION = 10 * 1024;
// Each loop multiplies the work, and each binding can double the size of a value.
const MOST_LOOPS = 2;
const MOST_BINDINGS = 6;
const STRING_LITERAL = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/;

class Amount {
  constructor(readonly thousandths: bigint) {}
}

class Semver {
  readonly numbers: bigint[];
  readonly prerelease: string | undefined;
  constructor(text: string) {
    const [, ...parts] = /^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/.exec(text) ?? [];
    if (parts.length === 0) throw new Error(`${text} is not a semantic version`);
    this.numbers = parts.slice(0, 3).map(BigInt);
    this.prerelease = parts[3];
  }
}

const sign = (value: bigint): number => Number(value > 0n) - Number(value < 0n);

function amountOf(text: unknown): Amount {
  const value = parseQuantity(String(text));
  if (value === undefined) throw new Error(`${text} is not a quantity`);
  return new Amount(value);
}

function compareVersions(a: Semver, b: Semver): number {
  const byNumber = a.numbers.map((number, index) => sign(number - (b.numbers[index] ?? 0n))).find(Boolean);
  if (byNumber || a.prerelease === b.prerelease) return byNumber ?? 0;
  if (a.prerelease === undefined || b.prerelease === undefined) return a.prerelease === undefined ? 1 : -1;
  return Math.sign(a.prerelease.localeCompare(b.prerelease, 'en', { numeric: true }));
}

const environment = new Environment({
  enableOptionalTypes: true,
  limits: { maxAstNodes: 1000, maxListElements: 100, maxMapEntries: 100 },
})
  .registerVariable('device', 'dyn')
  .registerType('Quantity', Amount)
  .registerType('Semver', Semver)
  .registerFunction('quantity(string): Quantity', amountOf)
  .registerFunction('semver(string): Semver', (text: string) => new Semver(text))
  .registerFunction(
    'Quantity.add(Quantity): Quantity',
    (a: Amount, b: Amount) => new Amount(a.thousandths + b.thousandths),
  )
  .registerFunction(
    'Quantity.sub(Quantity): Quantity',
    (a: Amount, b: Amount) => new Amount(a.thousandths - b.thousandths),
  )
  .registerFunction('Quantity.sign(): int', (a: Amount) => BigInt(sign(a.thousandths)))
  .registerFunction('Quantity.isInteger(): bool', (a: Amount) => a.thousandths % 1000n === 0n)
  .registerFunction('Quantity.asInteger(): int', (a: Amount) => a.thousandths / 1000n)
  .registerFunction('Quantity.asApproximateFloat(): double', (a: Amount) => Number(a.thousandths) / 1000)
  .registerFunction('string.matchesInLinearTime(string): bool', (text: string, pattern: string) =>
    RE2JS.compile(pattern).matcher(text).find(),
  );

for (const [index, part] of ['major', 'minor', 'patch'].entries()) {
  environment.registerFunction(`Semver.${part}(): int`, ({ numbers }: Semver) => numbers[index]);
}

function registerOrder<T>(type: string, compare: (a: T, b: T) => number): void {
  environment
    .registerOperator(`${type} == ${type}`, (a: T, b: T) => compare(a, b) === 0)
    .registerFunction(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(compare(a, b)))
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => compare(a, b) > 0)
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => compare(a, b) < 0);
}
registerOrder<Amount>('Quantity', (a, b) => sign(a.thousandths - b.thousandths));
registerOrder('Semver', compareVersions);

/** The library's own `matches` backtracks and cannot be replaced, so every call of it is renamed. */
function prepared(expression: string): string {
  if (expression.length > LONGEST_EXPRESSION) throw new Error('it is longer than 10 KiB');
  const parts = expression.split(STRING_LITERAL);
  const renamed = parts
    .map((part, index) => (index % 2 === 1 ? part : part.replace(/\bmatches\b(?=\s*\()/g, 'matchesInLinearTime')))
    .join('');
  // The library's `has` takes no index, and `in` asks the same.
  return renamed.replace(/\bhas\((device\.\w+\[[^\]]{1,300}\])\.(\w+)\)/g, "('$2' in $1)");
}

/** The names of all calls in the parsed expression. */
function callsIn(node: unknown): string[] {
  if (Array.isArray(node)) return node.flatMap(callsIn);
  const { op, args } = (node ?? {}) as { op?: string; args?: unknown };
  if (op === undefined || op === 'value') return [];
  return [...(/call$/.test(op) ? [String((args as unknown[])[0])] : []), ...callsIn(args)];
}

/** Groups `domain/name` keys by domain. A name without a domain is the driver's. An unknown domain is an empty map. */
function byDomain<V>(
  driver: string,
  values: Readonly<Record<string, V>> = {},
  convert: (value: V) => unknown,
  asked: readonly string[],
): Map<string, Map<string, unknown>> {
  const domains = new Map([driver, ...asked].map((domain) => [domain, new Map<string, unknown>()]));
  for (const [key, value] of Object.entries(values)) {
    const [name = '', domain = driver] = key.split('/').reverse();
    domains.set(domain, (domains.get(domain) ?? new Map()).set(name, convert(value)));
  }
  return domains;
}

function attributeValue({ int, version, bool, string }: Fields): unknown {
  if (version !== undefined) return new Semver(String(version));
  return int === undefined ? (bool ?? string) : BigInt(int as number);
}

function compile(expression: string): DeviceTest {
  const program = environment.parse(prepared(expression));
  const calls = callsIn(program.ast);
  const count = (names: RegExp): number => calls.filter((name) => names.test(name)).length;
  if (
    count(/^matches$/) > 0 ||
    count(/^(all|exists|exists_one|map|filter)$/) > MOST_LOOPS ||
    count(/^bind$/) > MOST_BINDINGS
  ) {
    throw new Error('it may take too much work');
  }
  const asked = [...expression.matchAll(/\[\s*["']([^"']+)["']\s*\]/g)].map(([, domain = '']) => domain);
  return (driver, { attributes, capacity }) => {
    const device = {
      driver,
      attributes: byDomain(driver, attributes, attributeValue, asked),
      capacity: byDomain(driver, capacity, ({ value }) => amountOf(value), asked),
    };
    const result: unknown = program({ device });
    return typeof result === 'boolean' ? result : 'its result is not true or false';
  };
}

const reasonOf = (error: unknown): string => messageOf(error).split('\n')[0] ?? '';

const compiled = new LRUCache<string, DeviceTest>({
  max: 256,
  memoMethod(expression) {
    try {
      const test = compile(expression);
      return (driver, device) => {
        try {
          return test(driver, device);
        } catch (error) {
          return reasonOf(error);
        }
      };
    } catch (error) {
      return () => reasonOf(error);
    }
  },
});

export function compileSelector(expression: string): DeviceTest {
  return compiled.memo(expression);
}
