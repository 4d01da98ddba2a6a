import type { Command } from 'commander';
import type { WhySettings } from '../run/why.js';
import { VERSION } from '../util/version.js';
import { EXIT } from './exit.js';
import { addClusterAndPolicyOptions, namespaceName, outputOption } from './options.js';
import { print, usesColour } from './output.js';

interface Flags extends WhySettings {
  output: 'text' | 'json';
  verbose?: boolean;
}

export function registerWhy(program: Command): void {
  const command = program
    .command('why')
    .description('say why a pod does not start, and how to fix it')
    .argument('[name]', 'a pod, a workload, or KIND/NAME')
    .optionsGroup('The pods:')
    .option('-l, --selector <selector>', 'the pods with these labels')
    .option('-n, --namespace <name>', "the namespace (default: kubectl's)", namespaceName);
  addClusterAndPolicyOptions(command)
    .optionsGroup('The report:')
    .addOption(outputOption(['text', 'json']))
    .option('--verbose', 'list all that was not checked')
    .addHelpText('after', '\nExit status: 0 nothing is stuck, 1 something is stuck, 2 could not run.')
    .action(async (name: string | undefined, flags: Flags) => {
      const [{ runWhy }, { WHY_FORMATS }] = await Promise.all([
        import('../run/why.js'),
        import('../audit/formats/why.js'),
      ]);
      const report = await runWhy(name, flags);
      print(WHY_FORMATS[flags.output](report, { version: VERSION, colour: usesColour(), verbose: flags.verbose }));
      const isStuck = report.explanations.some(({ findings }) => findings.some(({ when }) => when === 'now'));
      process.exitCode = isStuck ? EXIT.failed : EXIT.passed;
    });
}
