import { isSidecar } from '../../kube/containers.js';
import type { RawContainer } from '../../kube/types.js';
import { commandOf } from '../../shell/container-command.js';
import { readWaits, type Wait } from '../../shell/waits.js';
import { shortHash } from '../../util/hash.js';
import { type Mentions, mentionsIn } from './mentions.js';

/** What a container's command, arguments and literal env values show, kept in place of them. */
export interface ContainerBehaviour {
  mentions?: Mentions;
  /** The hosts without which a plain init container never completes. */
  waits?: readonly Wait[];
  neverExits?: true;
}

export interface ContainerSetting {
  /** Its position, if it is an init container. */
  initPosition?: number;
  /** A controller's pod: its template says the same, so only what a stuck pod needs is derived. */
  isControlledPod: boolean;
}

// Not even a digest is kept of what is plainly a credential.
const CREDENTIAL_VARIABLE = /(PASSWORD|PASSWD|PASS|PWD|TOKEN|KEY)$/i;
const REMEMBERED_COMMANDS = 1024;
// Each script has its own allowance of work, so this bounds that of a pod.
const MOST_SCRIPTS = 12;

// Every replica has the same init containers. The key is a digest, so no command or value stays in memory.
const remembered = new Map<string, ContainerBehaviour | undefined>();

export function projectBehaviour(container: RawContainer, setting: ContainerSetting): ContainerBehaviour | undefined {
  const isRead = (setting.initPosition ?? MOST_SCRIPTS) < MOST_SCRIPTS && (container.command || container.args);
  const waiting = isRead && !isSidecar(container) ? waitingOf(container) : undefined;
  const mentions = setting.isControlledPod ? undefined : mentionsIn(textsOf(container));
  return mentions ? { ...waiting, mentions } : waiting;
}

function waitingOf(container: RawContainer): ContainerBehaviour | undefined {
  const key = shortHash(JSON.stringify([container.command, container.args, container.env]));
  if (remembered.has(key)) return remembered.get(key);
  const { args, environment } = commandOf(container);
  const reading = readWaits(args, environment);
  const waits = reading.waits.filter(({ host }) => mayBeInCluster(host));
  const waiting = reading.neverExits ? { neverExits: true as const } : waits.length ? { waits } : undefined;
  if (remembered.size >= REMEMBERED_COMMANDS) remembered.clear();
  remembered.set(key, waiting);
  return waiting;
}

function mayBeInCluster(host: string): boolean {
  const labels = host.split('.');
  return host !== 'localhost' && (labels.length <= 3 || labels.includes('svc'));
}

function textsOf({ command, args, env }: RawContainer): string[] {
  const texts = [...(command ?? []), ...(args ?? [])];
  for (const { name, value } of env ?? []) if (value && !CREDENTIAL_VARIABLE.test(name)) texts.push(value);
  return texts.map(String);
}
