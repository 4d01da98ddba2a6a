#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { VERSION } from '../util/version.js';
import { registerAudit } from './audit.js';
import { registerCheck } from './check.js';
import { EXIT } from './exit.js';
import { registerExplain } from './explain.js';
import { printErrors } from './output.js';
import { registerPing } from './ping.js';
import { registerPolicy } from './policy.js';
import { registerServe } from './serve.js';
import { registerSnapshot } from './snapshot.js';
import { registerWhatIf } from './what-if.js';
import { registerWhy } from './why.js';

const COMMANDS = [
  registerCheck,
  registerServe,
  registerPing,
  registerAudit,
  registerWhy,
  registerWhatIf,
  registerSnapshot,
  registerExplain,
  registerPolicy,
];

function fail(error: unknown): void {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.passed : EXIT.couldNotRun;
    return;
  }
  const message = error instanceof Error ? error.message : String(error);
  printErrors(message.split('\n').map((reason) => ({ reason })));
  if (process.env.PODFLIGHT_DEBUG) console.error(error);
  process.exitCode = EXIT.couldNotRun;
}

const program = new Command(/kubectl-podflight$/.test(process.argv[1] ?? '') ? 'kubectl podflight' : 'podflight')
  .description('Tells you that a Kubernetes pod can never start, and why, before it is created.')
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError('(add --help for the options)');
for (const register of COMMANDS) register(program);
program.parseAsync().catch(fail);
