import data from '../../policies/knowledge/storage-drivers.json' with { type: 'json' };
import type { Entry } from './entry.js';
import { withDeclared } from './entry.js';

/** A CSI driver. policies/policy.schema.json describes each field. */
export interface StorageDriver extends Entry {
  driver: string;
  inTreeVolume?: string;
  inTreeProvisioner?: string;
  migratedSince?: string;
  sharesOnlyBlockDevices?: boolean;
}

export interface DeclaredDrivers {
  storageDrivers?: readonly StorageDriver[];
}

const BUILT_IN_DRIVERS: readonly StorageDriver[] = data.storageDrivers;

/** The CSI driver that replaces an in-tree volume type or provisioner under CSI migration. */
export function migratedDriver(
  { storageDrivers }: DeclaredDrivers,
  inTreeName: string | undefined,
): string | undefined {
  if (inTreeName === undefined) return undefined;
  const drivers = withDeclared(BUILT_IN_DRIVERS, storageDrivers);
  return drivers.find(
    ({ inTreeVolume, inTreeProvisioner }) => inTreeName === inTreeVolume || inTreeName === inTreeProvisioner,
  )?.driver;
}

/** The first version of Kubernetes that needs the driver for in-tree volumes. Undefined if every version does. */
export function migratedSince({ storageDrivers }: DeclaredDrivers, name: string): string | undefined {
  return withDeclared(BUILT_IN_DRIVERS, storageDrivers).find(({ driver }) => driver === name)?.migratedSince;
}

export function sharesOnlyBlockDevices({ storageDrivers }: DeclaredDrivers, provisioner: string): boolean {
  return withDeclared(BUILT_IN_DRIVERS, storageDrivers).some(
    (entry) => entry.sharesOnlyBlockDevices && [entry.driver, entry.inTreeProvisioner].includes(provisioner),
  );
}
