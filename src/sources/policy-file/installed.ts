// Reads the policy of the webhook that runs in a cluster: from its registration to its Deployment, and from that to
// its ConfigMap.

import { posix } from 'node:path';
import { BUILT_IN_KINDS } from '../../cluster/kinds.js';
import type { KubeObject, LabelSelector } from '../../kube/types.js';
import { shippedPolicy, withRegistryTrust } from '../../policy/policy.js';
import { isMode } from '../../policy/shipped.js';
import { InputError } from '../../util/errors.js';
import { statusOf } from '../api/api-error.js';
import type { ApiClient } from '../api/client.js';
import { caBundle } from '../registry/ca-bundle.js';
import type { LoadedPolicy } from './loaded-policy.js';

const REGISTRATIONS = { apiVersion: 'admissionregistration.k8s.io/v1', plural: 'validatingwebhookconfigurations' };
const WEBHOOK_NAME = 'validate.podflight.io';
// Where the chart puts these in its ConfigMap.
const POLICY_KEY = 'policy.yaml';
const REGISTRY_CA_KEY = 'registry-ca.crt';

export interface RawWebhook {
  name: string;
  namespaceSelector?: LabelSelector;
  clientConfig?: { caBundle?: string; service?: { namespace: string; name: string } };
}

interface RawPodSpec {
  containers?: { args?: string[]; volumeMounts?: { name: string; mountPath: string }[] }[];
  volumes?: { name: string; configMap?: { name?: string } }[];
}

/** A shipped policy, or a key of a ConfigMap. */
type Location = { shipped: LoadedPolicy } | { configMap: string; key: string };

/** Undefined if no podflight webhook is registered. Throws an InputError if there is one, and its policy cannot be read. */
export async function readInstalledPolicy(client: ApiClient): Promise<LoadedPolicy | undefined> {
  const webhook = await findWebhook(client);
  if (!webhook) return undefined;
  const { namespaceSelector = {}, clientConfig } = webhook;
  if (!clientConfig?.service)
    throw new InputError('the webhook is registered by a URL, so it runs outside the cluster');
  const { namespace, name } = clientConfig.service;
  const installed = (policy: LoadedPolicy, where: string): LoadedPolicy => ({
    ...policy,
    name: `installed (${where})`,
    webhookNamespaces: namespaceSelector,
    // A cluster must not be able to point probes at the machine of the person who reads it.
    probes: { deny: policy.probes?.deny },
  });
  const deployment = await client.get(BUILT_IN_KINDS.Deployment, namespace, name).catch(undefinedIfForbidden);
  const location = deployment ? locationIn(deployment) : { configMap: name, key: POLICY_KEY };
  if ('shipped' in location)
    return installed(location.shipped, `${location.shipped.name}, Deployment ${namespace}/${name}`);

  const where = `ConfigMap ${namespace}/${location.configMap}`;
  const configMap = await client.get(BUILT_IN_KINDS.ConfigMap, namespace, location.configMap).catch(refused(where));
  const files = (configMap?.data ?? {}) as Record<string, string | undefined>;
  const text = files[location.key];
  if (text === undefined)
    throw new InputError(`${where} ${configMap ? `has no key ${location.key}` : 'does not exist'}`);
  const { parsePolicy } = await import('./parse.js');
  const policy = await parsePolicy(text, where, { readsFiles: false });
  const ca = files[REGISTRY_CA_KEY];
  const trust = ca && !policy.lacksTrustFiles ? [{ host: '*', ca: [caBundle(ca, where)] }] : [];
  return installed(withRegistryTrust(policy, trust), where);
}

/** The registration of podflight's main webhook. */
export async function findWebhook(client: ApiClient): Promise<RawWebhook | undefined> {
  const found: RawWebhook[] = [];
  const take = (item: KubeObject): void => {
    found.push(...((item.webhooks ?? []) as RawWebhook[]).filter(({ name }) => name === WEBHOOK_NAME));
  };
  await client.listEach(REGISTRATIONS, {}, take).catch((error: unknown) => {
    if (statusOf(error) !== 404) refused('ValidatingWebhookConfigurations')(error);
  });
  if (found.length > 1) throw new InputError(`${found.length} podflight webhooks are registered`);
  return found[0];
}

function locationIn(deployment: KubeObject): Location {
  const { containers = [], volumes = [] } =
    (deployment.spec as { template?: { spec?: RawPodSpec } }).template?.spec ?? {};
  const { args = [], volumeMounts = [] } = containers.find((container) => container.args?.includes('serve')) ?? {};
  // If a flag is repeated, the last one counts.
  const words = args.flatMap((arg) =>
    arg.startsWith('--policy=') ? ['--policy', arg.slice('--policy='.length)] : arg,
  );
  const policy = (words.includes('--policy') && words[words.lastIndexOf('--policy') + 1]) || 'default';
  if (isMode(policy)) return { shipped: shippedPolicy(policy) };
  const mount = volumeMounts.find(({ mountPath }) => posix.join(mountPath, posix.basename(policy)) === policy);
  const configMap = volumes.find(({ name }) => name === mount?.name)?.configMap?.name;
  if (!configMap) throw new InputError(`the webhook reads ${policy}, which does not come from a ConfigMap`);
  return { configMap, key: posix.basename(policy) };
}

function undefinedIfForbidden(error: unknown): undefined {
  if (statusOf(error) !== 403) throw error;
}

function refused(what: string): (error: unknown) => never {
  return (error) => {
    throw statusOf(error) === 403 ? new InputError(`RBAC does not allow reading ${what}`) : error;
  };
}
