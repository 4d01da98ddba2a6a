import { createServer, type Server } from 'node:http';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import { declaredKindsOf } from '../checks/declared.js';
import type { ClusterWatch } from '../run/cluster-source.js';
import type { RuntimeSettings } from '../run/runtime.js';
import { openRuntime } from '../run/runtime.js';
import type { ApiClient } from '../sources/api/client.js';
import { readInput } from '../sources/files/text.js';
import { InputError } from '../util/errors.js';
import { VERSION } from '../util/version.js';
import { type AppParts, createStatusApp, createWebhookApp } from '../webhook/app.js';
import { expiryMs, splitBundle } from '../webhook/certificates/key-pair.js';
import type { CertificateOptions } from '../webhook/certificates/source.js';
import { type CertificateSource, openCertificates } from '../webhook/certificates/source.js';
import { requireClientCertificate } from '../webhook/client-certificate.js';
import { EventRecorder } from '../webhook/events.js';
import { close, createTlsServer, listen } from '../webhook/listen.js';
import { LoadShedder } from '../webhook/load-shedder.js';
import { createLog } from '../webhook/log.js';
import { MemoryGuard } from '../webhook/memory-guard.js';
import { Metrics } from '../webhook/metrics.js';
import { Reviewer } from '../webhook/reviewer.js';
import type { BackgroundFlags } from './serve-background.js';
import { backgroundWork } from './serve-background.js';

const DRAIN_SECONDS_IN_A_POD = 5;
const LAST_EVENTS_MS = 2000;

export interface ServeFlags extends CertificateOptions, BackgroundFlags, RuntimeSettings {
  events: boolean;
  host?: string;
  port: number;
  metricsPort?: number;
  clientCa?: string;
  clientName?: string[];
  drainSeconds?: number;
  logLevel: string;
}

/** What has been started so far. */
interface Running {
  isSynced: boolean;
  isDraining: boolean;
  servers: Server[];
  watch?: ClusterWatch;
  certificates?: CertificateSource;
  events?: EventRecorder;
  memory?: MemoryGuard;
}

/** Resolves once the webhook is ready. It then runs until a signal ends the process. */
export async function runServe(flags: ServeFlags): Promise<void> {
  if (flags.assumeComplete && !flags.cluster) throw new InputError('--assume-complete needs --cluster');
  if (flags.clientName && !flags.clientCa) throw new InputError('--client-name needs --client-ca');
  const clientCa = flags.clientCa ? await readClientCa(flags.clientCa) : undefined;

  const running: Running = { isSynced: false, isDraining: false, servers: [] };
  const metrics = new Metrics({
    kinds: () => running.watch?.statuses() ?? [],
    isReady: () => running.isSynced && !running.isDraining,
    neededMemory: () => running.memory?.neededBytes() ?? 0,
    certificateExpiry: () => running.certificates && expiryMs(running.certificates.current().cert),
  });
  collectDefaultMetrics({ register: metrics.registry });
  const log = createLog(flags.logLevel, () => metrics.droppedLogLines.inc());
  const { parts, client, startBackgroundWork } = await assemble(flags, running, log, metrics);
  stopOnSignals(flags, running, log);

  const open = (server: Server, port: number): Promise<number> => {
    running.servers.push(server);
    return listen(server, port, flags.host);
  };
  try {
    const statusServer = createServer(createStatusApp(parts));
    const metricsPort = flags.metricsPort === undefined ? undefined : await open(statusServer, flags.metricsPort);
    running.certificates = await openCertificates(flags, { client, log });
    const port = await open(createTlsServer(createWebhookApp(parts), running.certificates, clientCa), flags.port);
    log.info({ version: VERSION, port, metricsPort, policy: flags.policy, server: client?.server }, 'listening');
  } catch (error) {
    for (const server of running.servers) server.close();
    throw error;
  }
  await running.watch?.start();
  running.isSynced = true;
  log.info('ready');
  startBackgroundWork();
}

async function assemble(
  flags: ServeFlags,
  running: Running,
  log: Logger,
  metrics: Metrics,
): Promise<{ parts: AppParts; client?: ApiClient; startBackgroundWork(): void }> {
  const runtime = await openRuntime(
    { ...flags, live: !flags.cluster },
    {
      onProbe: (result) => metrics.probes.inc({ result }),
      watchPolicy: {
        onChange(reloaded) {
          cluster.view.declaredWorkloads = reloaded.declared.workloads;
          running.watch?.follow(declaredKindsOf(reloaded.declared));
          metrics.policyValid.set(1);
          metrics.policyReloads.inc({ result: 'loaded' });
          log.info({ policy: flags.policy }, 'reloaded the policy');
        },
        onError(error) {
          metrics.policyValid.set(0);
          metrics.policyReloads.inc({ result: 'failed' });
          log.error({ cause: error.message }, 'refused the changed policy; the last good one stays in force');
        },
      },
    },
  );
  const { policy, cluster, resolve } = runtime;
  const { view, client } = cluster;
  running.watch = cluster.watch(log);
  running.memory = new MemoryGuard(running.watch, log);
  running.memory.start();
  if (client && flags.events) {
    const count = (result: string): void => metrics.events.inc({ result });
    running.events = new EventRecorder({ client, view, log, instance: hostname(), count });
  }
  const { score, startBackgroundWork } = backgroundWork(flags, runtime, metrics, log);
  const parts: AppParts = {
    reviewer: new Reviewer({ view, client, reader: running.watch?.reader, policy, resolve }),
    isSynced: () => running.isSynced,
    isDraining: () => running.isDraining,
    authenticate: flags.clientCa ? requireClientCertificate(flags.clientName ?? []) : undefined,
    load: new LoadShedder(),
    events: running.events,
    score,
    metrics,
    log,
  };
  return { parts, client, startBackgroundWork };
}

async function readClientCa(file: string): Promise<string> {
  const certificates = splitBundle(await readInput(file));
  if (certificates.length === 0) throw new InputError('it holds no PEM certificate', { file });
  return certificates.join('');
}

/** A terminating pod gets requests until its Service's endpoints are updated, so it keeps answering for a while. */
function stopOnSignals(flags: ServeFlags, running: Running, log: Logger): void {
  const interrupt = new AbortController();
  const stop = async (drainSeconds: number): Promise<void> => {
    if (running.isDraining) return;
    running.isDraining = true;
    log.info({ drainSeconds }, 'shutting down');
    await sleep(drainSeconds * 1000, undefined, { signal: interrupt.signal }).catch(() => {});
    await Promise.all(running.servers.map(close));
    await Promise.race([running.events?.flush(), sleep(LAST_EVENTS_MS)]);
    process.exit(0);
  };
  const isInPod = process.env.KUBERNETES_SERVICE_HOST !== undefined;
  process.on('SIGTERM', () => stop(flags.drainSeconds ?? (isInPod ? DRAIN_SECONDS_IN_A_POD : 0)));
  process.once('SIGINT', () => {
    interrupt.abort();
    void stop(0);
  });
}
