import { Scanner, type Token } from './scanner.js';
import { type Command, type Redirect, Unreadable, type Word } from './syntax.js';

const CLOSERS = new Set(['', ')', '}', 'then', 'elif', 'else', 'fi', 'do', 'done', 'esac', ';;', ';&', ';;&']);
const ALL_ARGUMENTS: Word = { parts: [{ type: 'variable', name: '@', isQuoted: false }] };

/** Parses POSIX shell and common bash syntax. Throws `Unreadable` for anything else. */
export function parseScript(script: string): Command {
  return listUpTo(new Scanner(script, listUpTo), '');
}

const spelling = (token: Token): string | undefined => (typeof token === 'string' ? token : token.bare);

function accept(scanner: Scanner, ...expected: string[]): boolean {
  const found = spelling(scanner.peek());
  if (found === undefined || !expected.includes(found)) return false;
  scanner.next();
  return true;
}

function expect(scanner: Scanner, expected: string): void {
  if (!accept(scanner, expected)) throw new Unreadable();
}

function skipNewlines(scanner: Scanner): void {
  while (accept(scanner, '\n'));
}

function word(scanner: Scanner): Word {
  const token = scanner.next();
  if (typeof token === 'string') throw new Unreadable();
  return token;
}

function listUpTo(scanner: Scanner, closer: string): Command {
  const commands = list(scanner);
  expect(scanner, closer);
  return commands;
}

function list(scanner: Scanner): Command {
  return scanner.nested(() => {
    const commands: Command[] = [];
    for (skipNewlines(scanner); !CLOSERS.has(spelling(scanner.peek()) ?? ' '); skipNewlines(scanner)) {
      const body = chain(scanner);
      commands.push(accept(scanner, '&') ? { type: 'background', body } : body);
      accept(scanner, ';');
    }
    return commands.length === 1 && commands[0] ? commands[0] : { type: 'list', commands };
  });
}

function chain(scanner: Scanner): Command {
  const first = pipeline(scanner);
  const rest: { onSuccess: boolean; command: Command }[] = [];
  for (let operator = scanner.peek(); accept(scanner, '&&', '||'); operator = scanner.peek()) {
    skipNewlines(scanner);
    rest.push({ onSuccess: operator === '&&', command: pipeline(scanner) });
  }
  return rest.length ? { type: 'chain', first, rest } : first;
}

function pipeline(scanner: Scanner): Command {
  const isNegated = accept(scanner, '!');
  const first = command(scanner);
  const stages = [first];
  for (let pipe = scanner.peek(); accept(scanner, '|', '|&'); pipe = scanner.peek()) {
    if (pipe === '|&') stages.push({ type: 'redirected', body: stages.pop() ?? first });
    skipNewlines(scanner);
    stages.push(command(scanner));
  }
  const body: Command = stages.length > 1 ? { type: 'pipeline', stages } : first;
  return isNegated ? { type: 'not', body } : body;
}

function command(scanner: Scanner): Command {
  const body = compound(scanner);
  if (!body) return simple(scanner);
  let isRedirected = false;
  while (redirect(scanner)) isRedirected = true;
  return isRedirected ? { type: 'redirected', body } : body;
}

function compound(scanner: Scanner): Command | undefined {
  if (accept(scanner, '{')) return listUpTo(scanner, '}');
  if (accept(scanner, '(')) return { type: 'subshell', body: listUpTo(scanner, ')') };
  if (accept(scanner, '((')) return { type: 'arithmetic', expression: scanner.arithmetic() };
  if (accept(scanner, 'if')) return conditional(scanner);
  if (accept(scanner, 'for')) return forLoop(scanner);
  if (accept(scanner, 'case')) return cases(scanner);
  if (accept(scanner, 'function')) return definition(scanner, word(scanner));
  if (spelling(scanner.peek()) === '[[') return doubleBrackets(scanner);
  const isUntil = accept(scanner, 'until');
  if (!isUntil && !accept(scanner, 'while')) return undefined;
  const test = listUpTo(scanner, 'do');
  return { type: 'while', test: isUntil ? { type: 'not', body: test } : test, body: listUpTo(scanner, 'done') };
}

