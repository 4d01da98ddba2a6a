const GENERATED_SUFFIX = /-[a-z0-9]{5,10}$/;
const KUSTOMIZE_HASH = /-[245-9bcdfghkmt]{10}$/;

/** Removes the hash suffix that a Kustomize generator adds to a name. */
export function withoutHash(name: string): string {
  return name.replace(KUSTOMIZE_HASH, '');
}

/**
 * The candidate that the author most likely meant. It differs from `name` by a typo, by case or by a generated suffix.
 */
export function similarName(name: string, candidates: Iterable<string>): string | undefined {
  const allowedEdits = name.length < 5 ? 1 : 2;
  let best: string | undefined;
  let bestDistance = allowedEdits + 1;
  for (const candidate of candidates) {
    if (candidate === name) continue;
    const distance = differsBySuffix(name, candidate)
      ? allowedEdits
      : editDistance(withoutHash(name).toLowerCase(), withoutHash(candidate).toLowerCase(), allowedEdits);
    if (distance < bestDistance || (distance === bestDistance && best !== undefined && candidate < best)) {
      best = candidate;
      bestDistance = distance;
    }
  }
  return best;
}

/**
 * Whether two similar names are so alike that one must be a typo. `api` and `app`, or `db-1` and `db-2`, may well be
 * different objects.
 */
export function isTypoOf(name: string, meant: string): boolean {
  const [a, b] = [withoutHash(name), withoutHash(meant)];
  if (a === b || differsBySuffix(name, meant)) return true;
  if (a.replace(/\d/g, '') === b.replace(/\d/g, '')) return false;
  const allowedEdits = Math.floor(Math.min(a.length, b.length) / 4);
  return allowedEdits > 0 && editDistance(a, b, Math.min(allowedEdits, 2)) <= allowedEdits;
}

/** Whether one name is the other with one more word at its end, as `db` and `db-secret` are. A number is no word. */
export function differsByLastWord(a: string, b: string): boolean {
  const stem = (name: string): string | undefined => /^(.+)-[a-z]+$/.exec(withoutHash(name))?.[1];
  return stem(a) === withoutHash(b) || stem(b) === withoutHash(a);
}

function differsBySuffix(a: string, b: string): boolean {
  const stem = (name: string): string =>
    /\d/.test(GENERATED_SUFFIX.exec(name)?.[0] ?? '') ? name.replace(GENERATED_SUFFIX, '') : name;
  return a[0] === b[0] && stem(a) === stem(b);
}

/** Counts insertions, deletions, substitutions and swaps. Any number above `limit` is reported as `limit + 1`. */
function editDistance(a: string, b: string, limit: number): number {
  if (Math.abs(a.length - b.length) > limit) return limit + 1;
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  if (start === a.length || start === b.length) return Math.abs(a.length - b.length);
  if (limit === 0) return 1;
  const rest = (skipA: number, skipB: number): number =>
    editDistance(a.slice(start + skipA), b.slice(start + skipB), limit - 1);
  const swapped = a[start] === b[start + 1] && a[start + 1] === b[start];
  return 1 + Math.min(rest(1, 1), rest(1, 0), rest(0, 1), swapped ? rest(2, 2) : limit);
}
