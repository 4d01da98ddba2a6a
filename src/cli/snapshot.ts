import type { Command } from 'commander';
import { collect, namespaceName } from './options.js';
import type { SnapshotFlags } from './snapshot-run.js';

export function registerSnapshot(program: Command): void {
  program
    .command('snapshot')
    .description("save the cluster's facts, without any Secret, ConfigMap or env value, for --cluster")
    .option('--file <file>', 'write the finished snapshot to this file, and gzip it if the name ends in .gz')
    .option('--kubeconfig <file>', 'the kubeconfig')
    .option('--context <name>', 'its context')
    .option('-n, --namespace <name>', 'only this namespace (repeatable)', (name, earlier?: string[]) =>
      collect(namespaceName(name), earlier),
    )
    .option('--no-read-secrets', 'leave Secrets out, names too')
    .option('--policy <name|file>', "also save the kinds that this policy's producers name", 'default')
    .action(async (flags: SnapshotFlags) => {
      const { runSnapshot } = await import('./snapshot-run.js');
      await runSnapshot(flags);
    });
}
