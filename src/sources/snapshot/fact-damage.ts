import { CUSTOM_FACT_SCHEMA } from '../../cluster/facts/custom.js';
import { descriptorOf } from '../../cluster/kinds.js';
import { validateFields } from '../../kube/schema/validate.js';
import { isMap } from '../../util/json.js';
import { fieldOf } from '../files/lines.js';

/** What is wrong with a stored fact, if anything. `where` names the fact. */
export function factDamage(fact: unknown, where: string): string | undefined {
  if (!isMap(fact) || typeof fact.kind !== 'string') return `${where} must be a map with a kind`;
  const schema = descriptorOf(fact.kind)?.factSchema ?? CUSTOM_FACT_SCHEMA;
  const lacking = schema.is === 'object' && schema.required.find(([key]) => (fact[key] ?? null) === null);
  if (lacking) return `${where} has no ${lacking[0]}`;
  const [fieldError] = validateFields(fact, schema);
  return fieldError && `${where}.${fieldOf(fieldError.path)} ${fieldError.problem}`;
}
