import { containersOf } from '../../kube/containers.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { examplePod } from '../examples.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';

export const invalidCommand = defineCheck({
  id: 'invalid-command',
  family: 'startup',
  reads: [],
  blocksAt: ['starting', 'crashing'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'The first item of a command holds a whole command line.',
    symptom: 'StartError or RunContainerError, with "executable file not found".',
    cause:
      'No shell splits the command. The runtime looks for a file whose name is the whole first item, with its spaces.',
    fix: 'Write each word as an item of its own, or run the line with sh -c.',
    failing: examplePod('worker', { container: 'command: [sleep 3600]' }),
    passing: examplePod('worker', { container: "command: [sleep, '3600']" }),
  },
  run: ({ pod: { spec }, specPath }) =>
    containersOf(spec).flatMap(({ container: { name, behaviour }, path }) =>
      behaviour?.commandLine && spec.os?.name !== 'windows' && spec.nodeSelector?.['kubernetes.io/os'] !== 'windows'
        ? {
            doubts: doubtIf(
              behaviour.commandLine === 'likely',
              'unseen-config',
              'the image may have a program with a space in its name',
            ),
            field: `${specPath}.${path}.command[0]`,
            cause: name,
            message: `the command of container ${name} starts with a whole command line, which is taken for the name of a program`,
            symptom: 'StartError or RunContainerError, "executable file not found"',
            fix: 'write each word as an item of its own, or use [sh, -c, "the command line"]',
          }
        : [],
    ),
});
