// Models the search for devices that satisfy all of a pod's claims on one node: structured/internal/stable in
// kubernetes/dynamic-resource-allocation.

import type { Device, DeviceChoice, DeviceClaim } from '../../cluster/facts/devices.js';
import type { Gap } from '../../cluster/gap.js';
import { gapOf } from '../../cluster/gap.js';
import { DEVICE_CLASS } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';

/** The evaluation of one pod stops after this many steps, on all nodes together. */
const MOST_STEPS = 200_000;

export interface OfferedDevice {
  id: string;
  driver: string;
  device: Device;
  /** Other nodes can use it too. */
  isShared: boolean;
}

/** Says what podflight cannot decide. */
export class Undecided extends Error {
  constructor(readonly gap: Gap) {
    super(gap.reason);
  }
}

export class Allocator {
  private steps = 0;
  private readonly matches = new Map<DeviceChoice, Map<OfferedDevice['device'], boolean>>();

  constructor(private readonly view: ClusterView) {}

  /** The ids of the devices that the first solution takes. Undefined if there is none. May throw `Undecided`. */
  allocate(
    claims: readonly DeviceClaim[],
    offered: readonly OfferedDevice[],
    taken: ReadonlySet<string>,
  ): string[] | undefined {
    const [unsupported] = claims.flatMap((claim) => claim.unsupported ?? erraticUseOfAll(claim) ?? []);
    if (unsupported)
      throw new Undecided(gapOf('not-modelled', `podflight does not model device requests with ${unsupported}`));
    const requests = claims.flatMap((claim) => claim.requests.map((choices) => ({ claim, choices })));
    const picks: { claim: DeviceClaim; choice: DeviceChoice; offer: OfferedDevice }[] = [];
    const isFree = (choice: DeviceChoice, { id }: OfferedDevice): boolean =>
      choice.adminAccess || (!taken.has(id) && !picks.some((pick) => pick.offer.id === id && !pick.choice.adminAccess));
    const keepsConstraints = (claim: DeviceClaim, choice: DeviceChoice, offer: OfferedDevice): boolean =>
      claim.constraints.every(({ requests: named = [], matchAttribute = '' }) => {
        const covers = ({ name }: DeviceChoice): boolean =>
          named.length === 0 || named.includes(name) || named.includes(name.split('/')[0] ?? '');
        if (!covers(choice)) return true;
        const value = attributeOf(offer, matchAttribute);
        return (
          value !== undefined &&
          picks.every(
            (pick) => pick.claim !== claim || !covers(pick.choice) || attributeOf(pick.offer, matchAttribute) === value,
          )
        );
      });
    const solve = (index: number): boolean => {
      const request = requests[index];
      if (!request) return true;
      const { claim, choices } = request;
      return choices.some((choice) => {
        const matching = offered.filter((offer) => this.selects(choice, offer));
        const wanted = choice.count ?? matching.length;
        const pool = choice.count === undefined ? matching : matching.filter((offer) => isFree(choice, offer));
        const pick = (from: number, left: number): boolean => {
          if (left === 0) return solve(index + 1);
          for (let at = from; at + left <= pool.length; at++) {
            this.spend();
            const offer = pool[at] as OfferedDevice;
            if (!isFree(choice, offer) || !keepsConstraints(claim, choice, offer)) continue;
            picks.push({ claim, choice, offer });
            if (pick(at + 1, left - 1)) return true;
            picks.pop();
          }
          return false;
        };
        return wanted > 0 && pick(0, wanted);
      });
    };
    return solve(0) ? picks.filter(({ choice }) => !choice.adminAccess).map(({ offer }) => offer.id) : undefined;
  }

  selects(choice: DeviceChoice, { driver, device }: OfferedDevice): boolean {
    const known = this.matches.get(choice) ?? new Map<Device, boolean>();
    this.matches.set(choice, known);
    const cached = known.get(device);
    if (cached !== undefined) return cached;
    const ofClass = this.view.getCached(DEVICE_CLASS, '', choice.deviceClassName)?.selectors ?? [];
    const isMatch = [...ofClass, ...choice.selectors].every((expression) => this.evaluate(expression, driver, device));
    if (isMatch && device.unsupported)
      throw new Undecided(gapOf('not-modelled', `podflight does not model devices with ${device.unsupported}`));
    known.set(device, isMatch);
    return isMatch;
  }

  private evaluate(expression: string, driver: string, device: Device): boolean {
    const { deviceSelectors } = this.view;
    deviceSelectors.isWanted = true;
    this.spend();
    const result = deviceSelectors.compile?.(expression)(driver, device) ?? 'the CEL library is not loaded';
    if (typeof result === 'boolean') return result;
    throw new Undecided(gapOf('not-modelled', `a device selector could not be evaluated: ${result}`));
  }

  private spend(): void {
    if (++this.steps > MOST_STEPS)
      throw new Undecided(gapOf('too-large', `the search for devices stopped after ${MOST_STEPS} steps`));
  }
}

/**
 * With a constraint, one node whose devices break it stops the scheduling of the pod on all nodes. In a later choice,
 * the scheduler of 1.34 can refuse devices that fit.
 */
function erraticUseOfAll({ requests, constraints }: DeviceClaim): string | undefined {
  const isAll = ({ count }: DeviceChoice): boolean => count === undefined;
  if (constraints.length > 0 && requests.flat().some(isAll)) return 'both allocationMode: All and a constraint';
  return requests.some((choices) => choices.slice(1).some(isAll)) ? 'allocationMode: All in a later choice' : undefined;
}

/** The attribute's type and value as text. */
function attributeOf({ driver, device: { attributes = {} } }: OfferedDevice, key: string): string | undefined {
  const value =
    attributes[key] ?? (key.startsWith(`${driver}/`) ? attributes[key.slice(driver.length + 1)] : undefined);
  return value && JSON.stringify(value);
}
