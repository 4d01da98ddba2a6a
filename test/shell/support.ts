import { commandOf } from '../../src/shell/container-command.js';
import { readWaits } from '../../src/shell/waits.js';

export function readContainer(container) {
  const { args, environment } = commandOf({ name: 'wait', ...container });
  return readWaits(args, environment);
}

/** `env` maps names to literal values, or to a `valueFrom`. */
export function readScript(script, env = {}) {
  const variables = Object.entries(env).map(([name, value]) =>
    typeof value === 'string' ? { name, value } : { name, valueFrom: value },
  );
  return readContainer({ command: ['sh', '-c', script], env: variables });
}

/** Such as `['record db']`, or `['never exits']`. */
export const summary = ({ waits, neverExits }) =>
  neverExits ? ['never exits'] : waits.map(({ demand, host }) => `${demand} ${host}`);

export const filling = (size, unit) => unit.repeat(Math.floor(size / unit.length));
export const running = (text, x = '') => ({ command: ['sh', '-c', text], env: [{ name: 'x', value: x }] });

/** Pieces of script that are costly to read when they are repeated. */
export const REPEATED_UNITS = [
  '(',
  '$(',
  '${',
  '$((',
  '{ ',
  'if ',
  '"$(',
  '\\\n',
  '<<a ',
  'a|',
  'env ',
  'f() ',
  'x=$x$x;',
  'a&&',
];

/** A command, and the piece that its long `$x` is made of. */
export const LONG_VALUE_CASES = [
  ['pg_isready;', 'a'],
  ['PGHOST=$x pg_isready;', 'a'],
  [': $((x));', ' '],
  ['local $x;', 'a '],
  ['echo $x|grep b;', 'a'],
  ['curl $x;', 'a:'],
  ['nc -$x;', 'z'],
  ['sh -c "$x";', ':;'],
  ['for i in $x; do :; done;', '{1..999} '],
  ['seq 999;', ''],
];
