// Connects by a kubeconfig, or else by the pod's ServiceAccount. Upstream: k8s.io/client-go, `InClusterConfig` in
// rest/config.go.

import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { messageOf } from '../../util/errors.js';
import { ApiError } from './api-error.js';
import { ApiClient } from './client.js';
import { kubeconfigCredentials, serviceAccountCredentials } from './credentials.js';
import { chooseContext, defaultKubeconfigs } from './kubeconfig.js';
import type { Connection } from './transport.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface ConnectOptions {
  /** By default `$KUBECONFIG`, `~/.kube/config`, then the pod's ServiceAccount. No address is ever guessed. */
  kubeconfig?: string;
  context?: string;
}

/** Loads the credentials, and sends no request yet. */
export async function connect({ kubeconfig, context }: ConnectOptions = {}): Promise<ApiClient> {
  const files = kubeconfig ? [kubeconfig] : defaultKubeconfigs();
  const connection = files.length > 0 ? fromKubeconfig(files, context) : context ? undefined : inCluster();
  if (!connection) throw new ApiError('found no cluster to connect to: pass --kubeconfig or set KUBECONFIG');
  try {
    await connection.credentials();
  } catch (error) {
    throw new ApiError(`cannot load the credentials for ${connection.server}: ${messageOf(error).trim()}`);
  }
  return new ApiClient(connection);
}

function fromKubeconfig(files: readonly string[], context?: string): Connection {
  const chosen = chooseContext(files, context);
  return {
    server: chosen.cluster.server,
    context: chosen.name,
    namespace: chosen.namespace,
    credentials: kubeconfigCredentials(chosen),
  };
}

function inCluster(): Connection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, 'utf8').trim(),
    credentials: serviceAccountCredentials(SERVICE_ACCOUNT),
  };
}
