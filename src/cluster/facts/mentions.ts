import { shortHash } from '../../util/hash.js';

/**
 * Digests of the names in some text, sorted and separated by spaces. They show whether the text mentions a name,
 * without keeping the text.
 */
export type Mentions = string;

const MOST_MENTIONS = 512;
const WORD = /[\w./-]+/g;
const OBJECT_NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;
const NUMBER = /^[\d.]+$/;

// The digest is short, so that many texts share each digest. Someone who guesses a word can still test it against the
// digest.
export function digestOf(text: string): string {
  return shortHash(text).slice(-6);
}

export function mentions(all: Mentions | undefined, text: string): boolean {
  return all?.includes(digestOf(text)) ?? false;
}

export function isObjectName(text: string): boolean {
  return OBJECT_NAME.test(text) && !NUMBER.test(text);
}

export function joinDigests(digests: ReadonlySet<string>): Mentions | undefined {
  return digests.size === 0 ? undefined : [...digests].sort().join(' ');
}

/** The words that could be an object's name. `namespace/name` counts; flags and file paths do not. */
export function mentionsIn(texts: Iterable<string>): Mentions | undefined {
  const digests = new Set<string>();
  for (const text of texts) {
    for (const word of text.match(WORD) ?? []) {
      if (word[0] === '/' || word[0] === '.') continue;
      for (const part of word.split('/')) if (part.length > 1 && isObjectName(part)) digests.add(digestOf(part));
      if (digests.size >= MOST_MENTIONS) return joinDigests(digests);
    }
  }
  return joinDigests(digests);
}
