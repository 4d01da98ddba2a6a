import type { KubeObject } from '../../kube/types.js';
import { ApiError, parseAnswer } from './api-error.js';
import { parseObjectJson } from './object-json.js';

const SLICE_BYTES = 48 * 1024;
const ITEMS = '"items":[';
const LONGEST_FIRST_KEY = 32;

export interface ListMeta {
  resourceVersion?: string;
  continue?: string;
  remainingItemCount?: number;
}

interface ListPart {
  metadata?: ListMeta;
  items?: KubeObject[] | null;
}

/**
 * Parses one page of a list as it arrives, a few items at a time. A page of pods is megabytes: parsed whole, it would
 * hold up reviews and outlive the young generation.
 *
 * Items are cut apart where the text looks like the start of the first item. That can also match inside an item, but
 * then the brackets before the cut do not balance, the parse fails, and a later cut is tried.
 */
export class ListPage {
  metadata: ListMeta = {};
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private nextAttemptBytes = SLICE_BYTES;
  /** Set once the head is consumed, from when on what is pending starts with an item. */
  private boundary: Buffer | undefined;

  /** The items that this chunk completes. */
  add(chunk: Buffer): KubeObject[] {
    this.pending.push(chunk);
    this.pendingBytes += chunk.length;
    if (this.pendingBytes < this.nextAttemptBytes) return [];
    let text: Buffer = Buffer.concat(this.pending);
    if (!this.boundary) text = this.withoutHead(text);
    const cut = this.boundary ? text.lastIndexOf(this.boundary) : -1;
    const items = cut < 0 ? undefined : parsed<KubeObject[]>(`[${text.toString('utf8', 0, cut + 1)}]`);
    const rest = items ? text.subarray(cut + 2) : text;
    this.pending = [rest];
    this.pendingBytes = rest.length;
    this.nextAttemptBytes = Math.max(SLICE_BYTES, rest.length * 2);
    return items ?? [];
  }

  /** The remaining items. */
  end(): KubeObject[] {
    const text = Buffer.concat(this.pending).toString();
    const tail = parseAnswer<ListPart | null>(this.boundary ? `{${ITEMS}${text}` : text, parseObjectJson);
    if (tail?.items === undefined) throw new ApiError('the API server sent something that is not a list');
    this.metadata = tail.metadata ?? this.metadata;
    return tail.items ?? [];
  }

  private withoutHead(text: Buffer): Buffer {
    const found = text.indexOf(ITEMS);
    if (found < 0) return text;
    const start = found + ITEMS.length;
    const firstKey = /^\{"\w+":/.exec(text.toString('utf8', start, start + LONGEST_FIRST_KEY));
    const head = firstKey && parsed<ListPart>(`${text.toString('utf8', 0, start)}]}`);
    if (!head) return text;
    this.metadata = head.metadata ?? {};
    this.boundary = Buffer.from(`},${firstKey[0]}`);
    return text.subarray(start);
  }
}

function parsed<T>(text: string): T | undefined {
  try {
    return parseObjectJson(text) as T;
  } catch {
    return undefined;
  }
}
