import { imageReferenceOf } from '../../kube/image-reference.js';
import type { Mirror } from '../document.js';

const LONGEST_CHAIN = 8;

function isUnder(name: string, prefix: string): boolean {
  return `${name}/`.startsWith(`${prefix.toLowerCase()}/`);
}

function rewrittenOnce(image: string, mirrors: readonly Mirror[]): string | undefined {
  const reference = imageReferenceOf(image);
  if (!reference) return undefined;
  const { registry, repository, tag, digest } = reference;
  const name = `${registry.toLowerCase()}/${repository}`;
  const [mirror] = mirrors.filter(({ from }) => isUnder(name, from)).sort((a, b) => b.from.length - a.from.length);
  // A mirror may lie inside what it mirrors, as `r.example/cache` does in `r.example`.
  if (!mirror || mirrors.some(({ to }) => to.length > mirror.from.length && isUnder(name, to))) return undefined;
  const rewritten = `${mirror.to}${name.slice(mirror.from.length)}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
  return imageReferenceOf(rewritten)?.isShortName === false ? rewritten : undefined;
}

/** Rewrites an image to its mirror, and follows chains of mirrors. Rewriting the result again changes nothing. */
export function mirrored(image: string, mirrors: readonly Mirror[]): string {
  let current = image;
  for (let step = 0; step < LONGEST_CHAIN; step++) {
    const next = rewrittenOnce(current, mirrors);
    if (next === undefined) return current;
    current = next;
  }
  return image;
}
