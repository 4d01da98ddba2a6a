const KEY = ',"managedFields":[';
const OPENING = `${KEY}{"manager":`;

/**
 * `JSON.parse` for what an API server writes, with each `managedFields` left empty. Nothing reads them, and they take
 * over a third of the time that a pod takes to parse.
 */
export function parseObjectJson(text: string): unknown {
  const shortened = withoutManagedFields(text);
  try {
    return JSON.parse(shortened);
  } catch (error) {
    if (shortened === text) throw error;
    return JSON.parse(text);
  }
}

/** Cuts at the first `]`. If that is inside a string or an inner list, what is left cannot be parsed. */
function withoutManagedFields(text: string): string {
  let kept = '';
  let from = 0;
  for (let start = text.indexOf(OPENING); start >= 0; ) {
    const end = text.indexOf(']', start);
    if (end < 0) break;
    if (text[end - 1] === '}') {
      kept += text.slice(from, start + KEY.length);
      from = end;
    }
    start = text.indexOf(OPENING, end);
  }
  return from === 0 ? text : kept + text.slice(from);
}
