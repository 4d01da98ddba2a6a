import { kindOf } from '../cluster/kinds.js';
import type { Schema } from '../kube/schema/schema.js';
import { parseDocuments } from '../sources/files/documents.js';
import { schemaOf } from '../sources/files/kind-schemas.js';
import { isMap, textOf, valueAt } from '../util/json.js';
import { placeholderIn } from './placeholders.js';
import type { Draft } from './types.js';
import { childSchema } from './unresolved.js';

/** A copy of a rendered object with its variables replaced. As in YAML text, `${COUNT}` may become a number. */
export function substituteIn(draft: Draft, expand: (text: string) => string): Draft {
  function visit(value: unknown, schema: Schema | undefined): unknown {
    if (typeof value === 'string') {
      const expanded = value.includes('$') ? expand(value) : value;
      return expanded === value ? value : retyped(expanded, value, schema);
    }
    if (Array.isArray(value)) return value.map((item, index) => visit(item, childSchema(schema, index)));
    if (!isMap(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [expand(key), visit(item, childSchema(schema, key))]),
    );
  }
  const apiVersion = textOf(valueAt(draft.value, 'apiVersion'));
  const schema = schemaOf(kindOf({ apiVersion, kind: textOf(valueAt(draft.value, 'kind')) ?? '' }));
  return { value: visit(draft.value, schema), file: draft.file, locate: (field) => draft.locate(field) };
}

function retyped(expanded: string, written: string, schema: Schema | undefined): unknown {
  if (!written.startsWith('${') || expanded.includes('\n') || placeholderIn(expanded)) return expanded;
  const { documents, errors } = parseDocuments(`value: ${expanded}`, '');
  const parsed = valueAt(documents[0]?.value, 'value');
  return errors.length > 0 || (schema?.is === 'string' && typeof parsed !== 'string') ? expanded : parsed;
}
