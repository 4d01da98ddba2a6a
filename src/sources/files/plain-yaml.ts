import type { Fields } from '../values.js';
import { resolvePlain } from './kubectl-schema.js';

// Most manifests use only block maps, block lists, one-line scalars and simple text blocks, which can be read much
// faster than by the full parser. That gets every other document and reports every error. A test holds the two equal.

const UNUSUAL_CHARACTER = /[^\n -~]/;
const DOCUMENT_START = /^---( +(#.*)?)?\n/;
const KEY = /[A-Za-z_][\w./-]*:(?![^ \n])/y;
const QUOTED = /^(?:'([^']*)'|"([^"\\]*)")(?: +#.*| *)$/;
const NOT_PLAIN = /^(?:[?:,[\]{}#&*!|>'"%@`<]|-(?: |$))|:(?: |$)/;
const BLOCK_HEADERS = ['|', '|-', '>', '>-'];
const DEEPEST = 50;
const [SPACE, HASH, DASH] = [0x20, 0x23, 0x2d];
const UNUSUAL = Symbol('left to the full parser');

class PlainReader {
  /** The next thing to read, its column (-1 at the end of the text), and the end of its line. */
  private at = 0;
  private column = -1;
  private end: number;

  constructor(private readonly text: string) {
    this.end = (DOCUMENT_START.exec(text)?.[0].length ?? 0) - 1;
  }

  document(): Fields {
    this.nextLine();
    if (this.column !== 0) throw UNUSUAL;
    return this.map(1);
  }

  /** Moves to the next line that is neither blank nor a comment. */
  private nextLine(): void {
    const { text } = this;
    for (let start = this.end + 1; start < text.length; start = this.end + 1) {
      this.end = text.indexOf('\n', start);
      this.at = this.afterSpaces(start);
      this.column = this.at - start;
      if (this.at < this.end && text.charCodeAt(this.at) !== HASH) return;
    }
    this.column = -1;
  }

  private afterSpaces(start: number): number {
    let at = start;
    while (this.text.charCodeAt(at) === SPACE) at++;
    return at;
  }

  /** Where the colon of the key that starts here is, or -1. */
  private colon(): number {
    KEY.lastIndex = this.at;
    return KEY.test(this.text) ? KEY.lastIndex - 1 : -1;
  }

  private isItem(): boolean {
    return this.text.charCodeAt(this.at) === DASH && this.text.charCodeAt(this.at + 1) === SPACE;
  }

  private map(depth: number): Fields {
    const { column, text } = this;
    const fields: Fields = {};
    while (this.column === column) {
      const colon = this.colon();
      if (colon < 0 || depth > DEEPEST) throw UNUSUAL;
      const key = text.slice(this.at, colon);
      if (key === '__proto__' || resolvePlain(key) !== key) throw UNUSUAL;
      this.at = this.afterSpaces(colon + 1);
      const isOnThisLine = this.at < this.end && text.charCodeAt(this.at) !== HASH;
      fields[key] = isOnThisLine ? this.scalar(column) : this.nested(column, depth + 1);
    }
    if (this.column > column) throw UNUSUAL;
    return fields;
  }

  private nested(parentColumn: number, depth: number): unknown {
    this.nextLine();
    if (this.column >= parentColumn && this.isItem()) return this.list(depth);
    return this.column > parentColumn ? this.map(depth) : null;
  }

  private list(depth: number): unknown[] {
    const { column } = this;
    const items: unknown[] = [];
    while (this.column === column && this.isItem()) {
      const start = this.afterSpaces(this.at + 1);
      this.column += start - this.at;
      this.at = start;
      items.push(this.colon() < 0 ? this.scalar(column) : this.map(depth + 1));
    }
    if (this.column > column) throw UNUSUAL;
    return items;
  }

  private scalar(parentColumn: number): unknown {
    const written = this.text.slice(this.at, this.end);
    const value = BLOCK_HEADERS.includes(written) ? this.block(parentColumn, written) : oneLineValue(written);
    this.nextLine();
    return value;
  }

  private block(parentColumn: number, header: string): string {
    const { text } = this;
    const indent = this.afterSpaces(this.end + 1) - this.end - 1;
    const lines: string[] = [];
    for (let start = this.end + 1; start < text.length; start = this.end + 1) {
      const [first, end] = [this.afterSpaces(start), text.indexOf('\n', start)];
      if (first === end && first > start) throw UNUSUAL;
      if (first < end && first - start < indent) break;
      lines.push(text.slice(Math.min(start + indent, end), end));
      this.end = end;
    }
    if (indent <= parentColumn || lines.length === 0) throw UNUSUAL;
    while (lines.at(-1) === '') lines.pop();
    const isFolded = header.startsWith('>');
    if (isFolded && lines.some((line) => line === '' || line.startsWith(' '))) throw UNUSUAL;
    return lines.join(isFolded ? ' ' : '\n') + (header.endsWith('-') ? '' : '\n');
  }
}

function oneLineValue(written: string): unknown {
  const comment = written.indexOf(' #');
  const plain = (comment < 0 ? written : written.slice(0, comment)).trimEnd();
  if (plain !== '' && !NOT_PLAIN.test(plain)) return resolvePlain(plain);
  if (plain === '{}') return {};
  if (plain === '[]') return [];
  const quoted = QUOTED.exec(written);
  if (!quoted) throw UNUSUAL;
  return quoted[1] ?? quoted[2];
}

/** The map in one YAML document, or undefined if it takes the full parser. */
export function readPlainYaml(text: string): Fields | undefined {
  if (UNUSUAL_CHARACTER.test(text)) return undefined;
  try {
    return new PlainReader(text.endsWith('\n') ? text : `${text}\n`).document();
  } catch (error) {
    if (error === UNUSUAL) return undefined;
    throw error;
  }
}
