import { type Command, type Part, Unreadable, type Word } from './syntax.js';
import { UNKNOWN } from './values.js';

/** A word, an operator, or `''` at the end. */
export type Token = Word | string;

/** Parses the commands of a substitution, and the `closer` that ends them. */
export type NestedParser = (scanner: Scanner, closer: string) => Command;

const DEEPEST_NESTING = 48;
const BLANKS = /(?:[ \t]|\\\n)*(?:#[^\n]*)?/y;
const OPERATOR = /\d?(?:<<<|<<-?|<>|[<>]&|>>|>\||[<>])|&>>?|&&|\|\||\|&|;;&?|;&|\(\(|[;&|()\n]/y;
const PLAIN = /[^ \t\n;&|()<>'"\\$`]+/y;
const PLAIN_IN_QUOTES = /[^"\\$`]+/y;
const PARAMETER = /[A-Za-z_]\w*|[\d?@*#$!-]/y;
const BRACED_PARAMETER = /^(\w+|\?)(?:(:?[-=?])|$)/;
const ANSI_QUOTED = /'(?:[^'\\]|\\[\s\S])*'/y;

/** Splits a script into tokens, in one pass. */
export class Scanner {
  private position = 0;
  private ahead: Token | undefined;
  private readonly hereDocuments: string[] = [];

  constructor(
    private readonly text: string,
    private readonly parseNested: NestedParser,
    private depth = 0,
  ) {}

  peek(): Token {
    this.ahead ??= this.scan();
    return this.ahead;
  }

  next(): Token {
    const token = this.peek();
    this.ahead = undefined;
    return token;
  }

  nested<T>(read: () => T): T {
    if (++this.depth > DEEPEST_NESTING) throw new Unreadable();
    const result = read();
    this.depth--;
    return result;
  }

  /** The lines after this one, up to `delimiter`, are data. */
  expectHereDocument(delimiter: string): void {
    this.hereDocuments.push(delimiter);
  }

  /** The text after `((`, up to and without the `))`. */
  arithmetic(): string {
    const expression = this.balanced('(', ')');
    if (this.text[this.position++] !== ')') throw new Unreadable();
    return expression;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.text)?.[0];
    this.position += found?.length ?? 0;
    return found;
  }

  private upTo(closer: string): string {
    const end = this.text.indexOf(closer, this.position);
    if (end < 0) throw new Unreadable();
    const text = this.text.slice(this.position, end);
    this.position = end + 1;
    return text;
  }

  private balanced(opener: string, closer: string): string {
    const start = this.position;
    for (let open = 1; open > 0; ) {
      const char = this.text[this.position++];
      if (char === undefined) throw new Unreadable();
      open += Number(char === opener) - Number(char === closer);
    }
    return this.text.slice(start, this.position - 1);
  }

  private scan(): Token {
    this.match(BLANKS);
    if (this.position >= this.text.length) return '';
    const operator = this.match(OPERATOR);
    if (operator === '\n') this.skipHereDocuments();
    return operator ?? this.word();
  }

  private skipHereDocuments(): void {
    for (const delimiter of this.hereDocuments.splice(0)) {
      for (let line: string | undefined; line !== delimiter && this.position < this.text.length; ) {
        line = this.match(/[^\n]*\n?/y)?.trim();
      }
    }
  }

  private word(): Word {
    const start = this.position;
    const parts: Part[] = [];
    for (;;) {
      const plain = this.match(PLAIN);
      if (plain) parts.push({ type: 'text', text: plain });
      const char = this.text[this.position];
      const startsArray = char === '(' && plain?.endsWith('=');
      if (char === undefined || !(startsArray || '\'"\\$`'.includes(char))) {
        return { parts, bare: plain?.length === this.position - start ? plain : undefined };
      }
      this.position++;
      if (char === '"') this.doubleQuoted(parts);
      else if (char === "'") parts.push({ type: 'text', text: this.upTo("'") });
      else if (startsArray) parts.push(this.array());
      else parts.push(this.special(char, false));
    }
  }

  private doubleQuoted(parts: Part[]): void {
    for (;;) {
      parts.push({ type: 'text', text: this.match(PLAIN_IN_QUOTES) ?? '' });
      const char = this.text[this.position++];
      if (char === undefined) throw new Unreadable();
      if (char === '"') return;
      parts.push(this.special(char, true));
    }
  }

  private array(): Part {
    this.balanced('(', ')');
    return { type: 'text', text: UNKNOWN };
  }

  /** What follows a backslash, a backtick or a dollar sign. */
  private special(char: string, isQuoted: boolean): Part {
    if (char === '$') return this.expansion(isQuoted);
    if (char === '`') {
      const inner = new Scanner(this.upTo('`'), this.parseNested, this.depth + 1);
      return { type: 'substitution', body: this.parseNested(inner, ''), isQuoted };
    }
    const escaped = this.text[this.position++] ?? '';
    const keepsBackslash = isQuoted && !'"\\$`'.includes(escaped);
    return { type: 'text', text: escaped === '\n' ? '' : keepsBackslash ? `\\${escaped}` : escaped };
  }

  private expansion(isQuoted: boolean): Part {
    if (this.match(/\(\(/y)) return { type: 'arithmetic', expression: this.arithmetic() };
    if (this.match(/\(/y)) return { type: 'substitution', body: this.parseNested(this, ')'), isQuoted };
    if (this.match(/\{/y)) {
      const [, name, fallback] = BRACED_PARAMETER.exec(this.balanced('{', '}')) ?? [];
      return name ? { type: 'variable', name, isQuoted, hasFallback: !!fallback } : { type: 'text', text: UNKNOWN };
    }
    if (!isQuoted && this.text[this.position] === "'") {
      if (!this.match(ANSI_QUOTED)) throw new Unreadable();
      return { type: 'text', text: UNKNOWN };
    }
    const name = this.match(PARAMETER);
    return name ? { type: 'variable', name, isQuoted } : { type: 'text', text: '$' };
  }
}
