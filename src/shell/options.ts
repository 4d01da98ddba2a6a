export interface Options {
  /** By name, without dashes. A switch has the empty value. */
  named: Map<string, string>;
  operands: string[];
}

/**
 * Parses arguments as getopt does. `valued` lists the short options that take a value, and `valuedLong` the long ones.
 */
export function readOptions(args: readonly string[], valued: string, valuedLong: readonly string[] = []): Options {
  const options: Options = { named: new Map(), operands: [] };
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (arg.startsWith('--')) {
      const [name = '', ...value] = arg.slice(2).split('=');
      const takesNext = value.length === 0 && valuedLong.includes(name);
      options.named.set(name, takesNext ? (args[++index] ?? '') : value.join('='));
    } else if (arg.startsWith('-') && arg.length > 1) {
      const letters = [...arg.slice(1)];
      const last = letters.findIndex((letter) => valued.includes(letter));
      for (const letter of last < 0 ? letters : letters.slice(0, last)) options.named.set(letter, '');
      if (last >= 0) options.named.set(letters[last] ?? '', arg.slice(last + 2) || (args[++index] ?? ''));
    } else {
      options.operands.push(arg);
    }
  }
  return options;
}

export function hasAny({ named }: Options, ...names: string[]): boolean {
  return names.some((name) => named.has(name));
}
