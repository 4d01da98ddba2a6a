import { type Command, InvalidArgumentError, Option } from 'commander';
import { FORMATS, type Format } from '../report/formats.js';
import type { FailOn } from '../report/threshold.js';
import { FAIL_ON_LEVELS } from '../report/threshold.js';

/** For a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function namespaceName(value: string): string {
  if (/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(value)) return value;
  throw new InvalidArgumentError('A namespace has at most 63 lower-case letters, digits and dashes.');
}

/** `conflicts` names the command's own flags that need an API server. */
export function addViewOptions(command: Command, conflicts: readonly string[]): Command {
  return command
    .option('--kubeconfig <file>', "default: $KUBECONFIG, ~/.kube/config, then the pod's ServiceAccount")
    .option('--context <name>', "the kubeconfig's context")
    .addOption(
      new Option('--cluster <file>', 'use a snapshot or kubectl get output, and no API server (repeatable)')
        .argParser(collect)
        .conflicts(['kubeconfig', 'context', ...conflicts]),
    )
    .option('--assume-complete', 'what is not in the --cluster files does not exist')
    .addOption(kubeVersionOption())
    .addOption(readSecretsOption());
}

export function kubeVersionOption(): Option {
  return new Option('--kube-version <version>', "the version of Kubernetes, such as 1.34 (default: the cluster's)");
}

export function readSecretsOption(): Option {
  return new Option('--no-read-secrets', 'never read Secrets, and leave what depends on them not checked');
}

export function registryCaOption(): Option {
  const description = 'nodes trust only the public roots and these CAs (repeatable)';
  return new Option('--registry-ca <file>', description).argParser(collect);
}

export function outputOption(formats: readonly string[] = Object.keys(FORMATS)): Option {
  return new Option('-o, --output <format>', 'the format of the report').choices(formats).default('text');
}

export function failOnOption(level: FailOn = 'deny'): Option {
  return new Option('--fail-on <level>', 'the mildest action or certainty that makes the exit status 1')
    .choices(FAIL_ON_LEVELS)
    .default(level);
}

export interface ReportFile {
  format: Format;
  file: string;
}

export function reportFileOption(): Option {
  return new Option('--report-file <format=file>', 'also write the report to a file (repeatable)').argParser(
    (value, earlier: readonly ReportFile[] = []): ReportFile[] => {
      const [, format = '', file] = /^(\w+)=(.+)$/.exec(value) ?? [];
      if (file && Object.hasOwn(FORMATS, format)) return [...earlier, { format: format as Format, file }];
      throw new InvalidArgumentError(`Write it as FORMAT=FILE, with one of ${Object.keys(FORMATS).join(', ')}.`);
    },
  );
}

/** The flags that `audit`, `what-if` and `why` share. The last group that it starts is the verdict's. */
export function addClusterAndPolicyOptions(command: Command, defaultPolicy?: string): Command {
  command.optionsGroup('The cluster:').option('--live', 'read the cluster through the kubeconfig (the default)');
  return addViewOptions(command, ['live'])
    .option('--dry-run-pods', 'submit each template as a dry run of a Pod, to see what admission does')
    .option('--probe-registries', 'ask registries about images')
    .addOption(registryCaOption())
    .optionsGroup('The verdict:')
    .option(
      '--policy <name|file>',
      "default, observe, strict, installed (the webhook's own) or a policy file",
      defaultPolicy,
    );
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

/** Parses a time such as `90s` into milliseconds. */
export function duration(text: string): number {
  const [, amount, unit = 's'] = /^(\d+)([smh])$/.exec(text === '0' ? '0s' : text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('Write it as 90s, 5m or 1h.');
  return Number(amount) * (UNIT_MS[unit] ?? 0);
}

export function stuckAfterOption(): Option {
  return new Option('--stuck-after <time>', 'how long a pod that shows no error may take to start')
    .argParser(duration)
    .default(duration('5m'), '5m');
}
