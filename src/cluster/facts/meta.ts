import type { Labels } from '../../kube/types.js';
import { withStated } from '../../util/extend.js';
import type { Fields } from '../../util/json.js';
import type { OwnerKind } from '../kind-names.js';
import { shortKind } from '../kind-names.js';

export interface ObjectRef {
  kind: string;
  /** Empty for cluster-wide objects. */
  namespace: string;
  name: string;
  /** Set on a workload that stands for some of the pods of a custom object. Reports name that object. */
  podSetOf?: PodSetSource;
}

export interface PodSetSource {
  kind: string;
  name: string;
  /** For each path in the workload, the path in the custom object. */
  paths: Readonly<Record<string, string>>;
  /** The fields of the pod that the operator may still fill in or change. */
  fills: readonly string[];
  /** The operator builds the pod, so the template has only what the object states. */
  buildsPods?: boolean;
  /** The workload whose template it runs. */
  templateFrom?: { kind: string; name: string };
  /** No descriptor knows the kind. */
  isGuessed?: true;
}

export interface Controller {
  kind: OwnerKind;
  name: string;
  uid?: string;
}

/** What every fact has. Facts are plain JSON, and are never changed once made. */
export interface FactMeta<K extends string = string> extends ObjectRef {
  kind: K;
  /** Absent if the object comes from a manifest and does not exist yet, and on a scaled-down ReplicaSet. */
  uid?: string;
  labels: Labels;
  annotations: Labels;
  controller?: Controller;
  deleting?: true;
  createdAt?: string;
  /** Absent if the object does not record who applies it, and in the view of `serve`, which sees objects after the merge. */
  ownership?: Ownership;
}

/** What an apply would leave of a live object. */
export interface Ownership {
  /** The fields of the fact that others than its applier have set. */
  others?: Fields;
  /** The fingerprint of the pod template without those fields. */
  fingerprint?: string;
  isServerSide?: true;
}

export const NO_LABELS: Labels = Object.freeze({});

/** Makes a fact. It leaves out the fields that are not set, because each would take as much memory as a set one. */
export function withMeta<K extends string, Own extends object>(meta: FactMeta<K>, own: Own): FactMeta<K> & Own {
  const { kind, namespace, name, uid, labels, annotations, controller, deleting, createdAt } = meta;
  const fact = withStated<FactMeta<K>>(
    { kind, namespace, name, uid, labels, annotations, createdAt },
    { controller, deleting },
  );
  return withStated(fact as FactMeta<K> & Own, own as Partial<FactMeta<K> & Own>);
}

/** The reference to the real object. For a pod set, that is the custom object. */
export function refOf(object: ObjectRef): ObjectRef {
  const { kind, name } = object.podSetOf ?? object;
  return { kind, namespace: object.namespace, name };
}

export function refKey({ kind, namespace, name }: ObjectRef): string {
  return `${kind}/${namespace}/${name}`;
}

/** Names an object for messages: `DaemonSet kube-system/ingress`. */
export function describeRef(object: ObjectRef): string {
  const { kind, namespace, name } = refOf(object);
  return `${shortKind(kind)} ${namespace ? `${namespace}/` : ''}${name}`;
}
