import { once } from 'node:events';
import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { dial, type Handshake, type Network } from './dialer.js';
import { codeOf, ProbeFailure } from './failure.js';

export interface Call {
  method: 'HEAD' | 'GET' | 'POST';
  url: URL;
  headers?: Readonly<Record<string, string>>;
  authorization?: string;
  body?: string;
  /** The longest body that is read. */
  maxBytes?: number;
}

export interface Reply {
  /** The host that gave it, after redirects. */
  host: string;
  status: number;
  headers: IncomingHttpHeaders;
  /** Empty unless the status is 200. */
  body: Buffer;
}

const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Keeps one origin's connection open between requests. */
class OriginAgent extends Agent {
  constructor(private readonly connect: () => Promise<Duplex>) {
    super({ keepAlive: true });
  }

  override createConnection(_options: unknown, done?: (error: Error | null, socket: Duplex) => void): undefined {
    this.connect().then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  }
}

/** Sends the HTTP requests of one probe at a time. If it verifies certificates, it also refuses plain HTTP. */
export class Transport {
  private readonly agents = new Map<string, Agent>();

  constructor(
    private readonly network: Network,
    readonly handshake: Handshake,
    /** That of the probe which uses the transport now. */
    public signal: AbortSignal,
  ) {}

  /** Follows redirects, except for a POST. The Authorization header is never sent to another origin. */
  async send(call: Call): Promise<Reply> {
    let { url } = call;
    for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
      const authorization = url.origin === call.url.origin ? call.authorization : undefined;
      const reply = await this.exchange({ ...call, url, authorization });
      const { location } = reply.headers;
      if (!REDIRECTS.has(reply.status) || !location || call.method === 'POST') return reply;
      if (!URL.canParse(location, url.href)) throw new ProbeFailure(`${url.host} redirected to an invalid URL`);
      url = new URL(location, url);
    }
    throw new ProbeFailure(`${call.url.host} redirected more than ${MOST_REDIRECTS} times`);
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private async exchange(call: Call): Promise<Reply> {
    const { method, url, headers, authorization, body, maxBytes = 0 } = call;
    const outgoing = request({
      agent: this.agentFor(url),
      method,
      path: url.pathname + url.search,
      headers: { host: url.host, 'user-agent': 'podflight', ...headers, ...(authorization && { authorization }) },
      signal: this.signal,
    });
    // An error after the headers can be ignored here, because reading the body reports it again.
    outgoing.on('error', () => {});
    // Without this listener, a 101 response would close the connection and report no error.
    outgoing.on('upgrade', (_response, socket) => {
      socket.destroy();
      outgoing.emit('error', new ProbeFailure(`${url.host} answered 101`));
    });
    let isAnswered = false;
    try {
      const [response] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
      isAnswered = true;
      const status = response.statusCode ?? 0;
      const isRead = method === 'HEAD' || status === 200;
      if (!isRead) response.destroy();
      const content = isRead ? await readBody(response, maxBytes, url.host) : Buffer.alloc(0);
      return { host: url.host, status, headers: response.headers, body: content };
    } catch (error) {
      if (error instanceof ProbeFailure) throw error;
      // The server may close an idle connection just as it is reused.
      if (outgoing.reusedSocket && !isAnswered && codeOf(error) === 'ECONNRESET') return this.exchange(call);
      const what = this.signal.aborted ? 'did not answer in time' : `broke off its answer (${codeOf(error)})`;
      throw new ProbeFailure(`${url.host} ${what}`);
    }
  }

  private agentFor(url: URL): Agent {
    if (url.protocol !== 'https:' && (url.protocol !== 'http:' || this.handshake.verify)) {
      throw new ProbeFailure('the registry pointed to an address that is not HTTPS');
    }
    const agent =
      this.agents.get(url.origin) ?? new OriginAgent(() => dial(url, this.network, this.handshake, this.signal));
    this.agents.set(url.origin, agent);
    return agent;
  }
}

async function readBody(response: IncomingMessage, maxBytes: number, host: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw new ProbeFailure(`${host} sent more than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function jsonOf({ body, host }: Reply): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(body.toString());
    if (typeof value === 'object' && value) return value as Record<string, unknown>;
  } catch {
    // The parser's message quotes the body.
  }
  throw new ProbeFailure(`${host} did not answer with a JSON object`);
}
