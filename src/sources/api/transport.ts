import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { messageOf } from '../../util/errors.js';
import { ApiError } from './api-error.js';

const IDLE_TIMEOUT_MS = 60_000;

/** The address of an API server, and the credentials for it. */
export interface Connection {
  server: string;
  /** The name of the kubeconfig's context. */
  context?: string;
  /** The pod's own namespace, or the context's. */
  namespace?: string;
  /** TLS options and headers. Asked before each request, since tokens expire. */
  credentials(): Promise<RequestOptions>;
}

export interface ApiRequest {
  method?: string;
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
  /** Gets the answer's `Warning` headers. */
  onWarnings?(warnings: readonly string[]): void;
}

/** Authenticated HTTP to one API server, over kept-alive connections. */
export class Transport {
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(private readonly connection: Connection) {
    this.protocol = connection.server.startsWith('https:') ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS });
  }

  /** The body of a successful answer, as it arrives. */
  async *stream(request: ApiRequest): AsyncGenerator<Buffer> {
    try {
      const response = await this.send(request, await this.connection.credentials());
      request.onWarnings?.(response.headersDistinct.warning ?? []);
      if ((response.statusCode ?? 0) >= 300) throw await refusal(request, response);
      yield* response;
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const cause = request.signal?.aborted ? 'no answer in time' : messageOf(error);
      throw new ApiError(`cannot reach the API server at ${this.connection.server}: ${cause}`);
    }
  }

  close(): void {
    this.agent.destroy();
  }

  private send(request: ApiRequest, credentials: RequestOptions): Promise<IncomingMessage> {
    const { method = 'GET', body, contentType = 'application/json', signal } = request;
    const headers = {
      accept: 'application/json',
      'user-agent': 'podflight',
      ...(body === undefined ? {} : { 'content-type': contentType }),
      ...credentials.headers,
    };
    const options = { agent: this.agent, ...credentials, method, headers, signal };
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const outgoing = this.protocol.request(this.urlOf(request), options, (response) => {
        isAnswered = true;
        resolve(response);
      });
      // The `timeout` option is not used: a reused socket would keep the short timeout of a proxy's Keep-Alive header.
      outgoing.setTimeout(IDLE_TIMEOUT_MS, () => outgoing.destroy(new Error('no answer in time')));
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as it is reused.
        const isRace = !isAnswered && outgoing.reusedSocket && error.code === 'ECONNRESET' && method === 'GET';
        if (isRace) resolve(this.send(request, credentials));
        else reject(error);
      });
      outgoing.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  private urlOf({ path, query = {} }: ApiRequest): URL {
    const url = new URL(this.connection.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
    return url;
  }
}

export async function chunksOf(body: AsyncIterable<Buffer>): Promise<Buffer[]> {
  const all: Buffer[] = [];
  for await (const chunk of body) all.push(chunk);
  return all;
}

export const textOf = (chunks: readonly Buffer[]): string => Buffer.concat(chunks).toString();

async function refusal({ method = 'GET', path }: ApiRequest, response: IncomingMessage): Promise<ApiError> {
  const text = textOf(await chunksOf(response));
  let cause = response.statusMessage;
  try {
    cause = (JSON.parse(text) as { message?: string }).message ?? cause;
  } catch {
    // A proxy's error page says no more than its status line.
  }
  const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
  const message = `the API server answered ${response.statusCode} to ${method} ${path}: ${cause}`;
  return new ApiError(message, response.statusCode, retryAfterMs, cause);
}
