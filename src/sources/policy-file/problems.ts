import { InputError } from '../../util/errors.js';
import { similarName } from '../../util/similar-names.js';
import type { Document } from '../files/documents.js';
import { fieldOf, type Path } from '../files/lines.js';

export interface Problem {
  path: Path;
  /** The text that follows the field's name, such as `must be a list`. */
  problem: string;
}

const MOST_PROBLEMS = 10;
const MOST_CHOICES = 12;

/** A hint for the end of a message: the most similar known name, or else all known names if there are few. */
export function suggestion(name: string, known: readonly string[]): string {
  const meant = similarName(name, known) ?? known.find((each) => name.length > 3 && each.includes(name));
  if (meant) return `; did you mean ${meant}?`;
  return known.length > 0 && known.length <= MOST_CHOICES ? `; use one of ${known.join(', ')}` : '';
}

/** Runs `work`. If it throws, returns the error as a problem of the field. */
export function problemsThrownBy(path: Path, work: () => unknown): Problem[] {
  try {
    work();
    return [];
  } catch (error) {
    return [{ path, problem: `cannot be used: ${(error as Error).message}` }];
  }
}

/** Throws one InputError that lists the problems by line, if there are any. */
export function rejectProblems(document: Document, problems: readonly Problem[]): void {
  const [first, ...others] = problems
    .map(({ path, problem }) => new InputError(`${fieldOf(path) || 'the document'} ${problem}`, document.locate(path)))
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0))
    .slice(0, MOST_PROBLEMS);
  if (first) throw new InputError([first.reason, ...others.map(({ message }) => message)].join('\n'), first);
}
