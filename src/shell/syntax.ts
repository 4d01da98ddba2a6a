// The shape of a shell script, as far as control flow needs it.

export type Part =
  | { type: 'text'; text: string }
  | { type: 'variable'; name: string; isQuoted: boolean; hasFallback?: boolean }
  | { type: 'substitution'; body: Command; isQuoted: boolean }
  | { type: 'arithmetic'; expression: string };

export interface Word {
  parts: Part[];
  /** Its text, if nothing in it is quoted or expanded. Only such a word can be a keyword. */
  bare?: string;
}

export interface Redirect {
  /** With its descriptor, such as `2>&`. */
  operator: string;
  target: Word;
}

export interface SimpleCommand {
  type: 'simple';
  words: Word[];
  redirects: Redirect[];
}

export interface WhileLoop {
  type: 'while';
  test: Command;
  body: Command;
  /** The third clause of `for ((;;))`. */
  step?: Command;
}

export interface ForLoop {
  type: 'for';
  variable: string;
  items: Word[];
  body: Command;
}

export type Command =
  | SimpleCommand
  | WhileLoop
  | ForLoop
  | { type: 'list'; commands: Command[] }
  | { type: 'chain'; first: Command; rest: { onSuccess: boolean; command: Command }[] }
  | { type: 'pipeline'; stages: Command[] }
  | { type: 'not' | 'subshell' | 'background' | 'redirected'; body: Command }
  | { type: 'if'; test: Command; body: Command; otherwise?: Command }
  | { type: 'case'; bodies: Command[] }
  | { type: 'function'; name: string; body: Command }
  | { type: 'arithmetic'; expression: string };

/** The script is malformed, too large, or does something that cannot be followed. */
export class Unreadable extends Error {}
