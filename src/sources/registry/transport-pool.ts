import type { Handshake, Network } from './dialer.js';
import { Transport } from './transport.js';

const IDLE_MS = 2000;
const MOST_IDLE = 16;

interface Idle {
  registry: string;
  transport: Transport;
  timer: NodeJS.Timeout;
}

/**
 * Keeps a probe's connections open for a moment, because the next probe usually follows at once: for the image's
 * details, or for the next image of the same rollout. A TLS handshake costs more than the rest of a probe.
 */
export class TransportPool {
  private readonly idle = new Set<Idle>();

  constructor(private readonly network: Network) {}

  /** A connection is reused only with the settings by which it was verified. */
  take(registry: string, handshake: Handshake, signal: AbortSignal): Transport {
    for (const entry of this.idle) {
      const { verify, context } = entry.transport.handshake;
      if (entry.registry !== registry || verify !== handshake.verify || context !== handshake.context) continue;
      return Object.assign(this.remove(entry), { signal });
    }
    return new Transport(this.network, handshake, signal);
  }

  giveBack(registry: string, transport: Transport): void {
    if (transport.signal.aborted || this.idle.size >= MOST_IDLE) transport.close();
    else {
      const entry: Idle = { registry, transport, timer: setTimeout(() => this.remove(entry).close(), IDLE_MS).unref() };
      this.idle.add(entry);
    }
  }

  close(): void {
    for (const entry of this.idle) this.remove(entry).close();
  }

  private remove(entry: Idle): Transport {
    clearTimeout(entry.timer);
    this.idle.delete(entry);
    return entry.transport;
  }
}
