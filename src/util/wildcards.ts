/** Whether `text` fits `pattern`, in which `*` stands for any run of characters. */
export function fitsWildcards(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const tail = pattern.slice(pattern.lastIndexOf('*') + 1);
  if (!text.endsWith(tail)) return false;
  const [head = '', ...parts] = pattern.split('*').slice(0, -1);
  if (!text.startsWith(head)) return false;
  let position = head.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - tail.length >= position;
}
