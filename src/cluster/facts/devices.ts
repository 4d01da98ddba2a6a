import { nodeSelector } from '../../kube/schema/common.js';
import { each, integer, list, object, string, strings } from '../../kube/schema/schema.js';
import type { NodeSelector, Quantity } from '../../kube/types.js';
import type { Fields } from '../../util/json.js';
import { fieldsOf, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema, namespaced } from '../kind-descriptor.js';
import type { DEVICE_CLASS, RESOURCE_CLAIM, RESOURCE_CLAIM_TEMPLATE, RESOURCE_SLICE } from '../kind-names.js';
import { type FactMeta, withMeta } from './meta.js';
// Keeps the objects of Dynamic Resource Allocation: staging/src/k8s.io/api/resource/v1/types.go in kubernetes/kubernetes.
// The beta versions nest some fields differently, and are read too.

export interface DeviceClassFact extends FactMeta<typeof DEVICE_CLASS> {
  /** CEL expressions. */
  selectors: readonly string[];
  extendedResourceName?: string;
}

export interface Device {
  name: string;
  /** Each value is a map with one of the keys `int`, `bool`, `string` and `version`. */
  attributes?: Readonly<Record<string, Fields>>;
  capacity?: Readonly<Record<string, { value?: Quantity }>>;
  /** A feature of the device that podflight does not model. */
  unsupported?: string;
}

export interface ResourceSliceFact extends FactMeta<typeof RESOURCE_SLICE> {
  driver: string;
  pool: { name: string; generation?: number; resourceSliceCount?: number };
  /** Without this and `nodeSelector`, every node can use the devices. */
  nodeName?: string;
  nodeSelector?: NodeSelector;
  devices: readonly Device[];
}

export interface DeviceChoice {
  deviceClassName: string;
  selectors: readonly string[];
  /** Absent if it asks for all matching devices. */
  count?: number;
  adminAccess?: boolean;
  /** As constraints name it: `request` or `request/subrequest`. */
  name: string;
}

export interface DeviceClaim {
  /** For each request, its alternatives in order. */
  requests: readonly (readonly DeviceChoice[])[];
  constraints: readonly { requests?: readonly string[]; matchAttribute?: string }[];
  unsupported?: string;
}

export interface ResourceClaimTemplateFact extends FactMeta<typeof RESOURCE_CLAIM_TEMPLATE> {
  claim: DeviceClaim;
}

export interface ResourceClaimFact extends FactMeta<typeof RESOURCE_CLAIM> {
  claim: DeviceClaim;
  /** `devices` are as `deviceId` gives them. */
  allocation?: { devices: readonly string[]; nodeSelector?: NodeSelector };
  /** The names of the pods that use it. */
  reservedFor: readonly string[];
}

/** Tests a device. Gives the reason as text if the selector cannot be evaluated. */
export type DeviceTest = (driver: string, device: Device) => boolean | string;

/** The runtime supplies `compile` once a review has set `isWanted`. */
export interface DeviceSelectors {
  compile?(expression: string): DeviceTest;
  isWanted?: true;
}

export const deviceId = (driver: unknown, pool: unknown, device: unknown): string => `${driver}/${pool}/${device}`;

const expressionsOf = (selectors: unknown): string[] =>
  mapsOf(selectors).map(({ cel }) => String(valueAt(cel, 'expression') ?? ''));
const firstSet = (fields: Fields, names: string): string | undefined =>
  names.split(' ').find((name) => fields[name] && (!Array.isArray(fields[name]) || fields[name].length > 0));

function projectClaim(spec: unknown): DeviceClaim {
  const { requests, constraints } = fieldsOf(valueAt(spec, 'devices'));
  const alternatives = mapsOf(requests).map((request) =>
    mapsOf(request.firstAvailable).length > 0
      ? mapsOf(request.firstAvailable).map((one): Fields => ({ ...one, name: `${request.name}/${one.name}` }))
      : [{ ...fieldsOf(request.exactly ?? request), name: request.name } as Fields],
  );
  const unknownMode = alternatives
    .flat()
    .find(({ allocationMode = 'All' }) => !/^(All|ExactCount)$/.test(String(allocationMode)));
  return {
    requests: alternatives.map((choices) =>
      choices.map(({ name, deviceClassName, selectors, allocationMode, count, adminAccess }) => ({
        name: String(name),
        deviceClassName: String(deviceClassName ?? ''),
        selectors: expressionsOf(selectors),
        count: allocationMode === 'All' ? undefined : Number(count) || 1,
        adminAccess: adminAccess === true || undefined,
      })),
    ),
    constraints: mapsOf(constraints).map((one) => ({
      requests: textsOf(one.requests),
      matchAttribute: textOf(one.matchAttribute),
    })),
    unsupported: unknownMode
      ? 'that allocationMode'
      : [...alternatives.flat(), ...mapsOf(constraints)]
          .map((one) => firstSet(one, 'capacity distinctAttribute'))
          .find(Boolean),
  };
}

