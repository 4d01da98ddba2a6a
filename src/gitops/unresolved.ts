import { builtInCheck } from '../checks/list.js';
import { descriptorOf, type Kind } from '../cluster/kinds.js';
import type { Schema } from '../kube/schema/schema.js';
import { schemaOf } from '../sources/files/kind-schemas.js';
import { fieldOf } from '../sources/files/lines.js';
import type { Manifest } from '../sources/files/manifests.js';
import { isMap } from '../util/json.js';
import { placeholderIn } from './placeholders.js';
import type { SourceObject } from './types.js';

export interface Unresolved {
  field: string;
  /** Such as `${IMAGE_TAG}`. */
  placeholder: string;
}

/** In these fields, `${VAR}` is meant for a shell or an application, or no check depends on its value. */
const PLAIN_TEXT =
  /(^|\.)annotations[.[]|\.env\[\d+\]\.value$|\.(args|command)\[|\.(\w+Probe|lifecycle|mountPath|subPath\w*)\b/;
const DATA = /^(data|stringData|binaryData)$/;
/** The fields of a custom resource that decide which Secret it produces. */
const NAMES_A_PRODUCT = /^metadata\.name(space)?$|(secretName|secretKey|target\.name)$/;
const KINDS_SELECTED_BY_LABEL = ['Pod', 'Namespace', 'Node', 'PersistentVolume'];

export function childSchema(schema: Schema | undefined, key: string | number): Schema | undefined {
  if (schema?.is === 'object') return schema.fields.get(String(key));
  return schema?.is === 'list' || schema?.is === 'map' ? schema.of : undefined;
}

/** The fields that checks read, and whose values are not known yet. */
export function unresolvedIn({ object, unresolved = [] }: Manifest, kind: Kind): Unresolved[] {
  const found = unresolved.map((field) => ({ field, placeholder: '${...}' }));
  const isCustom = !descriptorOf(kind);
  const path: (string | number)[] = [];

  function look(text: string): void {
    const placeholder = placeholderIn(text);
    if (placeholder) found.push({ field: fieldOf(path), placeholder });
  }

  function visit(value: unknown, schema: Schema | undefined): void {
    if (!schema && !isCustom) return;
    if (typeof value === 'string') look(value);
    else if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        path.push(index);
        visit(value[index], childSchema(schema, index));
        path.pop();
      }
    } else if (isMap(value)) {
      const isData = path.length === 1 && DATA.test(String(path[0]));
      for (const key in value) {
        path.push(key);
        if (schema?.is === 'map') look(key);
        if (!isData) visit(value[key], childSchema(schema, key));
        path.pop();
      }
    }
  }

  visit(object, schemaOf(kind));
  return found.filter(({ field }) => {
    if (isCustom) return NAMES_A_PRODUCT.test(field);
    return !PLAIN_TEXT.test(field) && (!field.startsWith('metadata.labels') || KINDS_SELECTED_BY_LABEL.includes(kind));
  });
}

/**
 * The parts of a pod that affect only findings about that same part. A check without `readsFields` is assumed to read
 * all other fields.
 */
const SELF_CONTAINED =
  /^.*\.(image$|serviceAccount(Name)?$|(env|envFrom|imagePullSecrets)\[\d+\]|volumes\[\d+\](?=\.(secret|configMap|projected)\b))/;

/** Whether a finding might be different once the object's variables have their values. */
export function restsOnVariable({ unresolved }: SourceObject, finding: { check: string; field: string }): boolean {
  const reads = builtInCheck(finding.check)?.readsFields;
  return (unresolved ?? []).some((field) => {
    const part = SELF_CONTAINED.exec(field)?.[0];
    if (finding.field.startsWith(part ?? field)) return true;
    return reads ? reads.test(field) : part === undefined;
  });
}
