import { createServer, type Server } from 'node:http';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import { readInput } from '../sources/files/text.js';
import { InputError } from '../util/errors.js';
import { type AppParts, createStatusApp, createWebhookApp } from '../webhook/app.js';
import { expiryMs, splitBundle } from '../webhook/certificates/key-pair.js';
import { type CertificateSource, openCertificates } from '../webhook/certificates/source.js';
import { requireClientCertificate } from '../webhook/client-certificate.js';
import { EventRecorder } from '../webhook/events.js';
import { close, createTlsServer, listen } from '../webhook/listen.js';
import { LoadShedder } from '../webhook/load-shedder.js';
import { Metrics } from '../webhook/metrics.js';
import { Reviewer } from '../webhook/reviewer.js';
import { VERSION } from './output.js';
import type { ServeFlags } from './serve.js';
import { type ServedCluster, serveCluster } from './serve-cluster.js';
import { servePolicy } from './serve-policy.js';

const DRAIN_SECONDS_IN_A_POD = 5;
const LAST_EVENTS_MS = 2000;
const LOG_BACKLOG_BYTES = 4 * 1024 * 1024;

/** What has been started so far. */
interface Running {
  isSynced: boolean;
  isDraining: boolean;
  servers: Server[];
  cluster?: ServedCluster;
  certificates?: CertificateSource;
  events?: EventRecorder;
}

/** Resolves once the webhook is ready. It then runs until a signal ends the process. */
export async function runServe(flags: ServeFlags): Promise<void> {
  if (flags.assumeComplete && !flags.cluster) throw new InputError('--assume-complete needs --cluster');
  if (flags.clientName && !flags.clientCa) throw new InputError('--client-name needs --client-ca');
  const clientCa = flags.clientCa ? await readClientCa(flags.clientCa) : undefined;
  const log = createLog(flags.logLevel);
  const running: Running = { isSynced: false, isDraining: false, servers: [] };
  const { parts, cluster } = await assemble(flags, running, log);
  stopOnSignals(flags, running, log);

  const open = (server: Server, port: number): Promise<number> => {
    running.servers.push(server);
    return listen(server, port, flags.host);
  };
  try {
    const statusServer = createServer(createStatusApp(parts));
    const metricsPort = flags.metricsPort === undefined ? undefined : await open(statusServer, flags.metricsPort);
    running.certificates = await openCertificates(flags, { client: cluster.client, log });
    const port = await open(createTlsServer(createWebhookApp(parts), running.certificates, clientCa), flags.port);
    log.info(
      { version: VERSION, port, metricsPort, policy: flags.policy, server: cluster.client?.server },
      'listening',
    );
  } catch (error) {
    for (const server of running.servers) server.close();
    throw error;
  }
  await cluster.sync();
  running.isSynced = true;
  log.info('ready');
}

async function assemble(
  flags: ServeFlags,
  running: Running,
  log: Logger,
): Promise<{ parts: AppParts; cluster: ServedCluster }> {
  const metrics = new Metrics({
    kinds: () => running.cluster?.kinds() ?? [],
    isReady: () => running.isSynced && !running.isDraining,
    certificateExpiry: () => running.certificates && expiryMs(running.certificates.current().cert),
  });
  collectDefaultMetrics({ register: metrics.registry });
  const served = await servePolicy(flags, metrics, log);
  const cluster = await serveCluster(flags, served, log);
  const { view, client, readObject } = cluster;
  running.cluster = cluster;
  if (client && flags.events) {
    const count = (result: string): void => metrics.events.inc({ result });
    running.events = new EventRecorder({ client, view, log, instance: hostname(), count });
  }
  const parts: AppParts = {
    reviewer: new Reviewer({ view, client, readObject, policy: served.policy, prober: served.prober }),
    isSynced: () => running.isSynced,
    isDraining: () => running.isDraining,
    authenticate: flags.clientCa ? requireClientCertificate(flags.clientName ?? []) : undefined,
    load: new LoadShedder(),
    events: running.events,
    metrics,
    log,
  };
  return { parts, cluster };
}

/** If nobody reads the output, lines are dropped: reviews never wait for it. */
function createLog(level: string): Logger {
  return pino(
    { level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    destination({ sync: false, maxLength: LOG_BACKLOG_BYTES }),
  );
}

async function readClientCa(file: string): Promise<string> {
  const certificates = splitBundle(await readInput(file));
  if (certificates.length === 0) throw new InputError('it holds no PEM certificate', { file });
  return certificates.join('');
}

/** A terminating pod gets requests until its Service's endpoints have caught up, so it goes on answering for a while. */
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
