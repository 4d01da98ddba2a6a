import { BUILT_IN_KINDS } from '../cluster/kinds.js';
import { PING_ANNOTATION, PING_ANSWER } from '../kube/ping.js';
import { selects } from '../kube/selectors.js';
import type { KubeObject } from '../kube/types.js';
import type { ApiClient } from '../sources/api/client.js';
import type { ConnectOptions } from '../sources/api/connect.js';
import { connect } from '../sources/api/connect.js';
import { findWebhook } from '../sources/policy-file/installed.js';

export interface PingSettings extends ConnectOptions {
  namespace?: string;
}

export interface PingResult {
  isAnswered: boolean;
  text: string;
}

const NAME = 'podflight-ping';

/** Shows whether the API server reaches the webhook. A webhook that fails open gives no other sign that it does not. */
export async function ping(settings: PingSettings): Promise<PingResult> {
  const client = await connect(settings);
  try {
    const namespace = settings.namespace ?? client.namespace ?? 'default';
    let answer: string | undefined;
    const onWarnings = (warnings: readonly string[]): void => {
      answer = warnings.map((warning) => new RegExp(`${PING_ANSWER} ([^"]+)`).exec(warning)?.[1]).find(Boolean);
    };
    // Another webhook may refuse the dry run, and podflight's answer still arrives.
    await client
      .create(BUILT_IN_KINDS.Deployment, probeIn(namespace), { dryRun: true, onWarnings })
      .catch((error: unknown) => {
        if (!answer) throw error;
      });
    if (answer) return { isAnswered: true, text: `The API server reached ${answer}.` };
    return {
      isAnswered: false,
      text: `The API server admitted a dry run without an answer from podflight. ${await causeOf(client, namespace)}`,
    };
  } finally {
    client.close();
  }
}

function probeIn(namespace: string): KubeObject {
  const labels = { app: NAME };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: NAME, namespace, annotations: { [PING_ANNOTATION]: 'true' } },
    spec: {
      replicas: 0,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: NAME, image: NAME }] } },
    },
  };
}

async function causeOf(client: ApiClient, namespace: string): Promise<string> {
  const webhook = await findWebhook(client);
  if (!webhook) return 'No podflight webhook is registered.';
  const labels = (await client.get(BUILT_IN_KINDS.Namespace, '', namespace))?.metadata?.labels ?? {};
  if (!selects(webhook.namespaceSelector ?? {}, labels))
    return `The webhook leaves out namespace ${namespace}: name another with -n.`;
  if (!webhook.clientConfig?.caBundle)
    return 'The webhook has no caBundle, so the API server does not trust its certificate.';
  return "Check that podflight's pods are ready, and that the control plane can reach their HTTPS port. A firewall, a NetworkPolicy or an overlay network can be in the way.";
}
