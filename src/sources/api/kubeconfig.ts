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
import { load, YAMLException } from 'js-yaml';
import { InputError, messageOf } from '../../util/errors.js';

export interface KubeconfigUser extends User {
  tokenFile?: string;
  /** The headers that make requests count as another user's. */
  impersonation?: Record<string, string | string[]>;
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
  return { name, cluster, user, namespace: context.namespace };
}

function readKubeconfig(file: string): Kubeconfig {
  const beside = (path?: string): string | undefined => (path ? resolve(dirname(file), path) : undefined);
  try {
    // Like kubectl, this accepts an empty file and a repeated key. The library drops some fields.
    const raw = (load(readFileSync(file, 'utf8'), { json: true }) ?? {}) as RawKubeconfig;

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
    // The exception's own message quotes the lines around the fault, which may hold a token.
    if (error instanceof YAMLException) throw new InputError(error.reason, { file, line: error.mark.line + 1 });
    throw new InputError(`cannot read the kubeconfig: ${messageOf(error)}`, { file });
  }
}

function impersonationOf(user: RawUser): Record<string, string | string[]> {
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
  return Object.fromEntries(headers.filter(([, value]) => value?.length));
}
