import { statSync } from 'node:fs';
import { isMode } from '../../policy/shipped.js';
import { loadPolicy, readPolicyText } from './load.js';
import type { LoadedPolicy } from './loaded-policy.js';
import { namedFiles, stampOf } from './named-files.js';

export interface PolicyWatchOptions {
  onChange?(policy: LoadedPolicy): void;
  /** Called once for each bad version of the file. The last good policy stays in force. */
  onError?(error: Error): void;
  intervalMs?: number;
}

export interface PolicyWatcher {
  current(): LoadedPolicy;
  stop(): void;
}

/**
 * Loads a policy, and rejects if it is invalid. Then polls its file and the CA files that it names. A file watch would
 * not work: the kubelet updates a mounted ConfigMap by swapping a symbolic link above the file.
 */
export async function watchPolicy(nameOrFile = 'default', options: PolicyWatchOptions = {}): Promise<PolicyWatcher> {
  if (isMode(nameOrFile)) {
    const shipped = await loadPolicy(nameOrFile);
    return { current: () => shipped, stop: () => undefined };
  }
  const { parsePolicy } = await import('./parse.js');
  const first = await readPolicyText(nameOrFile);
  const versionOf = versioner(nameOrFile);
  let handled = versionOf(first);
  let lastSeen = handled;
  let policy = await parsePolicy(first, nameOrFile);
  // A pipe can be read only once.
  if (!statSync(nameOrFile, { throwIfNoEntry: false })?.isFile())
    return { current: () => policy, stop: () => undefined };
  let isStopped = false;

  async function poll(): Promise<void> {
    const content = await readPolicyText(nameOrFile).catch((error: Error) => error);
    const version = content instanceof Error ? content.message : versionOf(content);
    // A half-written file can be valid, so act only when two polls in a row read the same content.
    const isStable = version === lastSeen;
    lastSeen = version;
    if (!isStable || version === handled) return;
    handled = version;
    if (content instanceof Error) throw content;
    policy = await parsePolicy(content, nameOrFile);
    if (!isStopped) options.onChange?.(policy);
  }

  const timer = setInterval(() => poll().catch((error) => options.onError?.(error)), options.intervalMs ?? 500).unref();
  return {
    current: () => policy,
    stop(): void {
      isStopped = true;
      clearInterval(timer);
    },
  };
}

/** Gives a text that differs whenever the policy or a file that it names does. */
function versioner(file: string): (text: string) => string {
  let last = { text: '', files: [] as string[] };
  return (text) => {
    if (text !== last.text) last = { text, files: namedFiles(text, file) };
    return [text, ...last.files.map((path) => stampOf(path))].join('\0');
  };
}
