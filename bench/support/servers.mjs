import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { generate } from 'selfsigned';
import { planCluster } from '../cluster/generate.mjs';
import { PODFLIGHT, pathOf, startChild } from './measure.mjs';

const REGISTRY_NAME = 'registry.test';
const POLL_MS = 20;

export const folder = mkdtempSync(join(tmpdir(), 'podflight-bench-'));
const started = new Set();
process.on('exit', () => {
  for (const child of started) child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});

export function saved(name, content) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

const altNames = [
  { type: 7, ip: '127.0.0.1' },
  { type: 2, value: REGISTRY_NAME },
];
const pair = await generate([{ name: 'commonName', value: 'bench' }], {
  ...{ keyType: 'ec', algorithm: 'sha256' },
  extensions: [
    { name: 'basicConstraints', cA: true },
    { name: 'subjectAltName', altNames },
  ],
});
const tls = { cert: pair.cert, key: pair.private };
export const ca = pair.cert;
const caFile = saved('ca.crt', ca);

export const startFixedReply = async (options) => ({
  ...(await startChild('bench/support/fixed-reply.mjs', { tls, ...options })),
  ca,
});

export async function startCluster(size) {
  const server = await startChild('bench/cluster/api-server.mjs', { size, tls, registryName: REGISTRY_NAME });
  const kubeconfig = saved(`kubeconfig-${server.port}`, {
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'bench' },
    clusters: [
      { name: 'bench', cluster: { server: `https://127.0.0.1:${server.port}`, 'certificate-authority': caFile } },
    ],
    users: [{ name: 'bench', user: { token: 'none' } }],
    contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
  });
  return { ...server, kubeconfig, plan: planCluster(size, `${REGISTRY_NAME}:${server.port}`) };
}

/** What the chart passes to Node under a memory limit of this many MiB. */
export const heapFlags = (limit = 768) => [
  `--max-old-space-size=${Math.floor((limit - 96) * 0.9)}`,
  '--max-semi-space-size=8',
];

/** `podflight serve` with its defaults, probing only the stand-in registry. Resolves once it is ready. */
export async function startPodflight(
  kubeconfig,
  { isProbing = true, nodeArgs = heapFlags(), source = ['--kubeconfig', kubeconfig] } = {},
) {
  const policy = {
    apiVersion: 'podflight.io/v1',
    kind: 'Policy',
    extends: 'default',
    probes: { allow: [REGISTRY_NAME], allowLoopback: true },
  };
  const probing = isProbing
    ? ['--registry-ca', caFile, '--policy', saved('policy.json', policy)]
    : ['--no-probe-registries'];
  const flags = ['--host', '127.0.0.1', '--port', '0', '--tls-cert', caFile, '--tls-key', saved('tls.key', tls.key)];
  const log = saved('serve.log', '');
  const node = [
    ...nodeArgs,
    ...(process.env.BENCH_NODE_ARGS?.split(' ') ?? []),
    '--import',
    pathOf('demo/loopback-names.mjs'),
  ];
  const child = spawn(process.execPath, [...node, PODFLIGHT, 'serve', ...source, ...flags, ...probing], {
    stdio: ['ignore', openSync(log, 'a'), 'inherit'],
    env: { PATH: process.env.PATH },
  });
  started.add(child);
  const exited = once(child, 'exit');
  while (!readFileSync(log, 'utf8').includes('"ready"')) {
    if (child.exitCode !== null) throw new Error(`podflight serve exited with ${child.exitCode}`);
    await sleep(POLL_MS);
  }
  const port = Number(/"port":(\d+)/.exec(readFileSync(log, 'utf8'))[1]);
  return {
    ...{ port, ca, pid: child.pid },
    /** The sum of the series whose name and labels match. */
    async metric(pattern) {
      const [response] = await once(get(`https://127.0.0.1:${port}/metrics`, { ca }), 'response');
      return sumOf(await text(response), pattern);
    },
    /** A server that has given up a part of its view does less work, so its figures do not count. */
    async stop() {
      if ((await this.metric(/^podflight_memory_needed_bytes/)) > 0)
        throw new Error('serve gave up a part of its view');
      child.kill('SIGINT');
      return exited;
    },
  };
}

export function sumOf(metrics, pattern) {
  const lines = metrics.split('\n').filter((line) => !line.startsWith('#') && pattern.test(line));
  return lines.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}

/** The file of a snapshot of the generated cluster. Parts of one run share it through BENCH_SNAPSHOTS. */
export async function snapshotOf(size) {
  const file = join(process.env.BENCH_SNAPSHOTS ?? folder, `nodes-${size.nodes}.json`);
  if (existsSync(file)) return file;
  const { kubeconfig, stop } = await startCluster(size);
  try {
    execFileSync(process.execPath, [PODFLIGHT, 'snapshot', '--kubeconfig', kubeconfig, '--file', file]);
  } finally {
    stop();
  }
  return file;
}
