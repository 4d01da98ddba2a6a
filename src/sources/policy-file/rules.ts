import type { Ajv2020 } from 'ajv/dist/2020.js';
import { shortKind, WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import { BUILT_IN_WORKLOADS } from '../../knowledge/workloads.js';
import type { PolicyDocument, RuleDocument } from '../../policy/document.js';
import { anyName } from '../../policy/match.js';
import { compileRule, createRuleValidator } from '../../policy/rules/compile.js';
import type { Rule } from '../../policy/rules/rule.js';
import type { Document } from '../files/documents.js';
import type { Path } from '../files/lines.js';
import { type Problem, problemsThrownBy, rejectProblems, suggestion } from './problems.js';
import { patchProblems } from './rule-patch.js';
import { keywordProblems } from './rule-schema.js';
import { problemsOf } from './schema-problems.js';

const under = (parent: Path, problems: readonly Problem[]): Problem[] =>
  problems.map(({ path, problem }) => ({ path: [...parent, ...path], problem }));

function kindProblems({ match }: RuleDocument, document: Document): Problem[] {
  const described = [...BUILT_IN_WORKLOADS, ...((document.value as PolicyDocument).facts?.workloads ?? [])];
  const kinds = ['Pod', ...WORKLOAD_KINDS, ...described.map(({ kind }) => shortKind(kind))];
  return (match?.kinds ?? []).flatMap((kind, index) => {
    const problem = `(${kind}) is not a kind that rules see${suggestion(kind, kinds)}`;
    return kinds.some(anyName([kind])) ? [] : [{ path: ['match', 'kinds', index], problem }];
  });
}

function schemaProblems(rule: RuleDocument, validator: Ajv2020): Problem[] {
  const problems = keywordProblems(rule, Object.keys(validator.RULES.keywords));
  if (problems.length > 0 || validator.validateSchema(rule.schema)) return problems;
  // The meta-schema has alternatives at every level, so only the deepest error is relevant.
  return problemsOf(rule.schema, validator.errors ?? [])
    .sort((a, b) => b.path.length - a.path.length)
    .slice(0, 1);
}

/** Compiles a policy's own rules. Throws an InputError. */
export function compileRules(rules: readonly RuleDocument[], document: Document): Rule[] {
  const validator = createRuleValidator();
  const compiled: Rule[] = [];
  const problems = rules.flatMap((rule, index) => {
    const ofSchema = schemaProblems(rule, validator);
    if (ofSchema.length === 0)
      ofSchema.push(...problemsThrownBy([], () => compiled.push(compileRule(rule, validator))));
    return under(
      ['rules', index],
      [...kindProblems(rule, document), ...under(['schema'], ofSchema), ...patchProblems(rule)],
    );
  });
  rejectProblems(document, problems);
  return compiled;
}
