import type { KubeObject } from '../kube/types.js';
import { type ObjectRef, refKey } from './facts/meta.js';
import { type Kind, kindOf } from './kinds.js';
import type { ClusterView } from './view.js';

/** A Warning Event that says why pods do not start. Several controllers and the kubelet report this only in Events. */
export interface Warning extends ObjectRef {
  /** The UID of the object that the Event is about. */
  uid?: string;
  reason: string;
  message: string;
}

interface RawEvent {
  involvedObject?: { apiVersion?: string; kind?: string; namespace?: string; name?: string; uid?: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
}

/** The reasons of the Events that podflight's webhook writes. They are predictions, not reports of the cluster. */
export const OWN_REASONS: readonly string[] = ['WillStall', 'MayStall'];

// This is an allow-list, because other Events quote the output of probes and hooks.
const KEPT_REASONS = new Set([
  'FailedCreate',
  'FailedMount',
  'FailedMapVolume',
  'FailedAttachVolume',
  'FailedCreatePodSandBox',
  'NetworkNotReady',
  'ProvisioningFailed',
  ...OWN_REASONS,
]);

interface TimedWarning {
  warning: Warning;
  /** A timestamp that can be compared as a string. */
  seenAt: string;
}

/** Keeps the latest warning of each reason about each object. */
export class WarningLog {
  private readonly latest = new Map<string, TimedWarning>();

  add(event: KubeObject): void {
    const seen = parseWarning(event);
    if (!seen) return;
    const { uid, reason } = seen.warning;
    const key = `${refKey(seen.warning)} ${uid} ${reason}`;
    if (seen.seenAt >= (this.latest.get(key)?.seenAt ?? '')) this.latest.set(key, seen);
  }

  /** The warnings in a fixed order. Leaves out a warning if its object is gone or has recovered. */
  current(view: ClusterView): Warning[] {
    const sorted = [...this.latest].sort(([a], [b]) => (a < b ? -1 : 1));
    return sorted.map(([, { warning }]) => warning).filter((warning) => stillMatters(warning, view));
  }
}

function stillMatters({ kind, namespace, name, uid }: Warning, view: ClusterView): boolean {
  const fact = view.getCached(kind as Kind, namespace, name);
  if (!fact || (uid !== undefined && uid !== fact.uid)) return false;
  if (fact.kind === 'Pod') return !fact.status.ready;
  return fact.kind !== 'PersistentVolumeClaim' || fact.phase !== 'Bound';
}

function parseWarning(event: KubeObject): TimedWarning | undefined {
  const { involvedObject = {}, reason = '', message = '', lastTimestamp, eventTime } = event as RawEvent;
  const { apiVersion, kind, namespace = '', name, uid } = involvedObject;
  const isKept = KEPT_REASONS.has(reason) || (reason === 'Failed' && message.startsWith('Failed to pull image'));
  if (!isKept || !kind || !name) return undefined;
  const warning = { kind: kindOf({ apiVersion, kind }), namespace, name, uid, reason, message };
  return { warning, seenAt: lastTimestamp ?? eventTime ?? '' };
}
