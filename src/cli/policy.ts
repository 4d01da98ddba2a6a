import { type Command, InvalidArgumentError } from 'commander';
import { collect, namespaceName, outputOption } from './options.js';
import type { ShowFlags } from './policy-show.js';

function collectLabel(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
  if (!key) throw new InvalidArgumentError('Write it as KEY=VALUE.');
  return { ...earlier, [key]: value };
}

export function registerPolicy(program: Command): void {
  const policy = program.command('policy').description('validate, test and show policies');
  policy
    .command('validate')
    .description('say whether policy files are valid, and if not where and why')
    .argument('<files...>', 'policy files')
    .addHelpText('after', '\nExit status: 0 all are valid, 2 one is not.')
    .action(async (files: string[]) => {
      const { runValidate } = await import('./policy-validate.js');
      process.exitCode = await runValidate(files);
    });
  policy
    .command('test')
    .description('evaluate manifests under a policy, and compare with the expected verdicts')
    .argument('[paths...]', 'PolicyTest files, and folders to search for *.test.yaml (default: the current folder)')
    .option('--policy <name|file>', 'in place of the policy that each test file names')
    .addHelpText('after', '\nExit status: 0 all passed, 1 one failed, 2 could not run or found no test.')
    .action(async (paths: string[], flags: { policy?: string }) => {
      const { runPolicyTests } = await import('./policy-test.js');
      process.exitCode = await runPolicyTests(paths.length ? paths : ['.'], flags.policy);
    });
  policy
    .command('show')
    .description('print the policy that is in effect for a namespace')
    .option(
      '--policy <name|file>',
      "default, observe, strict, installed (the webhook's own) or a policy file",
      'default',
    )
    .option('-n, --namespace <name>', 'the namespace', namespaceName, 'default')
    .option('--namespace-label <key=value>', 'a label of the namespace (repeatable)', collectLabel)
    .option('--cluster <file>', "read the namespace's labels from a snapshot or kubectl's output (repeatable)", collect)
    .option('--live', "read the namespace's labels through the kubeconfig")
    .option('--kubeconfig <file>', 'the kubeconfig for --live')
    .option('--context <name>', 'the context for --live')
    .addOption(outputOption(['yaml', 'json']).default('yaml'))
    .action(async (flags: ShowFlags) => {
      const { runShow } = await import('./policy-show.js');
      await runShow(flags);
    });
}
