import { hasExpired } from '../policy/exemptions.js';
import { printable } from '../report/wording.js';
import { loadPolicy } from '../sources/policy-file/load.js';
import { InputError } from '../util/errors.js';
import { EXIT } from './exit.js';
import { print, printErrors } from './output.js';

async function isValid(file: string): Promise<boolean> {
  try {
    const { name, exceptions } = await loadPolicy(file);
    print(`${printable(name)}: valid\n`);
    exceptions.forEach((exception, index) => {
      if (hasExpired(exception, Date.now())) print(`  note: exceptions[${index}] expired on ${exception.expires}\n`);
    });
    return true;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    printErrors(error.message.split('\n').map((reason) => ({ reason })));
    return false;
  }
}

export async function runValidate(files: readonly string[]): Promise<number> {
  let status: number = EXIT.passed;
  for (const file of files) if (!(await isValid(file))) status = EXIT.couldNotRun;
  return status;
}
