import type { KubeObject } from '../../kube/types.js';
import type { Resource } from '../../sources/api/client.js';
import { type Installation, inTime, secretName } from './installation.js';

/** podflight writes the caBundle only if this annotation names its Secret. Otherwise cert-manager or the user does. */
const INJECT_ANNOTATION = 'podflight.io/inject-ca-from';

const RESOURCES: readonly Resource[] = ['validating', 'mutating'].map((phase) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  plural: `${phase}webhookconfigurations`,
}));

interface Webhook {
  clientConfig: { caBundle?: string };
}

export interface Registration {
  resource: Resource;
  configuration: KubeObject;
}

function webhooksOf({ configuration }: Registration): Webhook[] {
  return (configuration.webhooks ?? []) as Webhook[];
}

/** An absent configuration is never created again, because deleting it is how podflight is turned off. */
export async function readRegistrations(installation: Installation): Promise<Registration[]> {
  const { client, namespace, name } = installation;
  const registrations: Registration[] = [];
  for (const resource of RESOURCES) {
    const configuration = await client.get(resource, '', name, inTime());
    if (configuration?.metadata?.annotations?.[INJECT_ANNOTATION] === `${namespace}/${secretName(installation)}`) {
      registrations.push({ resource, configuration });
    }
  }
  return registrations;
}

export function bundlesOf(registration: Registration): string[] {
  return webhooksOf(registration).map(({ clientConfig }) =>
    Buffer.from(clientConfig.caBundle ?? '', 'base64').toString(),
  );
}

/** Fails with status 409 if the configuration has changed since it was read. */
export async function inject({ client }: Installation, registration: Registration, bundle: string): Promise<void> {
  const caBundle = Buffer.from(bundle).toString('base64');
  const webhooks = webhooksOf(registration).map((webhook) => ({
    ...webhook,
    clientConfig: { ...webhook.clientConfig, caBundle },
  }));
  await client.update(registration.resource, { ...registration.configuration, webhooks }, inTime());
}