function conditional(scanner: Scanner): Command {
  const test = listUpTo(scanner, 'then');
  const body = list(scanner);
  if (accept(scanner, 'elif')) return { type: 'if', test, body, otherwise: scanner.nested(() => conditional(scanner)) };
  const otherwise = accept(scanner, 'else') ? list(scanner) : undefined;
  expect(scanner, 'fi');
  return { type: 'if', test, body, otherwise };
}

function loopBody(scanner: Scanner): Command {
  accept(scanner, ';');
  skipNewlines(scanner);
  expect(scanner, 'do');
  return listUpTo(scanner, 'done');
}

function forLoop(scanner: Scanner): Command {
  if (accept(scanner, '((')) {
    const clauses = scanner.arithmetic().split(';');
    const clause = (index: number): Command => ({ type: 'arithmetic', expression: clauses[index]?.trim() || '1' });
    const loop: Command = { type: 'while', test: clause(1), step: clause(2), body: loopBody(scanner) };
    return { type: 'list', commands: [clause(0), loop] };
  }
  const variable = word(scanner).bare ?? '';
  skipNewlines(scanner);
  const items = accept(scanner, 'in') ? [] : [ALL_ARGUMENTS];
  while (typeof scanner.peek() !== 'string' && items[0] !== ALL_ARGUMENTS) items.push(word(scanner));
  return { type: 'for', variable, items, body: loopBody(scanner) };
}

function cases(scanner: Scanner): Command {
  word(scanner);
  skipNewlines(scanner);
  expect(scanner, 'in');
  const bodies: Command[] = [];
  for (skipNewlines(scanner); !accept(scanner, 'esac'); skipNewlines(scanner)) {
    accept(scanner, '(');
    do word(scanner);
    while (accept(scanner, '|'));
    expect(scanner, ')');
    bodies.push(list(scanner));
    accept(scanner, ';;');
  }
  return { type: 'case', bodies };
}

function definition(scanner: Scanner, name: Word): Command {
  if (accept(scanner, '(')) expect(scanner, ')');
  skipNewlines(scanner);
  return { type: 'function', name: name.bare ?? '', body: scanner.nested(() => command(scanner)) };
}

/** Between `[[` and `]]`, operators are words and nothing is split. */
function doubleBrackets(scanner: Scanner): Command {
  const words: Word[] = [];
  while (words.at(-1)?.bare !== ']]') {
    const token = scanner.next();
    if (token === '') throw new Unreadable();
    if (token === '\n') continue;
    const { parts, bare }: Word = typeof token === 'string' ? { parts: [{ type: 'text', text: token }] } : token;
    words.push({ parts: parts.map((part) => ('isQuoted' in part ? { ...part, isQuoted: true } : part)), bare });
  }
  return { type: 'simple', words, redirects: [] };
}

function redirect(scanner: Scanner): Redirect | undefined {
  const operator = scanner.peek();
  if (typeof operator !== 'string' || !/[<>]/.test(operator)) return undefined;
  scanner.next();
  const target = word(scanner);
  if (/^\d?<<-?$/.test(operator)) {
    scanner.expectHereDocument(target.parts.map((part) => (part.type === 'text' ? part.text : '')).join(''));
  }
  return { operator, target };
}

function simple(scanner: Scanner): Command {
  const words: Word[] = [];
  const redirects: Redirect[] = [];
  for (;;) {
    const found = redirect(scanner);
    if (found) redirects.push(found);
    else if (typeof scanner.peek() !== 'string') words.push(word(scanner));
    else break;
  }
  if (scanner.peek() === '(' && words.length === 1 && words[0]) return definition(scanner, words[0]);
  if (words.length + redirects.length === 0) throw new Unreadable();
  return { type: 'simple', words, redirects };
}
