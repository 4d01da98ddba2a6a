import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import type { ChosenContext } from './kubeconfig.js';

// How long credentials are reused. A rotated token file is soon read, and a burst of requests runs an exec plugin once.
const REUSE_MS = 10_000;

/** Gives the TLS options and headers for a request. */
export type Credentials = () => Promise<RequestOptions>;

/** The credentials of a kubeconfig's context, as the Kubernetes client library applies them. */
export async function kubeconfigCredentials({ cluster, user }: ChosenContext): Promise<Credentials> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  // One KubeConfig serves the whole connection, because it caches an exec plugin's token until that expires.
  const config = new KubeConfig();
  // kubectl accepts an http server, such as `kubectl proxy`. The library accepts one only with this setting.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  return reused(async () => {
    const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token;
    config.loadFromClusterAndUser({ ...cluster, skipTLSVerify }, { ...user, token: token?.trim() });
    const options: RequestOptions = { rejectUnauthorized: true };
    await config.applyToHTTPSOptions(options);
    // The library's agent keeps no connection alive, so the transport uses its own unless there is a proxy.
    if (!cluster.proxyUrl) delete options.agent;
    return options;
  });
}

/** The credentials that the kubelet mounts in a pod. They need no client library, which is large. */
export function serviceAccountCredentials(folder: string): Credentials {
  return reused(async () => ({
    ca: readFileSync(`${folder}/ca.crt`, 'utf8'),
    rejectUnauthorized: true,
    headers: { Authorization: `Bearer ${readFileSync(`${folder}/token`, 'utf8').trim()}` },
  }));
}

function reused(read: Credentials): Credentials {
  let latest: Promise<RequestOptions> | undefined;
  let expiresAt = 0;
  return () => {
    if (!latest || performance.now() > expiresAt) {
      expiresAt = Number.POSITIVE_INFINITY;
      latest = read().finally(() => {
        expiresAt = performance.now() + REUSE_MS;
      });
    }
    return latest;
  };
}