const GROUP_VERSION = 'resource.k8s.io/v1';
const selectors = list(object({ cel: object({ expression: string }) }));
const choice = { deviceClassName: string, selectors, count: integer };
const claimSpec = object({
  devices: object({
    requests: list(object({ ...choice, exactly: object(choice), firstAvailable: list(object(choice)) })),
  }),
});
const claim = object(
  {},
  { requests: list(list(object({}, { selectors: strings }))), constraints: list(object({ requests: strings })) },
);

export const DEVICE_CLASS_KIND: KindDescriptor<DeviceClassFact> = {
  ...clusterWide(GROUP_VERSION, 'deviceclasses'),
  project: (meta, { spec }) =>
    withMeta(meta, {
      selectors: expressionsOf(valueAt(spec, 'selectors')),
      extendedResourceName: textOf(valueAt(spec, 'extendedResourceName')),
    }),
  objectFields: { spec: object({ selectors, extendedResourceName: string }) },
  factSchema: factSchema({ extendedResourceName: string }, { selectors: strings }),
};

export const RESOURCE_SLICE_KIND: KindDescriptor<ResourceSliceFact> = {
  ...clusterWide(GROUP_VERSION, 'resourceslices'),
  project(meta, raw) {
    const {
      driver = '',
      pool = { name: '' },
      nodeName,
      nodeSelector: selector,
      devices,
    } = fieldsOf(raw.spec) as Partial<ResourceSliceFact>;
    const projected = mapsOf(devices).map(({ name, basic, ...fields }): Device => {
      const { attributes, capacity, ...others } = fieldsOf(basic ?? fields) as Fields &
        Pick<Device, 'attributes' | 'capacity'>;
      return {
        name: String(name),
        attributes,
        capacity,
        unsupported: firstSet(others, 'consumesCounters allowMultipleAllocations taints nodeName nodeSelector'),
      };
    });
    return withMeta(meta, { driver, pool, nodeName, nodeSelector: selector, devices: projected });
  },
  objectFields: {
    spec: object({
      ...each('driver nodeName', string),
      nodeSelector,
      pool: object(each('generation resourceSliceCount', integer), { name: string }),
      devices: list(object({})),
    }),
  },
  factSchema: factSchema(
    { nodeName: string, nodeSelector },
    { driver: string, pool: object({}, { name: string }), devices: list(object({}, { name: string })) },
  ),
};

export const RESOURCE_CLAIM_TEMPLATE_KIND: KindDescriptor<ResourceClaimTemplateFact> = {
  ...namespaced(GROUP_VERSION, 'resourceclaimtemplates'),
  project: (meta, { spec }) => withMeta(meta, { claim: projectClaim(valueAt(spec, 'spec')) }),
  objectFields: { spec: object({ spec: claimSpec }) },
  factSchema: factSchema({}, { claim }),
};

export const RESOURCE_CLAIM_KIND: KindDescriptor<ResourceClaimFact> = {
  ...namespaced(GROUP_VERSION, 'resourceclaims'),
  project(meta, { spec, status }) {
    const { allocation, reservedFor } = fieldsOf(status);
    const results = mapsOf(valueAt(allocation, 'devices', 'results')).filter(({ adminAccess }) => !adminAccess);
    const devices = results.map(({ driver, pool, device }) => deviceId(driver, pool, device));
    return withMeta(meta, {
      claim: projectClaim(spec),
      allocation: allocation
        ? { devices, nodeSelector: valueAt(allocation, 'nodeSelector') as NodeSelector | undefined }
        : undefined,
      reservedFor: mapsOf(reservedFor).map(({ name }) => String(name)),
    });
  },
  objectFields: { spec: claimSpec, status: object({ allocation: object({ nodeSelector }) }) },
  factSchema: factSchema(
    { allocation: object({ nodeSelector }, { devices: strings }) },
    { claim, reservedFor: strings },
  ),
};
