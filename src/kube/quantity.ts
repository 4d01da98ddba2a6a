// Models resource quantities: staging/src/k8s.io/apimachinery/pkg/api/resource/quantity.go in kubernetes/kubernetes.

import type { Quantity } from './types.js';

const GRAMMAR = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4})|([KMGTPE]i|[numkMGTPE])?)$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const LONGEST_QUANTITY = 128;
const REMEMBERED_QUANTITIES = 4096;
const remembered = new Map<Quantity, bigint>();

/** The value in thousandths, rounded away from zero as the API server does. Undefined if the quantity is invalid. */
export function parseQuantity(quantity: Quantity): bigint | undefined {
  const known = remembered.get(quantity);
  if (known !== undefined) return known;
  const value = parse(String(quantity).trim());
  if (value !== undefined) {
    if (remembered.size >= REMEMBERED_QUANTITIES) remembered.clear();
    remembered.set(quantity, value);
  }
  return value;
}

function parse(text: string): bigint | undefined {
  const parts = text.length <= LONGEST_QUANTITY ? GRAMMAR.exec(text) : null;
  if (!parts) return undefined;
  const [, sign, whole = '', fraction = '', exponent, suffix = ''] = parts;
  if (text === '') return undefined;
  // The API server reads "Mi", with no digits, as 0.
  const digits = BigInt(whole + fraction) << BigInt(10 * (BINARY_SUFFIXES.indexOf(suffix) + 1));
  const power = 3 - fraction.length + (exponent ? Number(exponent) : (DECIMAL_EXPONENTS[suffix] ?? 0));
  const size = power >= 0 ? digits * 10n ** BigInt(power) : divideRoundingUp(digits, 10n ** BigInt(-power));
  return sign === '-' ? -size : size;
}

/** Like `parseQuantity`, but an absent or invalid quantity is 0. */
export function thousandths(quantity: Quantity | undefined): bigint {
  return quantity === undefined ? 0n : (parseQuantity(quantity) ?? 0n);
}

export function divideRoundingUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + divisor - 1n) / divisor;
}

const MEASURED_IN_BYTES = /memory|storage|hugepages/;

/** Formats thousandths of a resource without rounding: `1500m`, `2`, `512Mi`. */
export function formatQuantity(resource: string, amount: bigint): string {
  if (amount % 1000n !== 0n) return `${amount}m`;
  const units = amount / 1000n;
  if (units === 0n || !MEASURED_IN_BYTES.test(resource)) return String(units);
  for (let power = BINARY_SUFFIXES.length; power > 0; power--) {
    const binary = 1024n ** BigInt(power);
    if (units % binary === 0n) return `${units / binary}${BINARY_SUFFIXES[power - 1]}`;
    const decimal = 1000n ** BigInt(power);
    if (units % decimal === 0n) return `${units / decimal}${'kMGTPE'[power - 1]}`;
  }
  return String(units);
}

/** For a message: a large number of bytes as whole mebibytes. Other amounts stay as they are. */
export function roundedUp(resource: string, amount: bigint): bigint {
  const mebibyte = 1000n * 1024n ** 2n;
  return MEASURED_IN_BYTES.test(resource) && amount > 100n * mebibyte
    ? ((amount + mebibyte - 1n) / mebibyte) * mebibyte
    : amount;
}
