import type { ImageFacts, ImageLookup, TlsProblem } from '../checks/images/image-facts.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { PodTrouble } from '../cluster/facts/pod-status.js';
import { type ImageReference, imageReferenceOf } from '../kube/image-reference.js';
import { withCause } from './stuck-state.js';
import type { AuditContext } from './types.js';

const untrusted = (problem: TlsProblem): ImageFacts => ({ outcome: 'untrusted', problem });

const NOT_FOUND: ImageFacts = { outcome: 'not-found' };

const SIGNS: readonly (readonly [RegExp, ImageFacts])[] = [
  [/x509: certificate signed by unknown authority/, untrusted('unknown-authority')],
  [/x509: certificate has expired.* is after /, untrusted('expired')],
  [/x509: certificate has expired.* is before /, untrusted('not-yet-valid')],
  [/x509: .*IP SANs/, untrusted('no-ip-name')],
  [/x509: certificate is (not )?valid for /, untrusted('wrong-name')],
  [/HTTP response to HTTPS client/, untrusted('plain-http')],
  [/manifest unknown/, NOT_FOUND],
];
const REFUSAL = /401 Unauthorized|pull access denied|no basic auth credentials/;
const REFUSED_USER = /runAsNonRoot and image (?:will run as root|has non-numeric user \((.*?)\))/;

/** This gives no finding and no "not checked" entry. The report says once that registries were not probed. */
const ASSUMED_FOUND: ImageFacts = { outcome: 'found' };

/** Looks up the pod's images by a registry probe. Without a probe result, uses the pull errors in the pod's status. */
export function imageFactsFromStatus(pod: PodFact, context: AuditContext): ImageLookup | undefined {
  const factsByImage = new Map<string, ImageFacts>();
  for (const trouble of pod.status.troubles ?? []) {
    const reference = imageReferenceOf(trouble.image);
    const facts = reference && factsIn(withCause(trouble, pod, context), reference, pod);
    if (reference && facts) factsByImage.set(reference.canonical, facts);
  }
  if (factsByImage.size === 0) return context.images;
  return (query) => {
    const fromStatus = factsByImage.get(query.reference.canonical);
    if (!context.images) return fromStatus ?? ASSUMED_FOUND;
    const probed = context.images(query);
    const hasNoResult = !probed || probed.outcome === 'unavailable';
    // A node may distrust a registry that podflight trusts.
    const isOverruled = fromStatus?.outcome === 'untrusted' && probed?.outcome !== 'untrusted';
    return fromStatus && (hasNoResult || isOverruled) ? fromStatus : probed;
  };
}

function factsIn(
  { reason, message = '' }: PodTrouble,
  { canonical }: ImageReference,
  pod: PodFact,
): ImageFacts | undefined {
  const refused = REFUSED_USER.exec(message);
  if (refused) return { outcome: 'found', user: refused[1] ?? '' };
  if (reason !== 'ErrImagePull' && reason !== 'ImagePullBackOff') return undefined;
  // Match the image's name too: containerd also says "not found" about a platform or a layer.
  if (message.includes(`${canonical}: not found`)) return NOT_FOUND;
  // Only a probe can tell what is wrong with a pull Secret.
  if (REFUSAL.test(message)) return pod.spec.imagePullSecrets?.length ? undefined : { outcome: 'denied' };
  return SIGNS.find(([sign]) => sign.test(message))?.[1];
}
