// Finds and merges kubeconfig files as kubectl does. Upstream: k8s.io/client-go, tools/clientcmd/loader.go.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The library's main module takes 85 MB and most of a second to load.
import {
  type Cluster,
  type Context,
  newClusters,
  newContexts,
  newUsers,
  type User,
} from '@kubernetes/client-node/dist/config_types.js';

import { InputError, messageOf } from '../../util/errors.js';
import { parseDocuments } from '../files/documents.js';

export interface KubeconfigUser extends User {
  tokenFile?: string;
  /** The headers that make requests count as another user's. */
  impersonation?: Record<string, string[]>;
}

export interface KubeconfigCluster extends Cluster {
  /** What the cluster's entry tells credential plugins. */
  execConfig?: unknown;
}

export interface ChosenContext {
  name: string;
  cluster: KubeconfigCluster;
  user: KubeconfigUser;
  namespace?: string;
}

interface Kubeconfig {
  clusters: KubeconfigCluster[];
  users: KubeconfigUser[];
  contexts: Context[];
  currentContext?: string;
}

interface RawUser {
  as?: string;
  tokenFile?: string;
  'as-uid'?: string;
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]>;
}

interface RawKubeconfig {
  'current-context'?: string;
  contexts?: unknown;
  users?: { user?: RawUser }[];
  clusters?: { cluster?: { extensions?: { name: string; extension: unknown }[] } }[];
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

/** The files that kubectl would read. */
export function defaultKubeconfigs(): string[] {
  const named = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return (named.length > 0 ? named : [join(homedir(), '.kube', 'config')]).filter((file) => existsSync(file));
}

/** If several files define the same name, the first file wins, as in kubectl. */
export function chooseContext(files: readonly string[], wanted?: string): ChosenContext {
  const configs = files.map(readKubeconfig);
  const fail = (cause: string): never => {
    throw new InputError(cause, { file: files.join(delimiter) });
  };
  const named = <T extends { name: string }>(what: string, name: string, entries: T[]): T =>
    entries.find((entry) => entry.name === name) ?? fail(`the kubeconfig has no ${what} named "${name}"`);

  const name =
    wanted ??
    configs.find((config) => config.currentContext)?.currentContext ??
    fail('the kubeconfig has no current context: pass --context');
  const context = named(
    'context',
    name,
    configs.flatMap((config) => config.contexts),
  );
  const cluster = named(
    'cluster',
    context.cluster,
    configs.flatMap((config) => config.clusters),
  );
  const user = context.user
    ? named(
        'user',
        context.user,
        configs.flatMap((config) => config.users),
      )
    : { name: '' };
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    fail(`the server of cluster "${cluster.name}" is not an http or https URL`);
  }
  const fault = contradictionIn(cluster, user);
  if (fault) fail(fault);
  return { name, cluster, user, namespace: context.namespace };
}

/** Settings that kubectl refuses together. Upstream: tools/clientcmd/validation.go and transport/transport.go. */
function contradictionIn(cluster: KubeconfigCluster, user: KubeconfigUser): string | undefined {
  if (cluster.skipTLSVerify && (cluster.caFile || cluster.caData) && cluster.server.startsWith('https:'))
    return `the cluster "${cluster.name}" has both a certificate-authority and insecure-skip-tls-verify: remove one`;
  if ((user.certFile || user.certData) && !user.keyFile && !user.keyData)
    return `the user "${user.name}" has a client-certificate and no client-key`;
  const impersonated = Object.keys(user.impersonation ?? {});
  if (impersonated.length > 0 && !impersonated.includes('Impersonate-User'))
    return `the user "${user.name}" has as-groups, as-uid or as-user-extra, which also need "as"`;
  return undefined;
}

function readKubeconfig(file: string): Kubeconfig {
  const beside = (path?: string): string | undefined => (path ? resolve(dirname(file), path) : undefined);
  try {
    const { documents, errors } = parseDocuments(readFileSync(file, 'utf8'), file);
    if (errors[0]) throw errors[0];
    // The library drops some fields, so those are read from the parsed file.
    const raw = (documents[0]?.value ?? {}) as RawKubeconfig;

    return {
      clusters: newClusters(raw.clusters).map((cluster, position) => ({
        ...cluster,
        caFile: beside(cluster.caFile),
        execConfig: raw.clusters?.[position]?.cluster?.extensions?.find(({ name }) => name === EXEC_EXTENSION)
          ?.extension,
      })),
      users: newUsers(raw.users).map((user, position) => ({
        ...user,
        certFile: beside(user.certFile),
        keyFile: beside(user.keyFile),
        tokenFile: beside(raw.users?.[position]?.user?.tokenFile),
        impersonation: impersonationOf(raw.users?.[position]?.user ?? {}),
        exec: user.exec?.command?.includes('/') ? { ...user.exec, command: beside(user.exec.command) } : user.exec,
      })),
      contexts: newContexts(raw.contexts),
      currentContext: raw['current-context'],
    };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot read the kubeconfig: ${messageOf(error)}`, { file });
  }
}

function impersonationOf(user: RawUser): Record<string, string[]> {
  const extras = Object.entries(user['as-user-extra'] ?? {}).map(([key, values]) => [
    `Impersonate-Extra-${encodeURIComponent(key)}`,
    values,
  ]);
  const headers = [
    ['Impersonate-User', user.as],
    ['Impersonate-Uid', user['as-uid']],
    ['Impersonate-Group', user['as-groups']],
    ...extras,
  ];
  // Node sends each character of a header as one byte, and the API server reads those bytes as UTF-8.
  const bytesOf = (value: unknown): string => Buffer.from(String(value)).toString('latin1');
  return Object.fromEntries(
    headers.flatMap(([name, value]) => (value?.length ? [[name, [value].flat().map(bytesOf)]] : [])),
  );
}
