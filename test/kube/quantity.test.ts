import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatQuantity, parseQuantity } from '../../src/kube/quantity.js';
import { schedulerRequests } from '../../src/kube/resources.js';

const SEEDED = { seed: 1, numRuns: 1000 };

// Each suffix as a fraction, written out.
const FRACTIONS = {
  n: [1n, 1_000_000_000n],
  u: [1n, 1_000_000n],
  m: [1n, 1000n],
  '': [1n, 1n],
  k: [1000n, 1n],
  M: [1_000_000n, 1n],
  G: [1_000_000_000n, 1n],
  T: [1_000_000_000_000n, 1n],
  P: [1_000_000_000_000_000n, 1n],
  E: [1_000_000_000_000_000_000n, 1n],
  Ki: [1n << 10n, 1n],
  Mi: [1n << 20n, 1n],
  Gi: [1n << 30n, 1n],
  Ti: [1n << 40n, 1n],
  Pi: [1n << 50n, 1n],
  Ei: [1n << 60n, 1n],
  e3: [1000n, 1n],
  E3: [1000n, 1n],
  'e+2': [100n, 1n],
  'e-5': [1n, 100_000n],
};

const digits = fc.stringMatching(/^[0-9]{1,12}$/);
const written = fc
  .tuple(digits, fc.option(digits, { freq: 2 }), fc.constantFrom(...Object.keys(FRACTIONS)))
  .map(([whole, decimals, suffix]) => ({
    text: `${whole}${decimals === null ? '' : `.${decimals}`}${suffix}`,
    numerator: BigInt(`${whole}${decimals ?? ''}`) * FRACTIONS[suffix][0],
    denominator: BigInt(`1${'0'.repeat(decimals?.length ?? 0)}`) * FRACTIONS[suffix][1],
  }));

describe('a quantity', () => {
  it('is the least number of thousandths that is not below its exact value', () => {
    const property = fc.property(written, ({ text, numerator, denominator }) => {
      const amount = parseQuantity(text);
      return amount * denominator >= numerator * 1000n && (amount - 1n) * denominator < numerator * 1000n;
    });
    fc.assert(property, SEEDED);
  });

  it('rounds a negative value away from zero', () => {
    const property = fc.property(written, ({ text }) => {
      expect(parseQuantity(`-${text}`)).toBe(-parseQuantity(`+${text}`));
    });
    fc.assert(property, SEEDED);
  });

  it('is the same as a YAML number and as a string', () => {
    const property = fc.property(fc.nat(10_000_000), (milli) => {
      expect(parseQuantity(milli / 1000)).toBe(BigInt(milli));
    });
    fc.assert(property, SEEDED);
  });

  it('is formatted without loss', () => {
    const property = fc.property(written, fc.constantFrom('cpu', 'memory'), ({ text }, resource) => {
      const amount = parseQuantity(text);
      expect(parseQuantity(formatQuantity(resource, amount))).toBe(amount);
    });
    fc.assert(property, SEEDED);
  });

  it('is refused with a suffix that Kubernetes lacks', () => {
    const suffix = fc.constantFrom('K', 'ki', 'mi', 'g', 'MB', 'GiB', ' Mi', 'i', 'Zi', 'e1.5', '%', 'm5', 'Mi1');
    const property = fc.property(digits, suffix, (number, wrong) => parseQuantity(`${number}${wrong}`) === undefined);
    fc.assert(property, SEEDED);
  });
});

describe("a pod's request", () => {
  const milli = fc.nat(4000);
  const containerWith = (amount, fields = {}) => ({
    name: 'c',
    resources: { requests: { cpu: `${amount}m` } },
    ...fields,
  });

  it('is the peak of what runs at the same time while it starts, plus overhead', () => {
    const inits = fc.array(fc.record({ amount: milli, isSidecar: fc.boolean() }), { maxLength: 5 });
    const property = fc.property(
      inits,
      fc.array(milli, { minLength: 1, maxLength: 3 }),
      milli,
      (init, apps, overhead) => {
        let running = 0;
        let peak = 0;
        for (const { amount, isSidecar } of [...init, ...apps.map((amount) => ({ amount, isSidecar: true }))]) {
          running += amount;
          peak = Math.max(peak, running);
          if (!isSidecar) running -= amount;
        }
        const requests = schedulerRequests({
          initContainers: init.map(({ amount, isSidecar }) =>
            containerWith(amount, isSidecar && { restartPolicy: 'Always' }),
          ),
          containers: apps.map((amount) => containerWith(amount)),
          overhead: { cpu: `${overhead}m` },
        });
        expect(requests.get('cpu') ?? 0n).toBe(BigInt(peak + overhead));
      },
    );
    fc.assert(property, SEEDED);
  });
});
