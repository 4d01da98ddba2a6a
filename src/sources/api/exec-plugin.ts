// Runs a kubeconfig's credential plugin. Upstream: k8s.io/client-go, plugin/pkg/client/auth/exec/exec.go.
// The client library's own runner gives the plugin no KUBERNETES_EXEC_INFO, and hides what it prints for the user.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Cluster } from '@kubernetes/client-node';
import { messageOf } from '../../util/errors.js';

export interface ExecConfig {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  provideClusterInfo?: boolean;
}

export interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** `config` is the cluster's extension for plugins. */
export async function runExecPlugin(exec: ExecConfig, cluster: Cluster, config: unknown): Promise<ExecStatus> {
  const { apiVersion, command, args, env, installHint, interactiveMode, provideClusterInfo } = exec;
  const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (interactiveMode === 'Always' && !interactive)
    throw new Error(`${command} needs a terminal, and standard input is none`);
  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster, config) : undefined };
  const child = spawn(command, args ?? [], {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env: {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    throw new Error([`cannot run ${command}: ${messageOf(error)}`, installHint].filter(Boolean).join('\n'));
  });
  if (status !== 0) throw new Error(`${command} exited with status ${status}`);
  try {
    const found: ExecStatus = JSON.parse(output).status;
    if (found.token || found.clientCertificateData) return found;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new Error(`${command} printed no ExecCredential with a token or a certificate`);
}

function clusterInfo(cluster: Cluster, config: unknown): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    config: config ?? null,
  };
}
