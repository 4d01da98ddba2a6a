import { validateFields } from '../../kube/schema/validate.js';
import type { PatchOperation, RuleDocument } from '../../policy/document.js';
import { pathIn } from '../../policy/rules/violations.js';
import { schemaOf } from '../files/kind-schemas.js';
import { fieldOf } from '../files/lines.js';
import type { Problem } from './problems.js';

const PATCHABLE = /^\/(spec\/|metadata\/(labels|annotations)(\/|$))/;
const UNSEEN_BY_MUTATION = ['kinds', 'names', 'users', 'groups'] as const;

/** A value of the wrong type would make the API server refuse every pod that it is patched into. */
function typeProblem(pointer: string, value: unknown): string | undefined {
  const path = pathIn(undefined, pointer).map(String);
  const isLabel = (index: number): boolean => path[0] === 'metadata' || path[index - 1] === 'nodeSelector';
  const pod = path.reduceRight(
    (child: unknown, step, index) => (/^(\d+|-)$/.test(step) && !isLabel(index) ? [child] : { [step]: child }),
    structuredClone(value),
  );
  const [fieldError] = validateFields(pod as Record<string, unknown>, schemaOf('Pod'));
  return fieldError && `does not fit a Pod: ${fieldOf(fieldError.path)} ${fieldError.problem}`;
}

function operationProblem({ op, path, from, value }: PatchOperation, isContainer: boolean): string | undefined {
  if (op === 'test') return undefined;
  const inPod = (pointer: string): string => (isContainer ? `/spec/containers/0${pointer}` : pointer);
  const changed = op === 'move' && from ? [path, from] : [path];
  if (!changed.map(inPod).every((pointer) => PATCHABLE.test(pointer))) {
    return "may change only a pod's labels, its annotations, or fields below /spec";
  }
  if (!isContainer && op !== 'add' && changed.includes('/spec/containers')) return 'may not take away the containers';
  return op === 'add' || op === 'replace' ? typeProblem(inPod(path), value) : undefined;
}

/** The problems' paths are relative to the rule. */
export function patchProblems({ patch, target = 'object', match }: RuleDocument): Problem[] {
  if (!patch) return [];
  if (target === 'object')
    return [{ path: ['patch'], problem: 'needs target pod or container: only Pods are changed' }];
  return [
    ...UNSEEN_BY_MUTATION.filter((field) => match?.[field]).map((field) => ({
      path: ['match', field],
      problem: 'cannot be used with a patch: it would differ between a workload and its pods',
    })),
    ...patch.flatMap((operation, index) => {
      const problem = operationProblem(operation, target === 'container');
      return problem ? [{ path: ['patch', index], problem }] : [];
    }),
  ];
}
