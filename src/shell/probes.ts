// Recognises commands that test whether a host is reachable, such as `nc`, `curl` and `nslookup`. These "probes" are
// not the kubelet's liveness or readiness probes.

import { hasAny, type Options, readOptions } from './options.js';
import { CONNECTION_ERROR, isKnown, NAMESPACE, UNKNOWN } from './values.js';

/**
 * What a probe needs from its host, from the strongest demand to the weakest: a `connection`, an `address` (which may
 * come from /etc/hosts), or a `record` in DNS. If one demand fails, the stronger ones fail too.
 */
export const DEMANDS = ['connection', 'address', 'record'] as const;

export type Demand = (typeof DEMANDS)[number];

export interface Probe {
  host: string;
  demand: Demand;
  isNslookup?: true;
  /** The command waits for a Job, and `host` is `name.namespace`. */
  isJob?: true;
}

/** A command that probes a host, with its exit status and output when the host is unreachable. */
export interface ProbeCall extends Probe {
  ok: boolean;
  output: string;
  /** The output when stderr is redirected to stdout. */
  outputWithErrors: string;
}

type Variable = (name: string) => string;
type Reader = (args: readonly string[], variable: Variable) => ProbeCall | undefined;

const ADDRESS = /^(?:[a-z][a-z0-9+]*:\/\/)?(?:[^/@]*@)?([^/:?@]+)(?::[^/,@]*)?(?:[/?]|$)/;
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'];

function call(address: string | undefined, demand: Demand, rest: Partial<ProbeCall> = {}): ProbeCall | undefined {
  const host = address && ADDRESS.exec(address)?.[1]?.toLowerCase();
  return host ? { host, demand, ok: false, output: UNKNOWN, outputWithErrors: UNKNOWN, ...rest } : undefined;
}

const only = (operands: readonly string[]): string | undefined => (operands.length === 1 ? operands[0] : undefined);

const netcat: Reader = (args) => {
  const options = readOptions(args, 'wpsiqxXIOTPefc', ['wait']);
  // With UDP, netcat reports success for any host.
  if (hasAny(options, 'l', 'u', 'U', 'x', 'listen', 'udp', 'proxy') || options.operands.length > 2) return undefined;
  return call(options.operands[0], 'connection', { output: '' });
};

const dig: Reader = (args) => {
  const { operands } = readOptions(args, 'bcfkpqtxy');
  if (operands.some((operand) => operand.startsWith('@'))) return undefined;
  const name = only(operands.filter((operand) => !/^(\+|(a|aaaa|srv|any|in)$)/i.test(operand)));
  // dig succeeds whenever the DNS server answers, even with "no such name".
  return call(name, 'record', { ok: true, output: operands.includes('+short') ? '' : UNKNOWN });
};

