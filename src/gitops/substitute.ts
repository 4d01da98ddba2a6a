import { kindOf } from '../cluster/kinds.js';
import type { Shape } from '../kube/schema/schema.js';
import { parseDocuments } from '../sources/files/documents.js';
import { shapeOf } from '../sources/files/kind-schemas.js';
import { isMap, textOf, valueAt } from '../util/json.js';
import { placeholderIn } from './placeholders.js';
import type { Draft } from './render-task.js';
import { childShape } from './unresolved.js';

/** A copy of a rendered object with its variables replaced. As in YAML text, `${COUNT}` may become a number. */
export function substituteIn(draft: Draft, expand: (text: string) => string): Draft {
  function visit(value: unknown, shape: Shape | undefined): unknown {
    if (typeof value === 'string') {
      const expanded = value.includes('$') ? expand(value) : value;
      return expanded === value ? value : retyped(expanded, value, shape);
    }
    if (Array.isArray(value)) return value.map((item, index) => visit(item, childShape(shape, index)));
    if (!isMap(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [expand(key), visit(item, childShape(shape, key))]),
    );
  }
  const apiVersion = textOf(valueAt(draft.value, 'apiVersion'));
  const shape = shapeOf(kindOf({ apiVersion, kind: textOf(valueAt(draft.value, 'kind')) ?? '' }));
  return { value: visit(draft.value, shape), file: draft.file, locate: (field) => draft.locate(field) };
}

function retyped(expanded: string, written: string, shape: Shape | undefined): unknown {
  if (!written.startsWith('${') || expanded.includes('\n') || placeholderIn(expanded)) return expanded;
  const { documents, errors } = parseDocuments(`value: ${expanded}`, '');
  const parsed = valueAt(documents[0]?.value, 'value');
  return errors.length > 0 || (shape?.is === 'string' && typeof parsed !== 'string') ? expanded : parsed;
}
