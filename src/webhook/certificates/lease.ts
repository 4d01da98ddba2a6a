import { type Installation, inTime, ownObject } from './installation.js';

const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };
const LEASE_SECONDS = 15;

interface LeaseSpec {
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  renewTime?: string;
}

/**
 * Takes or renews the Lease, unless another replica holds it. A replica takes it only while it has work to do, and then
 * lets it expire.
 */
export async function holdLease(installation: Installation, identity: string, nowMs: number): Promise<boolean> {
  const lease = await ownObject(installation, LEASE, installation.name);
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = (lease.spec ?? {}) as LeaseSpec;
  // A renewal far in the future came from a wrong clock, and must not block the others until then.
  const isHeld = Math.abs(nowMs - Date.parse(renewTime)) < leaseDurationSeconds * 1000;
  if (isHeld && holderIdentity !== identity) return false;

  const spec: LeaseSpec = {
    holderIdentity: identity,
    leaseDurationSeconds: LEASE_SECONDS,
    // The API takes exactly six decimals.
    renewTime: new Date(nowMs).toISOString().replace('Z', '000Z'),
  };
  await installation.client.update(LEASE, { ...lease, spec }, inTime());
  return true;
}
