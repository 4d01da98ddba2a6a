// Recognises programs that run until they are stopped, such as `sleep infinity` and servers.

import { hasAny, readOptions } from './options.js';

/** Whether a program always runs until it is stopped, or may also fail. In both cases it never exits with success. */
export type Endlessness = 'always' | 'unless it fails';

type Reader = (args: readonly string[]) => Endlessness | undefined;

const SECONDS_IN: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };
const YEAR_SECONDS = 365 * 86_400;

const sleep: Reader = ([time = '']) => {
  const [, count, unit = ''] = /^(\d+)([smhd]?)$/.exec(time) ?? [];
  const isForEver = /^inf(inity)?$/i.test(time) || Number(count) * (SECONDS_IN[unit] ?? 1) >= YEAR_SECONDS;
  return isForEver ? 'always' : undefined;
};

const tail: Reader = (args) => {
  const options = readOptions(args, 'ncs', ['pid', 'lines']);
  // tail exits when the pipe that it follows closes, or when the process given by `--pid` ends.
  const files = options.operands.filter((file) => /^\/(?!dev\/(?!null$)|proc\/)/.test(file));
  if (files.length === 0 || !hasAny(options, 'f', 'F', 'follow') || hasAny(options, 'pid')) return undefined;
  return files.includes('/dev/null') ? 'always' : 'unless it fails';
};

const server =
  (serves: (args: readonly string[]) => boolean): Reader =>
  (args) =>
    serves(args) && !args.some((arg) => /^--?(h|help|v|version|t|T|s|quitquitquit)$/.test(arg))
      ? 'unless it fails'
      : undefined;

const python = server(([flag, module]) => flag === '-m' && module === 'http.server');
const cloudSqlProxy = server((args) => !args.includes('wait') && !args.includes('shutdown') && args.length > 0);

const READERS = new Map<string, Reader>(
  Object.entries({
    sleep,
    tail,
    python,
    python3: python,
    nginx: server((args) => args.some((arg) => /^daemon off;?$/.test(arg))),
    'cloud-sql-proxy': cloudSqlProxy,
    cloud_sql_proxy: cloudSqlProxy,
  }),
);

export function endlessnessOf(program: string, args: readonly string[]): Endlessness | undefined {
  return READERS.get(program)?.(args);
}
