import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../../util/errors.js';
import { proxyFor } from '../registry/proxy.js';
import type { ExecStatus } from './exec-plugin.js';
import { runExecPlugin } from './exec-plugin.js';
import type { ChosenContext, KubeconfigCluster, KubeconfigUser } from './kubeconfig.js';

// How long credentials are reused. A rotated token file is soon read.
const REUSE_MS = 10_000;

/** Gives the TLS options and headers for a request. */
export type Credentials = () => Promise<RequestOptions>;

/** The credentials of a kubeconfig's context. */
export function kubeconfigCredentials({ cluster, user }: ChosenContext): Credentials {
  const proxyUrl = cluster.proxyUrl ?? environmentProxy(new URL(cluster.server));
  let issued: ExecStatus | undefined;
  return reused(async () => {
    // As in kubectl, a plugin's answer without an expiry lasts for the whole run.
    if (user.exec && (!issued || Date.parse(issued.expirationTimestamp ?? '') <= Date.now())) {
      issued = await runExecPlugin(user.exec, cluster, cluster.execConfig);
    }
    const token = (issued?.token ?? (user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token))?.trim();
    const options: RequestOptions = {
      ca: pemOf(cluster.caFile, cluster.caData),
      rejectUnauthorized: !cluster.skipTLSVerify,
      servername: cluster.tlsServerName,
      cert: issued?.clientCertificateData ?? pemOf(user.certFile, user.certData),
      key: issued?.clientKeyData ?? pemOf(user.keyFile, user.keyData),
      auth: user.username && `${user.username}:${user.password}`,
      headers: { ...user.impersonation, ...(token && { Authorization: `Bearer ${token}` }) },
    };
    requireUsable(options);
    if (proxyUrl || user.authProvider) await addProxyAndProvider(options, { ...cluster, proxyUrl }, { ...user, token });
    return options;
  });
}

/** Without this, the first request would fail with a message from OpenSSL that names no setting. */
function requireUsable({ ca, cert, key }: RequestOptions): void {
  if (ca && !String(ca).includes('-----BEGIN ')) throw new Error('the certificate-authority is not in PEM format');
  try {
    if (cert) createSecureContext({ cert, key });
  } catch (error) {
    throw new Error(`the client-certificate and the client-key are not a pair in PEM format (${messageOf(error)})`);
  }
}

function pemOf(file: string | undefined, base64: string | undefined): Buffer | undefined {
  return file ? readFileSync(file) : base64 ? Buffer.from(base64, 'base64') : undefined;
}

/** Only a proxy and an `auth-provider` need the whole client library, which is large. */
async function addProxyAndProvider(
  options: RequestOptions,
  cluster: KubeconfigCluster,
  { name, authProvider, token }: KubeconfigUser,
): Promise<void> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  // kubectl accepts an http server, such as `kubectl proxy`. The library accepts one only with this setting.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  config.loadFromClusterAndUser({ ...cluster, skipTLSVerify }, { name, authProvider, token });
  await config.applyToHTTPSOptions(options);
  // The library's agent keeps no connection alive, so the transport uses its own unless there is a proxy.
  if (!cluster.proxyUrl) delete options.agent;
}

/** Like Go, this uses no proxy for this machine's own addresses. */
function environmentProxy({ protocol, hostname, port }: URL): string | undefined {
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname)) return undefined;
  const isTls = protocol === 'https:';
  return proxyFor(process.env, { host: hostname, port: Number(port) || (isTls ? 443 : 80) }, isTls)?.href;
}

/** The credentials that the kubelet mounts in a pod. */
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
