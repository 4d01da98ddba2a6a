import { type LoadOptions, loadAll, YAMLException } from 'js-yaml';
import { InputError } from '../../util/errors.js';
import { KUBECTL_SCHEMA } from './kubectl-schema.js';
import { DEEPEST_NESTING } from './limits.js';

export const TOO_DEEP = `it nests deeper than the limit of ${DEEPEST_NESTING} levels`;
const NOT_TEXT = 'it is UTF-32, UTF-16 without a byte order mark, or not text: save it as UTF-8';
const LINES_UNTIL_NOTICED = 2;
// kubectl accepts \' in double quotes, though YAML has no such escape. Only the parser knows which text is in double
// quotes. So each such backslash becomes an escape that the parser decodes there, and leaves as it is elsewhere.
const MARK = '\uf8f0';
const [UNDECODED, DECODED] = [`\\x5F${MARK}`, `_${MARK}`];

const OPTIONS = {
  schema: KUBECTL_SCHEMA,
  // The last duplicate key wins.
  json: true,
  maxDepth: DEEPEST_NESTING,
};

export function loadYaml(text: string, listener?: LoadOptions['listener']): unknown[] {
  const options = listener ? { ...OPTIONS, listener } : OPTIONS;
  try {
    return loadAll(text, null, options);
  } catch (error) {
    const at = error instanceof YAMLException && error.reason === 'unknown escape sequence' ? error.mark.position : -1;
    if (text[at] !== "'") throw error;
    const marked = text.replace(/\\[\\']/g, (pair) => (pair === "\\'" ? `${UNDECODED}'` : pair));
    return unmarked(loadAll(marked, null, options), new Set()) as unknown[];
  }
}

/** Changes maps and lists in place, because aliases share them. */
function unmarked(value: unknown, seen: Set<unknown>): unknown {
  if (typeof value === 'string' && value.includes(MARK))
    return value.replaceAll(UNDECODED, '\\').replaceAll(DECODED, '');
  if (typeof value !== 'object' || value === null || seen.has(value)) return value;
  seen.add(value);
  for (const [key, child] of Object.entries(value)) {
    const plainKey = unmarked(key, seen) as string;
    if (plainKey !== key) Reflect.deleteProperty(value, key);
    Object.defineProperty(value, plainKey, {
      value: unmarked(child, seen),
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }
  return value;
}

// These messages are replaced. The parser quotes a bad alias or tag, and an unquoted password can look like either.
const REWORDED: readonly [RegExp, string][] = [
  [/^nesting exceeded/, TOO_DEEP],
  [/^null byte/, NOT_TEXT],
  [/^unidentified alias/, 'an alias names no anchor (quote a value that starts with *)'],
  [/\btag\b/, 'a tag cannot be read (quote a value that starts with !)'],
  [/^end of the stream or a document separator/, 'invalid YAML: check the indentation and the colon near this line'],
];

// Common mistakes in text that was pasted from a web page or a chat. The parser's messages do not name them.
const PASTED: readonly [RegExp, string][] = [
  [/^```/, 'invalid YAML: remove this Markdown fence'],
  [/^\s*\/\//, 'invalid YAML: kubectl takes no // comments'],
  [/^(<{7}|>{7}) /, 'invalid YAML: this is the mark of a merge conflict'],
  [/^[ -]*(\u00a0|[\w./-]+:\u00a0)/, 'invalid YAML: this line has a no-break space (U+00A0) where a space belongs'],
];

/** Turns a parser error into an InputError that quotes none of the text. The text starts at `firstLine` of the file. */
export function yamlError(error: unknown, file: string, firstLine: number, text: string): InputError {
  if (!(error instanceof YAMLException)) throw error;
  const lines = text.trimEnd().split('\n');
  const noticedAt = Math.min(error.mark?.line ?? 0, lines.length - 1);
  // An indented line far from the error may be part of an embedded script or other text.
  const isSuspect = (line: string, at: number): boolean =>
    !line.startsWith(' ') || (at <= noticedAt && noticedAt - at <= LINES_UNTIL_NOTICED);
  for (const [pattern, reason] of PASTED) {
    const at = lines.findIndex((line, index) => pattern.test(line) && isSuspect(line, index));
    if (at >= 0) return new InputError(reason, { file, line: firstLine + at });
  }
  const reason = REWORDED.find(([pattern]) => pattern.test(error.reason))?.[1] ?? `invalid YAML: ${error.reason}`;
  return new InputError(reason, { file, line: firstLine + noticedAt });
}
