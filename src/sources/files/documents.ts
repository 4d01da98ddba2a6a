import { InputError } from '../../util/errors.js';
import { AliasExpander, nestsTooDeeply } from './expand.js';
import { LineIndex, type Path, pathOf } from './lines.js';
import { type Piece, splitJson, splitYaml } from './split.js';
import { loadYaml, TOO_DEEP, yamlError } from './yaml.js';

export interface Location {
  file: string;
  line?: number;
  /** The line's text, unless it could hold a secret value. */
  excerpt?: string;
}

const LONGEST_EXCERPT = 200;
const HOLDS_SECRET = /\bkind["']?\s*:\s*["']?Secret\b/;
const MAY_HOLD_VALUES = /\b(value|data|stringData|binaryData|command|args|last-applied-configuration)["']?\s*:/;

/** One parsed YAML or JSON document. */
export class Document {
  private index?: { fields: LineIndex; shownLines: string[] };

  constructor(
    readonly value: unknown,
    readonly file: string,
    private readonly piece: Piece,
  ) {}

  /** Where a field is written, or else its nearest parent. The first call parses the document again. */
  locate(field: string | Path): Location {
    const { file, piece } = this;
    try {
      this.index ??= {
        fields: new LineIndex(piece.text),
        shownLines: HOLDS_SECRET.test(piece.text) ? [] : piece.text.split('\n'),
      };
    } catch {
      // Some JSON is not YAML.
      return { file, line: piece.firstLine };
    }
    const offset = this.index.fields.lineOf(typeof field === 'string' ? pathOf(field) : field);
    const text = this.index.shownLines[offset]?.trimEnd();
    const isShown = text && text.length <= LONGEST_EXCERPT && !MAY_HOLD_VALUES.test(text);
    return { file, line: piece.firstLine + offset, excerpt: isShown ? text : undefined };
  }
}

export interface ParsedText {
  /** Empty documents are left out. */
  documents: Document[];
  /** One for each document that cannot be parsed. */
  errors: InputError[];
}

/** Reads multi-document YAML, or JSON, as kubectl does. */
export function parseDocuments(text: string, file: string): ParsedText {
  const parsed: ParsedText = { documents: [], errors: [] };
  const aliases = new AliasExpander(text.length);
  for (const piece of splitYaml(tidied(text))) {
    try {
      for (const document of parseJson(piece, file) ?? parseYaml(piece, file, aliases)) parsed.documents.push(document);
    } catch (error) {
      parsed.errors.push(error instanceof InputError ? error : yamlError(error, file, piece.firstLine, piece.text));
    }
  }
  return parsed;
}

// Files joined with `cat` have a byte order mark at the start of each part.
function tidied(text: string): string {
  const unix = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  return unix.includes('\ufeff') ? unix.replace(/^\ufeff/gm, '') : unix;
}

function parseJson(piece: Piece, file: string): Document[] | undefined {
  if (!/^\s*\{\s*"/.test(piece.text)) return undefined;
  const documents = parseEach([piece], file) ?? parseEach(splitJson(piece), file);
  if (documents?.some(({ value }) => nestsTooDeeply(value))) {
    throw new InputError(TOO_DEEP, { file, line: piece.firstLine });
  }
  return documents;
}

function parseEach(pieces: readonly Piece[], file: string): Document[] | undefined {
  try {
    return pieces.map((piece) => new Document(JSON.parse(piece.text), file, piece));
  } catch {
    // The text may be YAML in flow style. If not, the YAML parser's error names the line and quotes no value.
    return undefined;
  }
}

function parseYaml({ text, firstLine }: Piece, file: string, aliases: AliasExpander): Document[] {
  // Splitting at `---` separates a directive such as `%YAML` from its document, so turn it into a comment.
  const piece = { text: text.replace(/^---#/, '#').replace(/^%(YAML|TAG) /gm, '# '), firstLine };
  const [value, ...rest] = loadYaml(piece.text);
  if (rest.some((more) => more !== null)) {
    const line = firstLine + piece.text.slice(0, piece.text.search(/^\.\.\./m)).split('\n').length - 1;
    throw new InputError('kubectl ignores what follows "...": start the next document with "---"', { file, line });
  }
  if (value === null || value === undefined) return [];
  const isTree = !text.includes('<<') && !(text.includes('&') && text.includes('*'));
  return [new Document(isTree ? value : aliases.expand(value, { file, line: firstLine }), file, piece)];
}
