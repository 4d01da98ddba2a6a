import { devNull } from 'node:os';
import type { Place } from '../../util/errors.js';
import type { Run } from '../program.js';
import { run } from '../program.js';
import { MissingProgram } from '../render-task.js';

export async function helm(args: readonly string[], scratch: string, place: Place): Promise<Run> {
  const result = await run('helm', args, { cwd: scratch, env: { KUBECONFIG: devNull } });
  if (result.outcome === 'missing')
    throw new MissingProgram('rendering it needs helm, which is not on the PATH', place);
  return result;
}
