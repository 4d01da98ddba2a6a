import { describe, expect, it } from 'vitest';
import { container, deployment, pod, statefulSet } from '../../support/objects.js';
import { evaluatedIn, limitRange, requesting, STORAGE_CLASS, verdictsIn, withClaims } from './support.js';

const sized = (request, limit) => ({
  container: { resources: { requests: { cpu: request }, limits: { cpu: limit } } },
});
const two = (limit) => ({
  containers: ['a', 'b'].map((name) => container({ name, resources: { limits: { cpu: limit } } })),
});

describe('limit-range-violation', () => {
  it.each([
    [
      { default: { cpu: 1 } },
      requesting('1001m'),
      requesting('1'),
      'with the defaults of LimitRange shop/bounds, container app requests 1001m of cpu, above its limit of 1',
    ],
    [{ max: { cpu: 2 } }, sized(1, 3), sized(1, 2), 'container app has a cpu limit of 3, above the maximum of 2'],
    [{ min: { cpu: 1 } }, requesting('999m'), {}, 'has a cpu request of 999m, below the minimum of 1'],
    [{ maxLimitRequestRatio: { cpu: 2 } }, sized(1, '2001m'), sized(1, 2), 'above the maximum ratio of 2'],
    [{ maxLimitRequestRatio: { cpu: 2 } }, requesting('1'), sized(1, 1), 'has no cpu limit'],
    [{ type: 'Pod', max: { cpu: 3 } }, two(2), two('1500m'), 'the pod has a cpu limit of 4'],
    [{ type: 'Pod', max: { cpu: 3 } }, {}, { resources: { limits: { cpu: 3 } } }, 'the pod has no cpu limit'],
    [
      { default: { cpu: 2 } },
      { resources: { requests: { cpu: 1 } } },
      { resources: { requests: { cpu: 2 } } },
      "above the pod's request of 1",
    ],
  ])('%j against %j', (item, failing, passing, message) => {
    expect(evaluatedIn(limitRange(item), deployment('web', failing)).findings).toMatchObject([
      {
        check: 'limit-range-violation',
        certainty: 'certain',
        curable: true,
        message: expect.stringContaining(message),
      },
    ]);
    expect(verdictsIn(limitRange(item), deployment('web', passing))).toEqual([]);
  });

  it("evaluates a StatefulSet's claims", () => {
    const cluster = [STORAGE_CLASS, limitRange({ type: 'PersistentVolumeClaim', max: { storage: '5Gi' } })];
    expect(evaluatedIn(cluster, statefulSet('db', {}, withClaims(3, '6Gi'))).findings).toMatchObject([
      { field: 'spec.volumeClaimTemplates[0].spec.resources.requests.storage', pods: { stuck: 3, wanted: 3 } },
    ]);
    expect(verdictsIn(cluster, statefulSet('db', {}, withClaims(3, '5Gi')))).toEqual([]);
  });

  it.each([
    ['a', 'b'],
    ['b', 'a'],
  ])('is possible when it depends on whether %s or %s supplies the default', (low, high) => {
    const ranges = [limitRange({ default: { cpu: 1 } }, low), limitRange({ default: { cpu: 3 } }, high)];
    expect(verdictsIn(ranges, pod('p', requesting('2')))).toEqual(['possible limit-range-violation']);
    expect(verdictsIn(ranges, pod('p', requesting('4')))).toEqual(['certain limit-range-violation']);
  });

  it('leaves an admitted Pod alone', () => {
    expect(verdictsIn(limitRange({ max: { cpu: 1 } }), pod('p', sized(2, 2), { uid: 'u' }))).toEqual([]);
  });
});
