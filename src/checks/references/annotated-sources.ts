import { allKeysOf, type ConfigMapFact, type SecretFact } from '../../cluster/facts/config.js';
import { type CustomFact, fieldHolds, INGRESS } from '../../cluster/facts/custom.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { ClusterView } from '../../cluster/view.js';
import { listMayMatch } from './name-pattern.js';
import type { ReferencedObject, Source } from './source.js';

// Annotations that ask a controller to make, copy or fill an object.

const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const REPLICATOR = 'replicator.v1.mittwald.de';

/** An object that has `when` is copied to the namespaces that all of `lists` allow. */
const COPY_RULES: readonly { when: string; lists: readonly string[] }[] = [
  {
    when: `${REFLECTOR}/reflection-auto-enabled`,
    lists: [`${REFLECTOR}/reflection-allowed-namespaces`, `${REFLECTOR}/reflection-auto-namespaces`],
  },
  { when: `${REPLICATOR}/replicate-to`, lists: [`${REPLICATOR}/replicate-to`] },
  { when: `${REPLICATOR}/replicate-to-matching`, lists: [] },
  { when: 'kubed.appscode.com/sync', lists: [] },
];

const SERVING_CERTIFICATE = [
  'service.beta.openshift.io/serving-cert-secret-name',
  'service.alpha.openshift.io/serving-cert-secret-name',
];

const FILLED_LATER = [
  `${REFLECTOR}/reflects`,
  `${REPLICATOR}/replicate-from`,
  'service.beta.openshift.io/inject-cabundle',
  'service.alpha.openshift.io/inject-cabundle',
  'kubernetes.io/service-account.name',
];

const ISSUED_FOR_INGRESS = ['cert-manager.io/issuer', 'cert-manager.io/cluster-issuer', 'kubernetes.io/tls-acme'];

// Certificates, ExternalSecrets and SealedSecrets pass these annotations on to the Secret that they make.
const ANNOTATION_TEMPLATES = [
  'spec.secretTemplate.annotations',
  'spec.target.template.metadata.annotations',
  'spec.template.metadata.annotations',
];

function passesOnCopyRule(fact: CustomFact): boolean {
  return ANNOTATION_TEMPLATES.some((path) => COPY_RULES.some(({ when }) => fieldHolds(fact, path, when)));
}

const copied = groupedIndex(['Secret', 'ConfigMap'], ({ kind, name, annotations }) =>
  COPY_RULES.some(({ when }) => when in annotations) ? [`${kind}/${name}`] : [],
);

const copiedOnceMade = groupedIndex<CustomFact['kind']>('custom', (fact) =>
  passesOnCopyRule(fact) ? (fact.secretNames ?? [fact.name]) : [],
);

const servingCertificates = groupedIndex(['Service'], ({ namespace, annotations }) =>
  SERVING_CERTIFICATE.flatMap((key) => (annotations[key] ? [`${namespace}/${annotations[key]}`] : [])),
);

function isCopiedTo({ annotations }: Fact, namespace: string): boolean {
  return COPY_RULES.some(
    ({ when, lists }) =>
      when in annotations &&
      annotations[when]?.toLowerCase() !== 'false' &&
      lists.every((list) => listMayMatch(annotations[list], namespace)),
  );
}

/** The originals that the object would be copied from, and the Services that it would be issued for. */
export function annotatedSources(view: ClusterView, { kind, namespace, name }: ReferencedObject): Source[] {
  const sources: Source[] = [];
  for (const original of view.index(copied).get(`${kind}/${name}`) ?? []) {
    if (original.namespace === namespace || !isCopiedTo(original, namespace)) continue;
    const keys = allKeysOf(original);
    sources.push({
      by: original,
      creates: true,
      gives: (key) => (keys.includes(key) ? 'yes' : keys.length ? 'no' : 'maybe'),
    });
  }
  if (kind !== 'Secret') return sources;
  for (const by of view.index(copiedOnceMade).get(name) ?? []) {
    if (by.namespace !== namespace) sources.push({ by, creates: true, gives: () => 'maybe' });
  }
  for (const by of view.index(servingCertificates).get(`${namespace}/${name}`) ?? []) {
    sources.push({ by, creates: true, gives: (key) => (key === 'tls.crt' || key === 'tls.key' ? 'yes' : 'no') });
  }
  return sources;
}

/** Whether cert-manager issues this Secret for the object. */
export function isIssuedFor(fact: CustomFact, secretName: string): boolean {
  return (
    fact.kind === INGRESS &&
    ISSUED_FOR_INGRESS.some((key) => key in fact.annotations) &&
    fieldHolds(fact, 'spec.tls.secretName', secretName)
  );
}

/** Whether its keys are for something else to write. */
export function isFilledLater(fact: SecretFact | ConfigMapFact): boolean {
  if (fact.kind === 'Secret' && fact.keys.length === 0) return true;
  const isTrustBundle = fact.labels['config.openshift.io/inject-trusted-cabundle'] === 'true';
  return isTrustBundle || FILLED_LATER.some((key) => key in fact.annotations);
}
