import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { statusOf } from '../../sources/api/api-error.js';
import { type Installation, inTime, ownObject, secretName } from './installation.js';
import type { KeyPair } from './key-pair.js';
import { holdLease } from './lease.js';
import { bundlesOf, inject, readRegistrations } from './registrations.js';
import { isRepair, nextStep, pairToServe, takeStep } from './rotation.js';
import { type CertificateLog, type CertificateSource, failureLog, type Polling, pollingSource } from './serving.js';
import { bundleOf, readStored, withStored } from './stored.js';

const SECRET = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' };
const CONFLICT_RETRIES = 5;
const FIRST_RETRY_MS = 1000;

export interface Replica {
  installation: Installation;
  identity: string;
  now(): number;
  log: CertificateLog;
}

async function reconcileOnce({ installation, identity, now, log }: Replica, current?: KeyPair): Promise<KeyPair> {
  // Read the webhook configurations before the Secret. Writing a caBundle from an outdated Secret then fails the
  // resourceVersion check.
  const registrations = await readRegistrations(installation);
  const secret = await ownObject(installation, SECRET, secretName(installation));
  const situation = {
    stored: readStored(secret),
    bundles: registrations.flatMap(bundlesOf),
    hosts: [`${installation.name}.${installation.namespace}.svc`],
    nowMs: now(),
  };

  let { stored } = situation;
  const step = nextStep(situation);
  if (step && (isRepair(step) || (await holdLease(installation, identity, situation.nowMs)))) {
    stored = await takeStep(step, situation);
    await installation.client.update(SECRET, withStored(secret, stored), inTime());
    log.info({ step }, 'updated the certificate Secret');
  }

  const bundle = bundleOf(stored);
  for (const registration of registrations) {
    if (bundlesOf(registration).every((found) => found === bundle)) continue;
    await inject(installation, registration, bundle);
    log.info({ resource: registration.resource.plural }, 'wrote the caBundle');
  }
  if (!stored.leaf) throw new Error(`Secret ${secretName(installation)} holds no certificate`);
  return pairToServe(current, stored.leaf, situation);
}

/** Takes at most one rotation step, repairs the caBundles, and returns the pair to serve. Retries after a conflict. */
export async function reconcile(replica: Replica, current?: KeyPair): Promise<KeyPair> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await reconcileOnce(replica, current);
    } catch (error) {
      if (statusOf(error) !== 409 || conflicts === CONFLICT_RETRIES) throw error;
      await sleep(Math.random() * 20 * 2 ** conflicts);
    }
  }
}

/** Retries until there is a certificate. The API server may be down, or the install may not be complete yet. */
export async function openManaged(installation: Installation, polling: Polling): Promise<CertificateSource> {
  const replica = { installation, identity: hostname(), now: Date.now, log: polling.log };
  const report = failureLog(polling.log, 'no certificate yet; still trying');
  for (;;) {
    const first = await reconcile(replica).catch(report);
    if (first) return pollingSource(first, (current) => reconcile(replica, current), polling);
    await sleep(polling.pollMs ?? FIRST_RETRY_MS);
  }
}
