import { existsSync } from 'node:fs';
import type { NotChecked } from '../checks/finding.js';
import type { ApiClient } from '../sources/api/client.js';
import type { LoadedPolicy } from '../sources/policy-file/loaded-policy.js';
import { InputError } from '../util/errors.js';
import type { ClusterSource } from './cluster-source.js';

/** The value of `--policy` that stands for the policy of the cluster's own webhook. */
const INSTALLED = 'installed';

export interface InstalledPolicy {
  /** The connection that was opened for it. */
  client?: ApiClient;
  /** Absent if the run uses another policy. */
  policy?: LoadedPolicy;
  notChecked: NotChecked[];
}

/** A policy file with that name keeps its meaning. */
export function asksForInstalledPolicy({ policy }: { policy?: string }): boolean {
  return policy === INSTALLED && !existsSync(INSTALLED);
}

/**
 * Reads the installed webhook's policy if `--policy installed` asks for it. With `isPreferred` it also does so when no
 * policy is named, and a failure is then only a note.
 */
export async function openInstalledPolicy(
  settings: ClusterSource & { policy?: string },
  isPreferred: boolean,
): Promise<InstalledPolicy> {
  const isRequired = asksForInstalledPolicy(settings);
  if (isRequired && !settings.live) throw new InputError(`--policy ${INSTALLED} needs a live cluster`);
  if (!isRequired && !(isPreferred && settings.live && settings.policy === undefined)) return { notChecked: [] };

  const client = await (await import('../sources/api/connect.js')).connect(settings);
  try {
    const policy = await (await import('../sources/policy-file/installed.js')).readInstalledPolicy(client);
    if (!policy && isRequired) throw new InputError('no podflight webhook is registered in the cluster');
    const reason = "what nodes trust, since the installed policy names files that only the webhook's pods have";
    return {
      client,
      policy,
      notChecked: policy?.lacksTrustFiles ? [{ check: 'images', cause: 'hidden', reason }] : [],
    };
  } catch (error) {
    if (error instanceof InputError && !isRequired) {
      return { client, notChecked: [{ cause: 'hidden', reason: `the installed webhook's policy: ${error.message}` }] };
    }
    client.close();
    throw error instanceof InputError ? new InputError(`cannot use the installed policy: ${error.message}`) : error;
  }
}
