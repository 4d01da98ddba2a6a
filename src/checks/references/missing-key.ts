// Models how the kubelet fails when a key is missing: pkg/kubelet/kubelet_pods.go for env, and
// pkg/volume/{configmap,secret,projected} for volumes, in kubernetes/kubernetes.

import { allKeysOf, type ConfigMapFact, type SecretFact } from '../../cluster/facts/config.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import { describeRef } from '../../cluster/facts/meta.js';
import { gapAbout, gapOf } from '../../cluster/gap.js';
import { listed } from '../../util/phrases.js';
import { similarName } from '../../util/similar-names.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import { isApplied, perChange } from '../per-change.js';
import type { Subject } from '../subject.js';
import { isUnresolved, skipIfLaterHook, unresolvedVariable } from './absence.js';
import { isFilledLater, isKeyAddedLater } from './annotated-sources.js';
import { type ConfigReference, describeUse, subjectConfigReferences } from './config-references.js';
import { creatorsIn } from './creators.js';
import { declaredSources } from './declared-sources.js';
import { DB_SECRET, readingSecret } from './examples.js';
import { CREATOR_KINDS, symptomOf } from './missing-config.js';
import type { ReferencedObject, Source } from './source.js';

type MissingKey = Pick<Observation, 'doubts' | 'fix'> & { explanation: string };

export const missingKey = defineCheck({
  id: 'missing-key',
  family: 'references',
  reads: CREATOR_KINDS,
  blocksAt: ['mounting', 'configuring'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'A pod needs a key that its Secret or ConfigMap does not have.',
    symptom: 'The pod stays in CreateContainerConfigError, or in ContainerCreating with FailedMount events.',
    cause:
      "An env entry or a volume's items name a key that the object lacks, often after an upgrade renamed it. " +
      "An env entry cannot read a ConfigMap's binaryData.",
    fix: 'Correct the key, add it to the object, or mark the reference optional.',
    cluster: DB_SECRET,
    failing: readingSecret('db-credentials', 'postgresql-password'),
    passing: readingSecret('db-credentials', 'password'),
  },
  run,
});

/** Environment variables do not see a ConfigMap's `binaryData`. */
export function hasKey(fact: SecretFact | ConfigMapFact, reference: ConfigReference, key: string): boolean {
  return (reference.container ? fact.keys : allKeysOf(fact)).includes(key);
}

function run(subject: Subject, context: CheckContext): Observation[] {
  const { namespace } = subject.object;
  const seen: Observation[] = [];
  for (const reference of subjectConfigReferences(subject)) {
    const { kind, name } = reference;
    for (const { key, path } of reference.keys) {
      const missing = findMissingKey(context, namespace, reference, key);
      const cause = missing && `${kind}/${name}/${key}`;
      if (!cause || seen.some((other) => other.cause === cause) || skipIfLaterHook(subject, context)) continue;
      const object = describeRef({ kind, namespace, name });
      const missingItem = `references non-existent ${kind === 'Secret' ? 'secret' : 'config'} key: ${key}`;
      seen.push({
        doubts: missing.doubts,
        field: `${subject.specPath}.${path}`,
        message: `${describeUse(reference)} key ${key} of ${object}, ${missing.explanation}`,
        symptom: symptomOf(reference, reference.container ? `couldn't find key ${key} in ${object}` : missingItem),
        fix: missing.fix,
        cause,
        curable: true,
      });
    }
  }
  return seen;
}

function findMissingKey(
  context: CheckContext,
  namespace: string,
  reference: ConfigReference,
  key: string,
): MissingKey | undefined {
  const referenced = { kind: reference.kind, namespace, name: reference.name };
  const found = context.view.get(reference.kind, namespace, reference.name);
  if (found.state === 'present' && hasKey(found.fact, reference, key)) return removedKey(context, referenced, key);
  if (found.state === 'present' && isKeyAddedLater(found.fact, key)) return undefined;
  if (isUnresolved(key)) return void context.notChecked(unresolvedVariable(`a key of ${describeRef(referenced)}`));
  const sources = declaredSources(context, referenced);
  if (sources.some((source) => source.gives(key) === 'yes')) return undefined;
  if (found.state === 'present') return missingFromObject(context, found.fact, key, sources);
  const creator = sources.find(({ creates }) => creates);
  if (!creator || sources.some((source) => source.gives(key) === 'maybe')) return undefined;
  const by = creator.by && nameOf(context, creator.by, namespace);
  return {
    doubts: doubtIf(
      found.state !== 'absent',
      'incomplete-view',
      `the ${reference.kind} may already exist in the cluster with that key`,
    ),
    explanation: by ? `which ${by} creates without that key` : 'which is created without that key',
    fix: `use a key that the ${reference.kind} will have${by ? `, or add this one to ${by}` : ''}`,
  };
}

const mayEditProducer = perChange(
  ({ change: { applied } }) =>
    applied.length > 1 && applied.some(({ fact }) => fact.kind !== 'Pod' && !isWorkload(fact)),
);

/** The object has the key now, but the change edits its producer, which then takes the key out. */
function removedKey(context: CheckContext, referenced: ReferencedObject, key: string): MissingKey | undefined {
  if (!mayEditProducer(context) || isApplied(context, referenced)) return undefined;
  const sources = declaredSources(context, referenced);
  const by = sources.every((source) => source.gives(key) === 'no') && sources.find(({ removes }) => removes?.(key))?.by;
  if (!by) return undefined;
  return {
    explanation: `which loses that key with this change to ${describeRef(by)}`,
    fix: `use a key that the ${referenced.kind} will have, or keep this one in ${describeRef(by)}`,
  };
}

function nameOf({ reveal }: CheckContext, by: NonNullable<Source['by']>, namespace: string): string {
  const isForeign = by.namespace !== '' && by.namespace !== namespace;
  return isForeign && !reveal.secretsAndConfigMaps ? 'its original in another namespace' : describeRef(by);
}

function missingFromObject(
  context: CheckContext,
  fact: SecretFact | ConfigMapFact,
  key: string,
  sources: readonly Source[],
): MissingKey | undefined {
  if (allKeysOf(fact).includes(key)) {
    return {
      explanation: 'which has it only in binaryData, and environment variables cannot read binaryData',
      fix: 'move the key to data, or mount the ConfigMap as a volume',
    };
  }
  const filler = sources.find((source) => source.gives(key) === 'maybe');
  const writer = creatorsIn(context).findWriterOf(fact, 'update');
  const isBeingFilled = filler?.by ? isApplied(context, filler.by) : fact.placeholder && (filler ?? writer);
  if (isFilledLater(fact) || isBeingFilled) {
    return void context.notChecked(
      gapAbout(`the keys of ${describeRef(fact)} are unknown`, gapOf('not-modelled', 'it is filled in later')),
    );
  }
  const keys = [...allKeysOf(fact)].sort();
  const similar = similarName(key, keys);
  const mayAdd = filler?.by ?? writer;
  const adder = mayAdd ? nameOf(context, mayAdd, fact.namespace) : 'the controller that fills it';
  return {
    doubts: doubtIf(filler || writer, 'may-be-created', `${adder} may add the key`),
    explanation: `which has ${keys.length ? `only ${listed(similar ? [similar, ...keys] : keys, 5)}` : 'no keys'}`,
    fix: `${similar ? `use ${similar}` : 'use one of its keys'}, add this one, or mark the reference optional: true`,
  };
}
