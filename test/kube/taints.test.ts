import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isUntolerated, tolerates } from '../../src/kube/taints.js';

const SEEDED = { seed: 1, numRuns: 2000 };
const EFFECTS = ['NoSchedule', 'NoExecute', 'PreferNoSchedule'];

const key = fc.constantFrom('team', 'team2', 'spot');
const value = fc.constantFrom('x', 'xy', '', undefined);
const taint = fc.record({ key, value, effect: fc.constantFrom(...EFFECTS) });
const effect = fc.constantFrom(...EFFECTS, '', undefined);
const toleration = fc.oneof(
  fc.record({ key, value, effect, operator: fc.constantFrom('Equal', '', undefined), tolerationSeconds: fc.nat(1) }),
  fc.record({ key: fc.oneof(key, fc.constantFrom('', undefined)), effect, operator: fc.constant('Exists') }),
);

/** The reference: a toleration is a pattern over `key=value:effect`. */
function matches({ key, operator, value, effect }, given) {
  const pattern = `^${key || '.*'}=${operator === 'Exists' ? '.*' : (value ?? '')}:${effect || '.*'}$`;
  return new RegExp(pattern).test(`${given.key}=${given.value ?? ''}:${given.effect}`);
}

describe('tolerations', () => {
  it('match a taint as a pattern in which what is left out matches anything', () => {
    const property = fc.property(toleration, taint, (own, given) => {
      expect(tolerates(own, given)).toBe(matches(own, given));
    });
    fc.assert(property, SEEDED);
  });

  it('let a pod past a taint if any one matches, or the taint only states a preference', () => {
    const property = fc.property(fc.array(toleration, { maxLength: 4 }), taint, (all, given) => {
      const isHard = given.effect.startsWith('No');
      expect(isUntolerated(given, all)).toBe(isHard && all.filter((own) => matches(own, given)).length === 0);
    });
    fc.assert(property, SEEDED);
  });

  it('compare numbers as numbers with Gt and Lt', () => {
    const number = fc.integer({ min: -12, max: 12 });
    const property = fc.property(number, number, (actual, bound) => {
      const given = { key: 'sla', value: String(actual), effect: 'NoSchedule' };
      const by = (operator) => tolerates({ key: 'sla', operator, value: String(bound) }, given);
      expect(['Gt', 'Equal', 'Lt'].filter(by)).toEqual([['Lt', 'Equal', 'Gt'][Math.sign(actual - bound) + 1]]);
    });
    fc.assert(property, SEEDED);
  });
});
