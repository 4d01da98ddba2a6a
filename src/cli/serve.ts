import { type Command, InvalidArgumentError, Option } from 'commander';
import { addViewOptions, collect, duration, registryCaOption, stuckAfterOption } from './options.js';
import { addCertificateOptions } from './serve-certificates.js';
import type { ServeFlags } from './serve-run.js';

function wholeNumber(largest: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) <= largest) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${largest}.`);
  };
}

export function registerServe(program: Command): void {
  const command = program.command('serve').description('run the admission webhook').optionsGroup('The cluster:');
  addViewOptions(command, ['managedTls'])
    .option('--no-probe-registries', 'never ask registries about images')
    .addOption(registryCaOption())
    .optionsGroup('The verdict:')
    .option('--policy <name|file>', 'default, observe, strict or a policy file, which is reloaded', 'default')
    .option('--no-events', 'do not record findings as Events')
    .optionsGroup('Monitoring:')
    .option(
      '--audit-every <time>',
      'audit the view in the background, and export the stuck workloads as metrics',
      duration,
    )
    .addOption(stuckAfterOption())
    .optionsGroup('The server:')
    .option('--host <address>', 'the address to listen on (default: all)')
    .option('--port <n>', 'the HTTPS port; 0 picks a free one', wholeNumber(65_535), 8443)
    .option('--metrics-port <n>', 'also serve /metrics, /healthz and /readyz over plain HTTP', wholeNumber(65_535))
    .option(
      '--drain-seconds <n>',
      'how long to keep serving after SIGTERM (default: 5 in a pod, else 0)',
      wholeNumber(3600),
    )
    .addOption(
      new Option('--log-level <level>', 'the least severe level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .optionsGroup('Certificates:');
  addCertificateOptions(command)
    .option('--client-ca <file>', 'answer reviews only for callers with a certificate from this CA')
    .option('--client-name <name>', 'and with this common name (repeatable)', collect)
    .action(async (flags: ServeFlags) => {
      const { runServe } = await import('./serve-run.js');
      await runServe(flags);
    });
}