function httpCall({ operands }: Options, variable: Variable, output: string): ProbeCall | undefined {
  const mayGoElsewhere =
    PROXY_VARIABLES.some((name) => ![UNKNOWN, ''].includes(variable(name))) ||
    operands.some((operand) => operand.startsWith(UNKNOWN));
  const url = only(operands) ?? only(operands.filter((operand) => /^https?:\/\//.test(operand)));
  return mayGoElsewhere ? undefined : call(url, 'connection', { output, outputWithErrors: CONNECTION_ERROR });
}

const curl: Reader = (args, variable) => {
  const valuedLong = ['write-out', 'output', 'max-time', 'connect-timeout', 'retry', 'retry-delay', 'user', 'header'];
  const options = readOptions(args, 'owmHduXAebcTFKxEryYzCDPQtU', [...valuedLong, 'cacert', 'cert', 'key', 'data']);
  if (hasAny(options, 'x', 'K', 'proxy', 'config', 'resolve', 'connect-to', 'unix-socket')) return undefined;
  const format = options.named.get('w') ?? options.named.get('write-out') ?? '';
  const output = format.replace(/%\{(http|response)_code\}/g, '000').replace(/\\n$/, '');
  return httpCall(options, variable, /[%\\@]/.test(output) ? UNKNOWN : output);
};

const wget: Reader = (args, variable) => {
  const options = readOptions(args, 'OoTtUPYwea', [
    'timeout',
    'tries',
    'header',
    'user',
    'password',
    'output-document',
  ]);
  return hasAny(options, 'e', 'i') ? undefined : httpCall(options, variable, '');
};

function databaseClient(valued: string, output: string, hostVariable?: string): Reader {
  return (args, variable) => {
    const options = readOptions(args, valued, ['host']);
    const { named } = options;
    if (hasAny(options, 'socket', 'help', 'version')) return undefined;
    const url = args.find((arg) => /^(postgres(ql)?|rediss?|mongodb):\/\//.test(arg));
    // A connection string that we cannot read may name another host.
    const mayBeOverridden = args.some((arg) => !isKnown(arg) || arg.includes('host='));
    const fallback = hostVariable && !mayBeOverridden ? variable(hostVariable) : undefined;
    const host = named.get('h') || named.get('host') || fallback;
    // A host with a slash is the directory of a Unix socket, or starts with the name of a MongoDB replica set.
    return call(url ?? (host?.includes('/') ? undefined : host), 'connection', { output });
  };
}

const mysqlWithoutPassword = databaseClient('hPuDeS', '');
// `-p` takes a value only if the value is attached to it. `readOptions` cannot express that.
const mysql: Reader = (args, variable) =>
  mysqlWithoutPassword(
    args.filter((arg) => !arg.startsWith('-p')),
    variable,
  );
const redis = databaseClient('hpansuridDt', '');
const mongo = databaseClient('up', UNKNOWN);

function jobCall(name: string | undefined, { named }: Options): ProbeCall | undefined {
  const namespace = named.get('n') ?? named.get('namespace') ?? NAMESPACE;
  const found = name === undefined ? undefined : call(`${name}.${namespace}`, 'connection');
  return found && { ...found, isJob: true };
}

const kubectl: Reader = (args) => {
  const options = readOptions(args, 'nlfo', ['namespace', 'for', 'timeout', 'selector']);
  const [verb, target = '', separateName] = options.operands;
  const isElsewhere = hasAny(options, 'context', 'kubeconfig', 'server', 's');
  if (verb !== 'wait' || options.named.get('for') === 'delete' || isElsewhere) return undefined;
  const [kind = '', name = separateName] = target.split('/');
  return /^jobs?(\.batch)?$/i.test(kind) ? jobCall(name, options) : undefined;
};

/** The script of groundnuty/k8s-wait-for. */
const waitForScript: Reader = (args) => {
  const options = readOptions(args, 'nl', ['namespace']);
  const [kind = '', name] = options.operands;
  return /^job(-w[er])?$/.test(kind) ? jobCall(name, options) : undefined;
};

const READERS = new Map<string, Reader>(
  Object.entries({
    // A second operand is another name server.
    nslookup: (args) => call(only(args.filter((arg) => !arg.startsWith('-'))), 'record', { isNslookup: true }),
    host: (args) => call(only(readOptions(args, 'tWRNc').operands), 'record'),
    dig,
    getent: ([database = '', ...names]) =>
      /^a?hosts(v[46])?$/.test(database) ? call(only(names), 'address', { output: '' }) : undefined,
    ping: (args) => call(only(readOptions(args, 'cwWitsI').operands), 'address'),
    nc: netcat,
    ncat: netcat,
    netcat,
    curl,
    wget,
    pg_isready: databaseClient('hpUdt', UNKNOWN, 'PGHOST'),
    psql: databaseClient('hpUdcfvoFRPLT', '', 'PGHOST'),
    mysql,
    mysqladmin: mysql,
    mariadb: mysql,
    'mariadb-admin': mysql,
    'redis-cli': redis,
    'valkey-cli': redis,
    mongo,
    mongosh: mongo,
    kubectl,
    'wait_for.sh': waitForScript,
  } satisfies Record<string, Reader>),
);

export function probeCall(program: string, args: readonly string[], variable: Variable): ProbeCall | undefined {
  return READERS.get(program)?.(args, variable);
}

/** A connection to `host:port`, or to a URL's host. */
export function connectionTo(address: string | undefined): Probe | undefined {
  return call(address, 'connection');
}
