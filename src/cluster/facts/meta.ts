import type { Labels } from '../../kube/types.js';
import type { OwnerKind } from '../kind-names.js';
import { shortKind } from '../kind-names.js';

export interface ObjectRef {
  kind: string;
  /** Empty for cluster-wide objects. */
  namespace: string;
  name: string;
}

export interface Controller {
  kind: OwnerKind;
  name: string;
  uid?: string;
}

/** What every fact has. Facts are plain JSON, and are never changed once made. */
export interface FactMeta<K extends string = string> extends ObjectRef {
  kind: K;
  /** Absent if the object comes from a manifest and does not exist yet. */
  uid?: string;
  labels: Labels;
  annotations: Labels;
  controller?: Controller;
  deleting?: true;
  createdAt?: string;
}

export const NO_LABELS: Labels = Object.freeze({});

export function refOf({ kind, namespace, name }: ObjectRef): ObjectRef {
  return { kind, namespace, name };
}

export function refKey({ kind, namespace, name }: ObjectRef): string {
  return `${kind}/${namespace}/${name}`;
}

/** Names an object for messages: `DaemonSet kube-system/ingress`. */
export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return `${shortKind(kind)} ${namespace ? `${namespace}/` : ''}${name}`;
}
