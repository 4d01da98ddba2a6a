import { FAILSAFE_SCHEMA, loadAll, YAMLException } from 'js-yaml';
import { InputError } from '../../util/errors.js';
import { isMap, mapsOf } from '../../util/json.js';
import { type Document, parseDocuments } from '../files/documents.js';

const API_VERSION = 'podflight.io/v1';

/** The one document of a policy or policy test. Throws an InputError if the text is anything else. */
export function soleDocument(text: string, file: string, kind: string): Document {
  const { documents, errors } = parseDocuments(text, file);
  if (errors[0]) throw errors[0];
  const [document, second] = documents;
  if (!document) throw new InputError(`it is empty, and a ${kind} needs at least apiVersion and kind`, { file });
  if (second) throw new InputError(`a ${kind} is one document, and here a second starts`, second.locate([]));
  const { value } = document;
  if (!isMap(value) || value.kind !== kind || value.apiVersion !== API_VERSION) {
    const field = isMap(value) && value.kind === kind ? 'apiVersion' : 'kind';
    const reason = `this version of podflight needs "apiVersion: ${API_VERSION}" and "kind: ${kind}" here`;
    throw new InputError(reason, document.locate([field]));
  }
  rejectDuplicateKeys(text, file);
  return document;
}

// kubectl uses the last duplicate key. In a policy, that could silently drop a whole list of rules.
function rejectDuplicateKeys(text: string, file: string): void {
  try {
    loadAll(text, null, { schema: FAILSAFE_SCHEMA });
  } catch (error) {
    if (error instanceof YAMLException && error.reason === 'duplicated mapping key') {
      throw new InputError('this key is written twice', { file, line: error.mark.line + 1 });
    }
  }
}

function restoreOff(fields: unknown): void {
  if (!isMap(fields)) return;
  for (const key in fields) {
    if (fields[key] === false) fields[key] = 'off';
    else restoreOff(fields[key]);
  }
}

/**
 * Undoes, in place, what YAML does to a policy: kubectl and Helm read `off` and `on` as booleans, and a section whose
 * entries are all commented out is null.
 */
export function normalisePolicy(policy: Record<string, unknown>): void {
  const { facts, mutations, probes, overrides, rules } = policy;
  for (const section of mapsOf([policy, facts, mutations, probes])) {
    for (const key in section) if (section[key] === null) delete section[key];
  }
  for (const { checks, situations } of [policy, ...mapsOf(overrides)]) {
    restoreOff(checks);
    restoreOff(situations);
  }
  for (const rule of mapsOf(rules)) if (rule.action === false) rule.action = 'off';
  if (isMap(facts) && typeof facts.autoscaling === 'boolean') facts.autoscaling = facts.autoscaling ? 'on' : 'off';
}
