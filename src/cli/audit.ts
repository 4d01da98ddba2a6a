import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ObjectName } from '../audit/owners.js';
import type { AuditFlags } from './audit-run.js';
import { addClusterAndPolicyOptions, failOnOption, namespaceName, outputOption, stuckAfterOption } from './options.js';

const FORMATS = ['text', 'json', 'openreports', 'markdown', 'html'] as const;

function collectObject(text: string, earlier: readonly ObjectName[] = []): ObjectName[] {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!kind || !name) throw new InvalidArgumentError('Write it as KIND/NAME, such as deployment/web.');
  return [...earlier, { kind, name }];
}

export function registerAudit(program: Command): void {
  const command = program
    .command('audit')
    .description('report what is stuck now, what will be stuck at its next restart, and what the policy would deny')
    .argument('[objects...]', 'only these, such as deployment/web or pod/web-0', collectObject)
    .optionsGroup('The scope:')
    .option('-n, --namespace <name>', 'only this namespace', namespaceName)
    .addOption(new Option('-A, --all-namespaces', 'every namespace (the default)').conflicts('namespace'));
  addClusterAndPolicyOptions(command, 'default')
    .option('--ignore-mode-labels', 'evaluate as if no namespace had the label podflight.io/mode')
    .addOption(stuckAfterOption())
    .addOption(failOnOption())
    .option('--allow-empty', 'pass even if there is no workload to audit')
    .optionsGroup('The report:')
    .addOption(outputOption(FORMATS))
    .option('--show-excused', 'list the findings that an exception or annotation excuses')
    .option('--verbose', 'list all that was not checked')
    .option('--no-progress', 'write no progress to standard error')
    .addHelpText('after', '\nExit status: 0 nothing denied, 1 something denied, 2 could not run or nothing to audit.')
    .action(async (objects: ObjectName[], flags: AuditFlags) => {
      const { printAudit } = await import('./audit-run.js');
      process.exitCode = await printAudit(objects, flags);
    });
}
