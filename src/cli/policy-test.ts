import { describeDoubts } from '../checks/doubt.js';
import { describeRef } from '../cluster/facts/meta.js';
import { runTestCase } from '../policy/test-case.js';
import { painter } from '../report/text.js';
import { describePosition } from '../report/wording.js';
import { loadPolicy } from '../sources/policy-file/load.js';
import { findPolicyTests, readPolicyTests } from '../sources/policy-file/tests.js';
import { InputError } from '../util/errors.js';
import { counted } from '../util/phrases.js';
import { EXIT } from './exit.js';
import { print, usesColour } from './output.js';

/** Prints each test's result, and says for each whether it passed. */
async function runFile(file: string, policyFlag: string | undefined): Promise<boolean[]> {
  const { policy: named, tests } = readPolicyTests(file);
  const nameOrFile = policyFlag ?? named;
  if (!nameOrFile) throw new InputError('it names no policy: add "policy: FILE", or pass --policy', { file });
  const policy = await loadPolicy(nameOrFile);
  const paint = painter(usesColour());
  return tests.map((test) => {
    const { differences, findings } = runTestCase(policy, test);
    const passed = differences.length === 0;
    const details = findings.map(
      ({ action, object, check, message, doubts, because }) =>
        `${action} ${describeRef(object)} [${check}] ${message}${describeDoubts(doubts)} (${because})`,
    );
    const status = passed ? paint('green', 'ok  ') : paint('red', 'FAIL');
    print(`${status}  ${paint('dim', describePosition(test.location))}  ${paint('plain', test.name)}\n`);
    if (!passed) for (const line of [...differences, ...details]) print(`      ${paint('plain', line)}\n`);
    return passed;
  });
}

export async function runPolicyTests(paths: readonly string[], policyFlag?: string): Promise<number> {
  const files = paths.flatMap((path) => findPolicyTests(path));
  if (files.length === 0) throw new InputError(`found no PolicyTest named *.test.yaml in ${paths.join(', ')}`);
  const results: boolean[] = [];
  for (const file of files) results.push(...(await runFile(file, policyFlag)));
  const failed = results.filter((passed) => !passed).length;
  print(`\n${counted(results.length, 'test')}: ${failed ? `${failed} failed` : 'all passed'}\n`);
  return failed ? EXIT.failed : EXIT.passed;
}
