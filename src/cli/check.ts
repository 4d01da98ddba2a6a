import { type Command, InvalidArgumentError } from 'commander';
import type { NotChecked } from '../checks/finding.js';
import type { Labels } from '../kube/types.js';
import type { Format } from '../report/formats.js';
import type { CheckSettings } from '../run/check-settings.js';
import { isInputPiped, STANDARD_INPUT } from '../sources/files/text.js';
import { exitStatusOf } from './exit.js';
import {
  collect,
  failOnOption,
  kubeVersionOption,
  namespaceName,
  outputOption,
  type ReportFile,
  readSecretsOption,
  registryCaOption,
  reportFileOption,
} from './options.js';
import { printReport, saveReport } from './output.js';

interface CheckFlags extends CheckSettings {
  output: Format;
  reportFile?: ReportFile[];
  verbose?: boolean;
}

// Standard input is read only if a path is `-`, because CI systems leave a pipe open that nobody writes to.
const UNREAD_INPUT: NotChecked = {
  cause: 'unread-input',
  reason: 'standard input: the current folder was checked instead',
  flag: '- as the path',
};

function collectVariable(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [name]: value };
}

function collectMirror(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, from, to] = /^(\w+:\/\/[^=]+)=((?:https?|oci):\/\/.+)$/.exec(pair) ?? [];
  if (!from || !to)
    throw new InvalidArgumentError('Write it as FROM=TO, with two addresses such as https://charts.example.');
  return { ...earlier, [from]: to };
}

function collectCluster(text: string, earlier: readonly Labels[] = []): Labels[] {
  const [name = '', ...pairs] = text.split(',');
  const labels = pairs.map((pair) => /^([^=]+)=(.*)$/.exec(pair)?.slice(1));
  if (!/^[^=]+$/.test(name) || labels.includes(undefined))
    throw new InvalidArgumentError('Write it as NAME, or as NAME,LABEL=VALUE.');
  return [...earlier, { ...Object.fromEntries(labels as string[][]), name }];
}

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('check manifests, kustomize roots, Helm charts and GitOps repositories before they are applied')
    .argument('[paths...]', 'files and folders, or - for standard input (default: the current folder)')
    .optionsGroup('The change:')
    .option('-n, --namespace <name>', 'the namespace of objects that name none', namespaceName)
    .option('--separately', 'evaluate each path as its own change')
    .option('--base <ref>', 'report only what is new since this git revision')
    .option('--values <file>', 'a Helm values file (repeatable)', collect)
    .option('--release-name <name>', 'the Helm release name')
    .option('--var <name=value>', 'the value of a ${NAME} (repeatable)', collectVariable)
    .option('--exclude <pattern>', 'leave out files and folders, as in .gitignore (repeatable)', collect)
    .option('--api-versions <version>', "an API version for a chart's .Capabilities (repeatable)", collect)
    .option('--allow-remote', 'fetch remote kustomize bases and chart dependencies')
    .option('--chart-cache <folder>', 'remote charts: filled with --allow-remote, and only read without it')
    .option('--chart-mirror <from=to>', 'fetch charts from another address (repeatable)', collectMirror)
    .option(
      '--argo-cluster <name,label=value>',
      "a cluster for an ApplicationSet's generator (repeatable)",
      collectCluster,
    )
    .optionsGroup('The cluster:')
    .option('--cluster <file>', 'a snapshot, or the output of kubectl get -o yaml|json (repeatable)', collect)
    .option('--live', 'read the cluster through the kubeconfig')
    .option('--kubeconfig <file>', 'the kubeconfig for --live')
    .option('--context <name>', 'the context for --live')
    .option('--assume-complete', 'what is in neither the change nor the cluster view does not exist')
    .addOption(kubeVersionOption())
    .addOption(readSecretsOption())
    .option('--dry-run-pods', 'submit each template as a dry run of a Pod, to see what admission does')
    .option('--probe-registries', 'ask registries about images')
    .addOption(registryCaOption())
    .optionsGroup('The verdict:')
    .option('--policy <name|file>', 'default, observe, strict or a policy file', 'default')
    .addOption(failOnOption())
    .option('--fail-on-unchecked', 'with --base: fail if the branch changed something that could not be checked')
    .option('--allow-empty', 'pass even if there is no workload to check')
    .optionsGroup('The report:')
    .addOption(outputOption())
    .addOption(reportFileOption())
    .option('--show-excused', 'list the findings that an exception or annotation excuses')
    .option('--verbose', 'list every skipped file and all that was not checked')
    .addHelpText('after', '\nExit status: 0 nothing denied, 1 something denied, 2 could not run or nothing to check.')
    .action(async (paths: string[], flags: CheckFlags) => {
      const { runCheck } = await import('../run/check.js');
      const report = await runCheck(paths, flags);
      if (paths.length === 0 && !flags.cluster?.includes(STANDARD_INPUT) && isInputPiped()) {
        report.notChecked = [UNREAD_INPUT, ...report.notChecked];
      }
      printReport(report, flags.output, flags.verbose);
      for (const target of flags.reportFile ?? []) saveReport(report, target, flags.verbose);
      process.exitCode = exitStatusOf(report);
    });
}
