import type { Command } from 'commander';
import { printable } from '../report/wording.js';
import type { PingSettings } from '../run/ping.js';
import { EXIT } from './exit.js';
import { namespaceName } from './options.js';
import { print } from './output.js';

export function registerPing(program: Command): void {
  program
    .command('ping')
    .description('show that the API server really reaches the webhook, with a dry run')
    .option('--kubeconfig <file>', 'the kubeconfig')
    .option('--context <name>', 'its context')
    .option('-n, --namespace <name>', "a namespace that the webhook reviews (default: kubectl's)", namespaceName)
    .addHelpText('after', '\nExit status: 0 it answered, 1 it did not, 2 could not run.')
    .action(async (flags: PingSettings) => {
      const { isAnswered, text } = await (await import('../run/ping.js')).ping(flags);
      print(`${printable(text)}\n`);
      process.exitCode = isAnswered ? EXIT.passed : EXIT.failed;
    });
}
