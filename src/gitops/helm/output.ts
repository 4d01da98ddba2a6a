import { parseDocuments } from '../../sources/files/documents.js';
import { type Path, pathOf } from '../../sources/files/lines.js';
import { InputError } from '../../util/errors.js';
import { type RenderTask, readShown } from '../render-task.js';
import type { Draft, Values } from '../types.js';
import { layersOf, originOfField } from './value-origins.js';

/** Splits the output of `helm template` into objects, each of which knows its template file. */
export function splitRendered(
  task: RenderTask,
  output: string,
  templateAt: (path: string) => string | undefined,
  values: readonly Values[],
): Draft[] {
  // Any text before the first object is helm's log of what it pulled.
  return output
    .split(/^---\r?\n# Source: /m)
    .slice(1)
    .flatMap((part) => {
      const headerEnd = part.indexOf('\n');
      const source = part.slice(part.indexOf('/') + 1, headerEnd).trim();
      const template = templateAt(source);
      const subchart = /^charts\/([^/]+)/.exec(source)?.[1];
      const { file = '', line } = template ? { file: task.tree.shown(template), line: undefined } : task.origin.place();
      const { documents, errors } = parseDocuments(part.slice(headerEnd + 1), file);
      if (errors[0]) throw new InputError(`in what it renders, ${errors[0].reason}`, { file, line });
      const text = template && readShown(task.tree, template);
      return documents.map(
        ({ value }): Draft => ({
          value,
          file,
          locate(field) {
            const path = typeof field === 'string' ? pathOf(field) : field;
            const origin =
              path[0] === 'spec' ? originOfField(value, path, text ?? '', layersOf(task, values), subchart) : undefined;
            return origin ?? { file, line: text ? lineOfKey(text, path) : line };
          },
        }),
      );
    });
}

/**
 * Rendering loses line numbers. A line is returned only if the template has the field's key, or its parent's key,
 * exactly once.
 */
function lineOfKey(template: string, path: Path): number | undefined {
  const keys = template.split('\n').map((line) => /^[\s-]*([\w./-]+):/.exec(line)?.[1]);
  const nearest = path.filter((step) => typeof step === 'string').slice(-2);
  const key = nearest.findLast((step) => keys.includes(step) && keys.indexOf(step) === keys.lastIndexOf(step));
  return key === undefined ? undefined : keys.indexOf(key) + 1;
}
