import { asCommandLine, type CommandLine } from '../../kube/command-line.js';
import { isSidecar } from '../../kube/containers.js';
import type { SplitText } from '../../kube/credentials.js';
import { commandLineOf, splitCredentials } from '../../kube/credentials.js';
import type { RawContainer } from '../../kube/types.js';
import { commandOf, entrypointOf } from '../../shell/container-command.js';
import { readWaits, type Wait } from '../../shell/waits.js';
import { shortHash } from '../../util/hash.js';
import { type Mentions, mentionsIn } from './mentions.js';

/**
 * What podflight derives from a container's command, arguments and literal env values. Facts keep this instead of the
 * values.
 */
export interface ContainerBehaviour {
  mentions?: Mentions;
  /** The hosts that an init container, other than a sidecar, must reach before it can complete. */
  waits?: readonly Wait[];
  /** The hosts among `waits` for which only a successful `nslookup` ends the wait. */
  nslookups?: readonly string[];
  /** The Jobs that it waits for, each as `name.namespace`. `{namespace}` stands for the pod's own. */
  awaitedJobs?: readonly string[];
  neverExits?: true;
  /** `command[0]` holds the program together with its arguments. */
  commandLine?: CommandLine;
}

export interface ContainerSetting {
  /** The container's position, if it is an init container. */
  initPosition?: number;
  /**
   * The pod has a controller, whose template holds the same values. So only the facts that explain a stuck pod are
   * derived.
   */
  isControlledPod: boolean;
}

const REMEMBERED_COMMANDS = 1024;
// Each script has its own budget of steps, so this number limits the work for one pod.
const MOST_SCRIPTS = 12;

// A cache, because every replica has the same init containers. The key is a digest, so no command or value stays in
// memory.
const remembered = new Map<string, ContainerBehaviour | undefined>();

export function projectBehaviour(container: RawContainer, setting: ContainerSetting): ContainerBehaviour | undefined {
  const isRead = (setting.initPosition ?? MOST_SCRIPTS) < MOST_SCRIPTS && (container.command || container.args);
  const waiting = isRead && !isSidecar(container) ? analyseWaits(container) : undefined;
  const mentions = setting.isControlledPod ? undefined : mentionsIn(textsOf(container));
  const commandLine = asCommandLine(container.command?.[0] ?? '');
  const behaviour = mentions ? { ...waiting, mentions } : waiting;
  return commandLine ? { ...behaviour, commandLine } : behaviour;
}

function analyseWaits(container: RawContainer): ContainerBehaviour | undefined {
  const key = shortHash(
    JSON.stringify([container.command ?? entrypointOf(container.image), container.args, container.env]),
  );
  if (remembered.has(key)) return remembered.get(key);
  const { args, environment } = commandOf(container);
  const script = readWaits(args, environment);
  const waits = script.waits.filter(({ host, isJob }) => !isJob && mayBeInCluster(host));
  const awaitedJobs = script.waits.filter(({ isJob }) => isJob).map(({ host }) => host);
  const awaited = {
    ...(waits.length > 0 && { waits }),
    ...(waits.length > 0 && script.nslookups && { nslookups: script.nslookups }),
    ...(awaitedJobs.length > 0 && { awaitedJobs }),
  };
  const waiting = script.neverExits
    ? { neverExits: true as const }
    : Object.keys(awaited).length > 0
      ? awaited
      : undefined;
  if (remembered.size >= REMEMBERED_COMMANDS) remembered.clear();
  remembered.set(key, waiting);
  return waiting;
}

function mayBeInCluster(host: string): boolean {
  const labels = host.split('.');
  return host !== 'localhost' && (labels.length <= 3 || labels.includes('svc'));
}

function textsOf(container: RawContainer): SplitText[] {
  const values = (container.env ?? []).flatMap(({ name, value }) =>
    value ? splitCredentials(String(value), name) : [],
  );
  return [splitCredentials(commandLineOf(container)), ...values];
}
