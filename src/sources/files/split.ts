/** The text of one document, and the line of the file on which it starts. */
export interface Piece {
  text: string;
  firstLine: number;
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

function cutAt(text: string, offsets: readonly number[], firstLine: number): Piece[] {
  let line = firstLine;
  return [0, ...offsets].map((start, index) => {
    const piece = { text: text.slice(start, offsets[index]), firstLine: line };
    line += countLines(piece.text);
    return piece;
  });
}

/** Splits at each `---` before parsing, as kubectl does, so that a broken document does not affect the next. */
export function splitYaml(text: string): Piece[] {
  const offsets: number[] = [];
  for (let at = text.indexOf('\n---'); at >= 0; at = text.indexOf('\n---', at + 1)) {
    if (/^[\s#]?$/.test(text.charAt(at + 4))) offsets.push(at + 1);
  }
  return cutAt(text, offsets, 1);
}

/** Cuts JSON objects that follow one another, as `jq` prints them. */
export function splitJson({ text, firstLine }: Piece): Piece[] {
  const offsets: number[] = [];
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (inString && character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) offsets.push(at + 1);
  }
  return cutAt(text, offsets, firstLine).filter((piece) => piece.text.trim());
}
