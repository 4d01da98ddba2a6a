import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import type { RegistryServer, RegistryTrust, ServerTrust } from '../../checks/images/registry-trust.js';
import { splitHostPort } from '../../kube/image-hosts.js';
import { readCaFile, readOrExplain } from './ca-bundle.js';

interface HostTable {
  ca?: string | string[];
  skip_verify?: boolean;
  override_path?: boolean;
  capabilities?: string[];
}

interface HostsFile extends HostTable {
  server?: string;
  host?: Record<string, HostTable>;
}

const DEFAULT_FOLDER = '_default';
const NODE_FOLDER = /^\/.*\/certs\.d\//;

/** The root of a server's API, from an address as containerd's settings write it. */
export function apiRoot(address: string, isWholePath = false): string {
  const text = address.includes('://') ? address : `https://${address}`;
  if (!/^https?:/.test(text) || !URL.canParse(text)) throw new Error(`"${address}" is not an http or https URL`);
  const { origin, pathname } = new URL(text);
  const path = pathname.replace(/\/$/, '');
  return origin + (isWholePath || path.endsWith('/v2') ? path : `${path}/v2`);
}

/** Reads a copy of containerd's `certs.d`. It applies to every registry: one without a folder gets `_default`. */
export function readCertsFolder(root: string): RegistryTrust[] {
  const folders = readOrExplain(root, (path) =>
    readdirSync(path).filter((name) => !name.startsWith('.') && statSync(join(path, name)).isDirectory()),
  );
  const named = folders
    .filter((folder) => folder !== DEFAULT_FOLDER)
    .map((folder) => ({ host: hostOf(folder), ...readHostFolder(root, folder) }));
  const fallback = folders.includes(DEFAULT_FOLDER) ? readHostFolder(root, DEFAULT_FOLDER) : {};
  return [...named, { host: '*', exceptHosts: named.map(({ host }) => host), ...fallback }];
}

function hostOf(folder: string): string {
  const { host, port = '443' } = splitHostPort(folder.replace(/_(\d+)_$/, ':$1'));
  return `${host}:${port}`;
}

function readHostFolder(root: string, name: string): Omit<RegistryTrust, 'host'> {
  const folder = join(root, name);
  const files = readOrExplain(folder, (path) => readdirSync(path));
  const file = join(folder, 'hosts.toml');
  const text = files.includes('hosts.toml') ? readOrExplain(file, (path) => readFileSync(path, 'utf8')) : '';
  if (!text) return { ca: files.filter((each) => each.endsWith('.crt')).map((each) => readCaFile(join(folder, each))) };
  // The file's paths are those on the node. A path under the node's certs.d is looked up in this copy.
  const locate = (path: string): string =>
    NODE_FOLDER.test(path) ? join(root, path.replace(NODE_FOLDER, '')) : resolve(folder, path);
  try {
    return trustOf(parseToml(text), name, locate);
  } catch (error) {
    throw new Error(`${file}: ${(error as Error).message.split('\n', 1)[0]}`);
  }
}

// Loaded on demand, since few policies name a certs.d.
function parseToml(text: string): HostsFile {
  const { parse } = createRequire(import.meta.url)('smol-toml') as { parse(text: string): HostsFile };
  return parse(text);
}

function trustOf(hosts: HostsFile, name: string, locate: (path: string) => string): Omit<RegistryTrust, 'host'> {
  const verification = ({ ca = [], skip_verify }: HostTable): ServerTrust => ({
    ca: [ca].flat().map((path) => readCaFile(locate(String(path)))),
    insecure: skip_verify === true,
  });
  const serverAt = (address: string, table: HostTable): RegistryServer => ({
    url: apiRoot(address, table.override_path),
    ...verification(table),
  });
  const mirrors = Object.entries(hosts.host ?? {})
    .filter(([, { capabilities }]) => !capabilities || capabilities.includes('pull'))
    .map(([address, table]) => ({
      ...serverAt(address, table),
      ...(table.capabilities?.includes('resolve') === false && { servesOnlyDigests: true as const }),
    }));
  const server = hosts.server ? serverAt(String(hosts.server), hosts) : undefined;
  if (server && !isOwnAddress(server.url, name)) return { mirrors, server };
  return { mirrors, ...verification(hosts), ...(server?.url.startsWith('http:') && { insecure: true }) };
}

function isOwnAddress(url: string, folder: string): boolean {
  const { host, pathname } = new URL(url);
  return pathname === '/v2' && hostOf(host.replace(/^registry-1\.(?=docker\.io$)/, '')) === hostOf(folder);
}
