import type { RawContainer } from './types.js';

// Finds literal credentials in commands, environment values and settings, by the name that stands before them.

const NAMES = 'pass(?:word|wd|phrase)?|pwd|token|key|salt|pin|auth|credentials?';
const CREDENTIAL_NAME = new RegExp(`(?:${NAMES})$`, 'i');
const SECRET_NAME = /secret$/i;
/** The separator of a setting, and its value, as in `password: x` or `"password"="x"`. */
const VALUE = `["']?[ \\t]{0,8}[=:][ \\t]{0,8}(?:"[^"\\n]{0,256}"|'[^'\\n]{0,256}'|\\S+)`;
const labelled = (names: string): string => `(?:${names})${VALUE}|--[\\w-]{0,40}(?:${names}) (?!-)\\S+`;
const CREDENTIAL = new RegExp(`${labelled(NAMES)}|:[^\\s:/@]{1,256}@(?!sha\\d)`, 'gi');
const SECRET = new RegExp(labelled('secret'), 'gi');

const ANY_NAME = new RegExp(`${CREDENTIAL_NAME.source}|${SECRET_NAME.source}`, 'i');
const ANY_CREDENTIAL = new RegExp(`${CREDENTIAL.source}|${SECRET.source}`, 'i');

export interface SplitText {
  /** The text without its credentials, and without `secrets`. */
  plain: string;
  /** The settings whose names end in "secret". Each value is either a credential or the name of a Secret. */
  secrets: string[];
}

/** `name` is the variable or key whose value the text is. */
export function splitCredentials(text: string, name = ''): SplitText {
  if (CREDENTIAL_NAME.test(name)) return { plain: '', secrets: [] };
  if (SECRET_NAME.test(name)) return { plain: '', secrets: [text] };
  const rest = text.replace(CREDENTIAL, ' ');
  return { plain: rest.replace(SECRET, ' '), secrets: rest.match(SECRET) ?? [] };
}

export function holdsCredential(text: string, name = ''): boolean {
  return ANY_NAME.test(name) || ANY_CREDENTIAL.test(text);
}

/** A flag and its value can be two arguments, so they are read as one text. */
export function commandLineOf({ command, args }: RawContainer): string {
  return [...(command ?? []), ...(args ?? [])].join(' ');
}
