/** Keeps one item for each key. The last item with a key wins, and takes the position of the first. */
export function distinct<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
