import { InputError, type Place } from '../../util/errors.js';
import { type Fields, isMap } from '../../util/json.js';
import { isMergeKey, mergedBy } from './kubectl-schema.js';
import { DEEPEST_NESTING, MIB, MOST_ALIASED_BYTES, MOST_ALIASED_VALUES } from './limits.js';
import { TOO_DEEP } from './yaml.js';

const TOO_MANY_ALIASES = `its aliases expand past the limit of ${MOST_ALIASED_VALUES} values`;

/** Turns the parsed documents of one file into plain trees of bounded size and depth. */
export class AliasExpander {
  private aliasedValues = 0;
  private bytes = 0;

  constructor(private readonly fileLength: number) {}

  /** A copy in which every alias has its own values, and merge keys are merged. */
  expand(root: unknown, place: Place): unknown {
    const seen = new Set<unknown>();
    const copy = (value: unknown, depth: number, isInAlias: boolean): unknown => {
      if (isInAlias && ++this.aliasedValues > MOST_ALIASED_VALUES) throw new InputError(TOO_MANY_ALIASES, place);
      if (typeof value === 'string') this.count(value, place);
      if (typeof value !== 'object' || value === null) return isMergeKey(value) ? '<<' : value;
      if (depth > DEEPEST_NESTING) throw new InputError(TOO_DEEP, place);
      const isRepeat = seen.has(value);
      seen.add(value);
      if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, isRepeat));
      const entries = Object.entries(value).flatMap(([key, child]): [string, unknown][] => {
        if (!isMergeKey(key)) this.count(key, place);
        const copied = copy(child, depth + 1, isRepeat);
        return isMergeKey(key) ? mergedEntries(copied, place) : [[key, copied]];
      });
      return Object.fromEntries(entries);
    };
    return copy(root, 1, false);
  }

  /** An alias of a text cannot be told from the text itself, so all texts together are held against the file's length. */
  private count(text: string, place: Place): void {
    this.bytes += text.length;
    if (this.bytes > this.fileLength + MOST_ALIASED_BYTES)
      throw new InputError(`its aliases expand past the limit of ${MOST_ALIASED_BYTES / MIB} MiB`, place);
  }
}

function mergedEntries(value: unknown, place: Place): [string, unknown][] {
  return mergedBy(value).flatMap((source) => {
    if (!isMap(source)) throw new InputError('a merge key (<<) needs a map or a list of maps', place);
    return Object.entries(source);
  });
}

/** Checks the depth of parsed JSON, because JSON.parse has no depth limit. */
export function nestsTooDeeply(value: unknown, depth = 1): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth > DEEPEST_NESTING) return true;
  if (Array.isArray(value)) return value.some((item) => nestsTooDeeply(item, depth + 1));
  for (const key in value) if (nestsTooDeeply((value as Fields)[key], depth + 1)) return true;
  return false;
}
