/** `1 pod`, `3 pods`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** `a`, `a and b`, `a, b, c and 4 more`. */
export function listed(items: Iterable<string>, shown = 3): string {
  const all = [...new Set(items)];
  if (all.length > shown) return `${all.slice(0, shown).join(', ')} and ${all.length - shown} more`;
  return all.length > 1 ? `${all.slice(0, -1).join(', ')} and ${all.at(-1)}` : (all[0] ?? '');
}
