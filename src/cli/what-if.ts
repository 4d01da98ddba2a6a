import type { Command } from 'commander';
import type { WhatIfSettings } from '../run/what-if.js';
import { VERSION } from '../util/version.js';
import type { WHAT_IF_FORMATS } from '../what-if/formats.js';
import type { ScenarioKind } from '../what-if/types.js';
import { SCENARIO_KINDS } from '../what-if/types.js';
import { startProgress } from './audit-progress.js';
import { EXIT } from './exit.js';
import { addClusterAndPolicyOptions, failOnOption, namespaceName, outputOption } from './options.js';
import { print, usesColour } from './output.js';

const DESCRIPTIONS: Record<ScenarioKind, string> = {
  drain: 'cordon the nodes, and evict their pods as kubectl drain does',
  outage: 'make the nodes unreachable',
  replace: 'add a new node, then drain and delete an old one, for each of the nodes in turn',
};

interface Flags extends WhatIfSettings {
  output: keyof typeof WHAT_IF_FORMATS;
  verbose?: boolean;
  progress: boolean;
}

async function printWhatIf(kind: ScenarioKind, nodes: string[], flags: Flags): Promise<number> {
  const [{ runWhatIf }, { WHAT_IF_FORMATS }] = await Promise.all([
    import('../run/what-if.js'),
    import('../what-if/formats.js'),
  ]);
  const progress = startProgress(flags.progress ? process.stderr : undefined);
  const report = await runWhatIf(kind, { ...flags, nodes, drawsNodes: flags.output === 'html' }, progress.at).finally(
    progress.end,
  );
  print(WHAT_IF_FORMATS[flags.output](report, { version: VERSION, colour: usesColour(), verbose: flags.verbose }));
  return report.scenarios.some(({ findings }) => findings.some(({ fails }) => fails)) ? EXIT.failed : EXIT.passed;
}

export function registerWhatIf(program: Command): void {
  const whatIf = program.command('what-if').description('report what a drain, an outage or an upgrade would strand');
  for (const kind of SCENARIO_KINDS) {
    const command = whatIf
      .command(kind)
      .description(`simulate this: ${DESCRIPTIONS[kind]}`)
      .argument('[nodes...]', 'the names of the nodes')
      .optionsGroup('The scenario:')
      .option('-l, --selector <selector>', 'the nodes with these labels');
    if (kind === 'replace') command.option('--with <file>', 'a Node whose shape the new nodes have (default: copies)');
    else command.option('--each <node|label>', 'one scenario for each node, or for each value of the label');
    command.option('-n, --namespace <name>', 'report only the workloads of this namespace', namespaceName);
    addClusterAndPolicyOptions(command)
      .addOption(failOnOption('possible'))
      .optionsGroup('The report:')
      .addOption(outputOption(['text', 'json', 'markdown', 'html']))
      .option('--show-excused', 'list the findings that an exception or annotation excuses')
      .option('--verbose', 'list every scenario, and all that was not checked')
      .option('--no-progress', 'write no progress to standard error')
      .addHelpText('after', '\nIt only reads. Exit status: 0 no finding, 1 some finding, 2 could not run.')
      .action(async (nodes: string[], flags: Flags) => {
        process.exitCode = await printWhatIf(kind, nodes, flags);
      });
  }
}
