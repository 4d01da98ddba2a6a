// Finds absent objects of the kinds in policies/knowledge/references.json.

import { describeRef, refKey } from '../../cluster/facts/meta.js';
import { gapAbout } from '../../cluster/gap.js';
import { isOperatorKind, shortKind } from '../../cluster/kind-names.js';
import { isKnownKind } from '../../knowledge/producers.js';
import { NAMED_KINDS, type NamedKind } from '../../knowledge/references.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import { selects } from '../../kube/selectors.js';
import { distinct } from '../../util/distinct.js';
import { listed } from '../../util/phrases.js';
import { similarName } from '../../util/similar-names.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { type Doubt, doubtIf } from '../doubt.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import { deletedKeys } from '../per-change.js';
import type { Subject } from '../subject.js';
import { isUnresolved, skipIfLaterHook, unrenderedDoubts, unresolvedVariable } from './absence.js';
import { likelyOperator } from './declared-sources.js';
import { webDeployment } from './examples.js';
import { fieldOfReference, findNamedReferences, type NamedReference } from './object-references.js';

const inGroup = (name: string): string => webDeployment({ pod: `schedulingGroup: {podGroupName: ${name}}` });

export const missingObject = defineCheck({
  id: 'missing-object',
  family: 'references',
  reads: NAMED_KINDS.map(({ kind }) => kind),
  blocksAt: ['scheduling', 'mounting'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'The pod names another kind of object that does not exist.',
    symptom: 'The pod stays Pending, or in ContainerCreating with FailedMount or FailedCreatePodSandBox events.',
    cause: `Nothing checks these names when the workload is applied: ${NAMED_KINDS.map(({ kind }) => shortKind(kind)).join(', ')}. Often the object is in another namespace.`,
    fix: "Correct the name, or create the object in the pod's namespace.",
    cluster: 'apiVersion: scheduling.k8s.io/v1beta1\nkind: PodGroup\nmetadata: {name: trainers, namespace: shop}\n',
    failing: inGroup('trainer'),
    passing: inGroup('trainers'),
  },
  run(subject, context) {
    const references = distinct(findNamedReferences(subject.pod, subject.object.namespace), refKey);
    const found = [
      ...references.flatMap((reference) => findMissing(reference, subject, context)),
      ...unmatchedSigners(subject, context),
    ];
    return found.length > 0 && skipIfLaterHook(subject, context) ? [] : found;
  },
});

function findMissing(reference: NamedReference, { specPath }: Subject, context: CheckContext): Observation[] {
  const { view, notChecked } = context;
  const { kind, namespace, name, entry } = reference;
  const named = describeRef(reference);
  const lookup = view.get(kind, namespace, name);
  if (lookup.state === 'present') return [];
  const gap = lookup.state === 'unknown' ? lookup.gap : undefined;
  const isUnseen = gap !== undefined && gap.cause !== 'not-rendered';
  if (isUnresolved(namespace + name)) notChecked(unresolvedVariable(`the name of ${named}`));
  else if (isUnseen) notChecked(gapAbout(`whether ${named} exists is unknown`, gap));
  if (isUnresolved(namespace + name) || isUnseen) return [];

  const similar = similarName(
    name,
    view.list(kind, namespace).map((other) => other.name),
  );
  const elsewhere = view.list(kind).flatMap((other) => (other.name === name ? other.namespace : []));
  const notes = [
    deletedKeys(context).has(refKey(reference)) ? 'which this change deletes' : 'which does not exist',
    similar && `${similar} has a similar name`,
    elsewhere.length > 0 && `there is one in namespace ${listed(elsewhere.sort())}`,
  ];
  const create = `create the ${shortKind(kind)}${namespace && ` in namespace ${namespace}`}`;
  return [
    {
      doubts: [...ignoredDoubts(entry, context), ...operatorDoubts(reference, context), ...unrenderedDoubts(gap)],
      field: fieldOfReference(specPath, reference),
      cause: refKey(reference),
      message: `the pod needs ${named}, ${notes.filter(Boolean).join('; ')}`,
      symptom: entry.symptom,
      fix: similar ? `refer to ${similar}, or ${create}` : `${create}, or correct the reference`,
      curable: true,
    },
  ];
}

/** An object of the kind that the API server has stored shows that the cluster has the feature. */
function ignoredDoubts({ kind, ignoredWithout }: NamedKind, { view }: CheckContext): readonly Doubt[] {
  return doubtIf(
    ignoredWithout && view.list(kind).every(({ uid }) => uid === undefined),
    'unseen-config',
    `a cluster without ${ignoredWithout} ignores the reference`,
  );
}

/** Operators often make such an object from a resource of the same name, which may be in their own namespace. */
function operatorDoubts(reference: NamedReference, context: CheckContext): readonly Doubt[] {
  const { view } = context;
  const isOther = (kind: string): boolean =>
    isOperatorKind(kind) &&
    !isKnownKind(context.declared, kind, reference.name) &&
    NAMED_KINDS.every((entry) => entry.kind !== kind);
  const related = [
    likelyOperator(context, reference) ?? [],
    view
      .kinds()
      .flatMap((kind) => (isOther(kind) ? view.list(kind).filter(({ name }) => name === reference.name) : [])),
  ];
  const operator = related.flat().find(({ kind }) => isOther(kind));
  return doubtIf(operator, 'may-be-created', `the operator of ${operator && describeRef(operator)} may create it`);
}

const TRUST_BUNDLES = NAMED_KINDS.find(({ projectedSource }) => projectedSource === 'clusterTrustBundle');

/** A projected volume can also select bundles by their signer. The name of such a bundle starts with the signer's. */
function unmatchedSigners({ pod: { spec }, specPath }: Subject, context: CheckContext): Observation[] {
  return (spec.volumes ?? []).flatMap(({ name, projected }, index) =>
    (projected?.sources ?? []).flatMap(({ clusterTrustBundle: source }, position): Observation[] => {
      if (!TRUST_BUNDLES || !source?.signerName || source.optional || !mountedVolumeNames(spec).has(name)) return [];
      const { signerName, labelSelector } = source;
      const prefix = `${signerName.replaceAll('/', ':')}:`;
      const bundles = context.view.list(TRUST_BUNDLES.kind).filter((bundle) => bundle.name.startsWith(prefix));
      if (labelSelector && bundles.some(({ labels }) => selects(labelSelector, labels))) return [];
      const gap = context.view.gap(TRUST_BUNDLES.kind);
      if (gap) context.notChecked(gapAbout(`the ClusterTrustBundles of signer ${signerName} are unknown`, gap));
      if (gap) return [];
      return [
        {
          doubts: ignoredDoubts(TRUST_BUNDLES, context),
          field: `${specPath}.volumes[${index}].projected.sources[${position}].clusterTrustBundle.signerName`,
          cause: `signer ${signerName}`,
          message: `volume ${name} selects no ClusterTrustBundle of signer ${signerName}`,
          symptom: TRUST_BUNDLES.symptom,
          fix: labelSelector
            ? 'correct the signer or the labelSelector'
            : 'add a labelSelector: {} selects all bundles',
          curable: true,
        },
      ];
    }),
  );
}
