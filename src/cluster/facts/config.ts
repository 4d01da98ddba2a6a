import { splitCredentials } from '../../kube/credentials.js';
import { isAppliedByKubectl } from '../../kube/managed-fields.js';
import type { Schema } from '../../kube/schema/schema.js';
import { each, string, strings } from '../../kube/schema/schema.js';
import type { KubeObject } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import { AUTOSCALER_STATUS, type NodeGroup, nodeGroupsIn, nodeGroupsSchema } from './autoscaler-status.js';
import { type Mentions, mentionsIn } from './mentions.js';
import { type FactMeta, withMeta } from './meta.js';

export interface SecretFact extends FactMeta<'Secret'> {
  type?: string;
  keys: readonly string[];
  /** The manifest has no keys. Applying it keeps the keys that were added to the live object. */
  placeholder?: true;
  isAppliedByKubectl?: true;
}

export interface ConfigMapFact extends FactMeta<'ConfigMap'> {
  keys: readonly string[];
  /** The keys of `binaryData`. Volumes can use them, but `env` cannot. */
  binaryKeys?: readonly string[];
  placeholder?: true;
  isAppliedByKubectl?: true;
  /** The names in the values. They may tell a workload that mounts the ConfigMap which Secrets to create. */
  mentions?: Mentions;
  /** The node groups in cluster-autoscaler's status ConfigMap. */
  nodeGroups?: readonly NodeGroup[];
  /** Older snapshots have this in place of `nodeGroups`: every node group is at its maximum size. */
  isAtMaximum?: true;
}

const LONGEST_WHOLLY_READ_VALUE = 4096;
const AFTER_A_KIND = /(?:secret|configmap)[\s\S]{1,200}/gi;

function entriesOf(data: unknown): Record<string, unknown> {
  return typeof data === 'object' && data !== null ? (data as Record<string, unknown>) : {};
}

const keysOf = (data: unknown): string[] => Object.keys(entriesOf(data));

function projectSecret(meta: FactMeta<'Secret'>, raw: KubeObject): SecretFact {
  const keys = [...new Set([...keysOf(raw.data), ...keysOf(raw.stringData)])];
  const placeholder = (keys.length === 0 && meta.uid === undefined) || undefined;
  return withMeta(meta, {
    type: raw.type as string | undefined,
    keys,
    placeholder,
    isAppliedByKubectl: isAppliedByKubectl(raw) || undefined,
  });
}

function projectConfigMap(meta: FactMeta<'ConfigMap'>, raw: KubeObject): ConfigMapFact {
  const keys = keysOf(raw.data);
  const binaryKeys = raw.binaryData ? keysOf(raw.binaryData) : undefined;
  const placeholder = (keys.length === 0 && !binaryKeys?.length && meta.uid === undefined) || undefined;
  const mentions = mentionsIn(
    Object.entries(entriesOf(raw.data)).flatMap(([key, value]) =>
      partsWorthReading(value).map((part) => splitCredentials(part, key)),
    ),
  );
  const groups = meta.name === AUTOSCALER_STATUS ? nodeGroupsIn(entriesOf(raw.data).status) : [];
  return withMeta(meta, {
    keys,
    binaryKeys,
    placeholder,
    mentions,
    isAppliedByKubectl: isAppliedByKubectl(raw) || undefined,
    nodeGroups: groups.length > 0 ? groups : undefined,
  });
}

// Dashboards and CA bundles can be megabytes long, so long values are read only in part and certificates not at all.
function partsWorthReading(value: unknown): string[] {
  if (typeof value !== 'string' || value.startsWith('-----BEGIN')) return [];
  return value.length <= LONGEST_WHOLLY_READ_VALUE ? [value] : (value.match(AFTER_A_KIND) ?? []);
}

/** The keys that a volume sees. */
export function allKeysOf(fact: SecretFact | ConfigMapFact): readonly string[] {
  return fact.kind === 'ConfigMap' && fact.binaryKeys ? [...fact.keys, ...fact.binaryKeys] : fact.keys;
}

// Helm and `kubectl create` create a key even if its value is null, so such a key must not be reported as missing.
const dataSchema: Schema = { is: 'map', of: string, keepsNullKeys: true };

export const SECRET_KIND: KindDescriptor<SecretFact> = {
  ...namespaced('v1', 'secrets'),
  project: projectSecret,
  objectFields: { type: string, ...each('data stringData', dataSchema) },
  factSchema: factSchema({ type: string }, { keys: strings }),
};

export const CONFIG_MAP_KIND: KindDescriptor<ConfigMapFact> = {
  ...namespaced('v1', 'configmaps'),
  project: projectConfigMap,
  objectFields: each('data binaryData', dataSchema),
  factSchema: factSchema({ binaryKeys: strings, nodeGroups: nodeGroupsSchema }, { keys: strings }),
};
