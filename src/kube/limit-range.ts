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
    // The API server completes the range itself, so a max alone makes containers request the max.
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
  /** Which figure breaks the bound, or is missing. */
  side: 'requests' | 'limits';
  bound: 'min' | 'max' | 'maxLimitRequestRatio';
  /** Follows its subject: `has a cpu limit of 4, above the maximum of 2`. */
  complaint: string;
}

const NOUNS = { requests: 'request', limits: 'limit' } as const;

/** How the figures of one container, pod or claim break an item of a LimitRange. */
export function rangeViolations(
  item: LimitRangeItem,
  figures: { requests: Amounts; limits: Amounts },
): RangeViolation[] {
  const breaches: RangeViolation[] = [];
  for (const bound of ['min', 'max'] as const) {
    const word = bound === 'min' ? 'minimum' : 'maximum';
    const needed = bound === 'max' && item.type !== 'PersistentVolumeClaim' ? 'limits' : 'requests';
    for (const [resource, edge] of amountsOf(item[bound])) {
      const stated = `the ${word} of ${formatQuantity(resource, edge)}`;
      for (const side of [needed, needed === 'limits' ? 'requests' : 'limits'] as const) {
        const amount = figures[side].get(resource);
        if (amount === undefined ? side !== needed : bound === 'min' ? amount >= edge : amount <= edge) continue;
        const complaint =
          amount === undefined
            ? `has no ${resource} ${NOUNS[side]}, as required by ${stated}`
            : `has a ${resource} ${NOUNS[side]} of ${formatQuantity(resource, amount)}, ${bound === 'min' ? 'below' : 'above'} ${stated}`;
        breaches.push({ resource, side, bound, complaint });
        break;
      }
    }
  }
  if (item.type === 'PersistentVolumeClaim') return breaches;
  for (const [resource, ratio] of amountsOf(item.maxLimitRequestRatio)) {
    const [request, limit] = [figures.requests.get(resource), figures.limits.get(resource)];
    const shared = { resource, side: request ? 'limits' : 'requests', bound: 'maxLimitRequestRatio' } as const;
    const stated = `the maximum ratio of ${Number(ratio) / 1000}`;
    if (!request || !limit) {
      breaches.push({ ...shared, complaint: `has no ${resource} ${NOUNS[shared.side]}, as required by ${stated}` });
      // The plugin divides in floating point, and so refuses a few ratios that are exactly the maximum.
    } else if ((Number(limit) / Number(request)) * 1000 > Number(ratio)) {
      const pair = `${formatQuantity(resource, limit)} to a request of ${formatQuantity(resource, request)}`;
      breaches.push({ ...shared, complaint: `has a ${resource} limit of ${pair}, above ${stated}` });
    }
  }
  return breaches;
}
