// Models the LimitRanger admission plugin: plugin/pkg/admission/limitranger/admission.go in kubernetes/kubernetes.

import { formatQuantity } from './quantity.js';
import { type Amounts, amountsOf } from './resources.js';
import type { Container, PodSpec, ResourceList } from './types.js';

export interface LimitRangeItem {
  type: string;
  min?: ResourceList;
  max?: ResourceList;
  default?: ResourceList;
  defaultRequest?: ResourceList;
  maxLimitRequestRatio?: ResourceList;
}

/** Fills the requests and limits that containers leave out, as the LimitRanger admission plugin does. */
export function withLimitRangeDefaults<C extends Container>(
  spec: PodSpec<C>,
  items: readonly LimitRangeItem[],
): PodSpec<C> {
  let limits: ResourceList = {};
  let requests: ResourceList = {};
  for (const item of items) {
    if (item.type !== 'Container') continue;
    // The API server sets defaults on the LimitRange itself. If the item has only a max, containers request that max.
    const defaultLimits = { ...item.max, ...item.default };
    limits = { ...limits, ...defaultLimits };
    requests = { ...requests, ...item.min, ...defaultLimits, ...item.defaultRequest };
  }
  const fill = (container: C): C => ({
    ...container,
    resources: {
      limits: { ...limits, ...container.resources?.limits },
      requests: { ...requests, ...container.resources?.requests },
    },
  });
  return { ...spec, containers: spec.containers.map(fill), initContainers: spec.initContainers?.map(fill) };
}

export interface RangeViolation {
  resource: string;
  /** Whether it is the request or the limit that violates the bound, or is missing. */
  side: 'requests' | 'limits';
  bound: 'min' | 'max' | 'maxLimitRequestRatio';
  /** A sentence without its subject: `has a cpu limit of 4, above the maximum of 2`. */
  complaint: string;
}

const NOUNS = { requests: 'request', limits: 'limit' } as const;

/** The ways in which the requests and limits of one container, pod or claim violate an item of a LimitRange. */
export function rangeViolations(
  item: LimitRangeItem,
  amounts: { requests: Amounts; limits: Amounts },
): RangeViolation[] {
  const violations: RangeViolation[] = [];
  for (const bound of ['min', 'max'] as const) {
    const word = bound === 'min' ? 'minimum' : 'maximum';
    const needed = bound === 'max' && item.type !== 'PersistentVolumeClaim' ? 'limits' : 'requests';
    for (const [resource, boundAmount] of amountsOf(item[bound])) {
      const stated = `the ${word} of ${formatQuantity(resource, boundAmount)}`;
      for (const side of [needed, needed === 'limits' ? 'requests' : 'limits'] as const) {
        const amount = amounts[side].get(resource);
        if (amount === undefined ? side !== needed : bound === 'min' ? amount >= boundAmount : amount <= boundAmount)
          continue;
        const complaint =
          amount === undefined
            ? `has no ${resource} ${NOUNS[side]}, as required by ${stated}`
            : `has a ${resource} ${NOUNS[side]} of ${formatQuantity(resource, amount)}, ${bound === 'min' ? 'below' : 'above'} ${stated}`;
        violations.push({ resource, side, bound, complaint });
        break;
      }
    }
  }
  if (item.type === 'PersistentVolumeClaim') return violations;
  for (const [resource, ratio] of amountsOf(item.maxLimitRequestRatio)) {
    const [request, limit] = [amounts.requests.get(resource), amounts.limits.get(resource)];
    const shared = { resource, side: request ? 'limits' : 'requests', bound: 'maxLimitRequestRatio' } as const;
    const stated = `the maximum ratio of ${Number(ratio) / 1000}`;
    if (!request || !limit) {
      violations.push({ ...shared, complaint: `has no ${resource} ${NOUNS[shared.side]}, as required by ${stated}` });
      // The plugin divides in floating point, and so refuses a few ratios that are exactly the maximum.
    } else if ((Number(limit) / Number(request)) * 1000 > Number(ratio)) {
      const pair = `${formatQuantity(resource, limit)} to a request of ${formatQuantity(resource, request)}`;
      violations.push({ ...shared, complaint: `has a ${resource} limit of ${pair}, above ${stated}` });
    }
  }
  return violations;
}
