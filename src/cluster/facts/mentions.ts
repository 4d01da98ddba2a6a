import type { SplitText } from '../../kube/credentials.js';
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
// Whoever has a digest can test a guess against it. These marks stand before the digests that a snapshot must not hold.
const PLAIN_WORD = '.';
const SECRET_VALUE = '!';
const WITHHELD = '?';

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

/** Whether the name is unlikely to be a common word, or a weak password. */
export function isDistinctive(name: string): boolean {
  return /[.-]/.test(name);
}

/** The words that could be an object's name, other than credentials. `namespace/name` counts; flags and file paths do not. */
export function mentionsIn(texts: Iterable<SplitText>): Mentions | undefined {
  const digests = new Set<string>();
  const add = (text: string, mark?: string): void => {
    for (const word of text.match(WORD) ?? []) {
      if (word[0] === '/' || word[0] === '.' || digests.size >= MOST_MENTIONS) continue;
      for (const part of word.split('/')) {
        if (part.length > 1 && isObjectName(part))
          digests.add((mark ?? (isDistinctive(part) ? '' : PLAIN_WORD)) + digestOf(part));
      }
    }
  };
  for (const { plain, secrets } of texts) {
    add(plain);
    for (const secret of secrets) add(secret, SECRET_VALUE);
  }
  return joinDigests(digests);
}

/** For a snapshot: withholds the digests of words that could be passwords, except those in `kept`. */
export function withholding(all: Mentions, kept: ReadonlySet<string>): Mentions | undefined {
  const withheld = all.split(' ').map((entry) => {
    const mark = entry.charAt(0);
    return mark === SECRET_VALUE || (mark === PLAIN_WORD && !kept.has(entry.slice(1))) ? mark + WITHHELD : entry;
  });
  return joinDigests(new Set(withheld));
}

/** Whether a word that a snapshot withheld may be this name. */
export function mayWithhold(all: Mentions, name: string): boolean {
  return all.includes(SECRET_VALUE + WITHHELD) || (!isDistinctive(name) && all.includes(PLAIN_WORD + WITHHELD));
}
