// Models how the runtime finds a container's program: `command[0]` is a file's name, and no shell splits it.
// See libcontainer/standard_init_linux.go in opencontainers/runc.

/** `clear`: it has arguments. `likely`: it may also be a path that has a space in it. */
export type CommandLine = 'clear' | 'likely';

const WINDOWS_PATH = /^"?(?:[a-z]:|\S*\\|\S*\.(?:exe|bat|cmd)\b)/i;
const PROGRAM = /^(?:[a-z[][^/]*|.*\/s?bin\/[^/]+|.*\.(?:sh|py))$/;
const ARGUMENT = /^(?:--?\w|\.?\/|[;&|<>'"$])/;

/** Whether the first word of a command is a whole command line. Undefined if it may well name a program. */
export function asCommandLine(program: string): CommandLine | undefined {
  // A template that is not yet rendered has spaces too.
  if (!/\s/.test(program) || program.includes('{{') || WINDOWS_PATH.test(program)) return undefined;
  const [first = '', ...rest] = program.split(/\s+/);
  if (/^\s|\s$|\n/.test(program) || PROGRAM.test(first) || rest.some((word) => ARGUMENT.test(word))) return 'clear';
  // In `/opt/My App/run`, the words after the space continue the path.
  return rest.some((word) => /^[A-Z(]|\//.test(word)) ? undefined : 'likely';
}
