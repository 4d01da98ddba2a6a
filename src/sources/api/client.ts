// A small REST client for the Kubernetes API, like client-go's. Upstream: k8s.io/client-go, rest/request.go.

import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { KubeObject } from '../../kube/types.js';
import { ApiError, parseAnswer, statusOf } from './api-error.js';
import { Pacer } from './pacer.js';
import { type ApiRequest, type Connection, chunksOf, Transport, textOf } from './transport.js';

// Pages are small, because reviews wait while a page is parsed. 100 pods are nearly a megabyte.
const PAGE_SIZE = 100;
const THROTTLED_RETRIES = 3;
const NEWLINE = 10;

export interface Resource {
  apiVersion: string;
  plural: string;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ListOptions extends CallOptions {
  /** Every namespace if absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

type PageOptions = ListOptions & { limit: number; continue?: string };

export interface ListMeta {
  resourceVersion?: string;
  continue?: string;
  remainingItemCount?: number;
}

interface ListPage {
  metadata?: ListMeta;
  items?: KubeObject[] | null;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

type ErrorEvent = { type: 'ERROR'; object: { code?: number; message?: string } };

/** The Kubernetes API as plain JSON. A cluster-wide object's namespace is ''. Failures throw `ApiError`. */
export class ApiClient {
  readonly server: string;
  /** The name of the kubeconfig's context. */
  readonly context: string | undefined;
  /** The pod's own namespace, or the context's. */
  readonly namespace: string | undefined;
  private readonly transport: Transport;
  /** Long lists take turns. Parsed pages that wait for each other would outlive two collections, and then fill the heap. */
  private readonly inTurn = pLimit(1);

  constructor(connection: Connection) {
    this.server = connection.server;
    this.context = connection.context;
    this.namespace = connection.namespace;
    this.transport = new Transport(connection);
  }

  /** Undefined if it does not exist. */
  get(resource: Resource, namespace: string, name: string, options: CallOptions = {}): Promise<KubeObject | undefined> {
    return this.getPath(pathOf(resource, namespace, name), options);
  }

  async getPath<T>(path: string, { signal }: CallOptions = {}): Promise<T | undefined> {
    try {
      return await this.call<T>({ path, signal });
    } catch (error) {
      if (statusOf(error) === 404) return undefined;
      throw error;
    }
  }

  create(
    resource: Resource,
    object: KubeObject,
    { signal, dryRun, onWarnings }: CallOptions & { dryRun?: true } & Pick<ApiRequest, 'onWarnings'> = {},
  ): Promise<KubeObject> {
    const path = pathOf(resource, object.metadata?.namespace) + (dryRun ? '?dryRun=All' : '');
    return this.call({ method: 'POST', path, body: object, signal, onWarnings });
  }

  /** Fails with status 409 if the object's `resourceVersion` is not the stored one. */
  update(resource: Resource, object: KubeObject, { signal }: CallOptions = {}): Promise<KubeObject> {
    const path = pathOf(resource, object.metadata?.namespace, object.metadata?.name);
    return this.call({ method: 'PUT', path, body: object, signal });
  }

  /** A server-side apply. */
  apply(
    resource: Resource,
    namespace: string,
    name: string,
    body: unknown,
    { dryRun, signal }: CallOptions & { dryRun?: boolean } = {},
  ): Promise<KubeObject> {
    const path = pathOf(resource, namespace, name);
    const query = { dryRun: dryRun ? 'All' : undefined, fieldManager: 'podflight' };
    return this.call({ method: 'PATCH', path, query, body, contentType: 'application/apply-patch+yaml', signal });
  }

  /**
   * Calls `take` for each item, page by page, and yields to the event loop. Returns the resourceVersion to watch from.
   */
  async listEach(
    resource: Resource,
    options: ListOptions,
    take: (item: KubeObject) => void,
    onPage?: (page: ListMeta) => void,
  ): Promise<string> {
    let page: ListMeta = {};
    for (let refusals = 0; ; ) {
      try {
        const body = await this.fetchPage(resource, { ...options, limit: PAGE_SIZE, continue: page.continue });
        page = await this.inTurn(takeItems, body, take);
        onPage?.(page);
        if (!page.continue) return page.resourceVersion ?? '';
        refusals = 0;
      } catch (error) {
        if (!(error instanceof ApiError) || error.status !== 429 || ++refusals > THROTTLED_RETRIES) throw error;
        await sleep(error.retryAfterMs ?? 1000, undefined, { signal: options.signal });
      }
    }
  }

  async listPage(resource: Resource, options: PageOptions, take: (item: KubeObject) => void): Promise<ListMeta> {
    return takeItems(await this.fetchPage(resource, options), take);
  }

  /**
   * Calls `take` for each event until the server ends the watch. An ERROR event throws, with its code as the status.
   */
  async watch(
    resource: Resource,
    { namespace, signal, ...rest }: ListOptions & { resourceVersion: string; timeoutSeconds: number },
    take: (event: WatchEvent) => void,
  ): Promise<void> {
    const query = { watch: 'true', allowWatchBookmarks: 'true', ...rest };
    const pacer = new Pacer();
    let partial: Buffer[] = [];
    for await (const chunk of this.transport.stream({ path: pathOf(resource, namespace), query, signal })) {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        const text = Buffer.concat([...partial, chunk.subarray(0, end)]).toString();
        partial = [];
        for (const line of text.split('\n')) if (line) take(eventOf(line));
      }
      if (end < chunk.length) partial.push(chunk.subarray(end));
      if (pacer.isDue()) await pacer.rest();
    }
    if (partial.length > 0) take(eventOf(Buffer.concat(partial).toString()));
  }

  close(): void {
    this.transport.close();
  }

  private fetchPage(resource: Resource, { namespace, signal, ...query }: PageOptions): Promise<Buffer[]> {
    return chunksOf(this.transport.stream({ path: pathOf(resource, namespace), query, signal }));
  }

  private async call<T>(request: ApiRequest): Promise<T> {
    return parseAnswer<T>(textOf(await chunksOf(this.transport.stream(request))));
  }
}

/** Empties the body and the page as it goes, so that the next minor collection frees them. */
async function takeItems(body: Buffer[], take: (item: KubeObject) => void): Promise<ListMeta> {
  const pacer = new Pacer();
  const page = parseAnswer<ListPage | null>(textOf(body.splice(0)));
  if (page?.items === undefined) throw new ApiError('the API server sent something that is not a list');

  while (page.items?.length) {
    if (pacer.isDue()) await pacer.rest();
    take(page.items.shift() as KubeObject);
  }
  return page.metadata ?? {};
}

function eventOf(line: string): WatchEvent {
  const event = parseAnswer<WatchEvent | ErrorEvent>(line);
  if (event.type === 'ERROR') throw new ApiError(`the watch failed: ${event.object.message}`, event.object.code);
  return event;
}

export function apiRoot(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

function pathOf({ apiVersion, plural }: Resource, namespace?: string, name?: string): string {
  const scope = namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${apiRoot(apiVersion)}${scope}/${plural}${name === undefined ? '' : `/${segment(name)}`}`;
}

/** Names come from manifests, and one such as `..` must not lead to another path. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new ApiError(`${JSON.stringify(name)} cannot be an object's name`);
  return encodeURIComponent(name);
}
