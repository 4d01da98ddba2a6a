// Models how containerd pulls an image, trying each mirror and then the registry: core/remotes/docker/resolver.go in
// containerd/containerd.

import type { Gap } from '../../cluster/gap.js';
import { gapAbout, gapOf } from '../../cluster/gap.js';
import { countedIndex } from '../../cluster/indexes/definition.js';
import { isLoopbackRegistry } from '../../kube/image-reference.js';
import { extend } from '../../util/extend.js';
import type { CheckContext } from '../context.js';
import type { Subject } from '../subject.js';
import type { FoundImage, ImageFacts, ImageLookup, ImageQuery, Route, TlsProblem } from './image-facts.js';
import { type NodeTrust, nodeTrustFor } from './node-trust.js';
import { hasPulledFrom, type PullFailure, podsFail } from './pull-history.js';
import { imagesOf, type Pull } from './pulls.js';

/** The result that one group of nodes would get when it pulls the image. */
export interface Attempt<Facts extends ImageFacts = ImageFacts> {
  trust: NodeTrust;
  query: ImageQuery;
  facts: Facts;
  /** The policy declares every route that these nodes have to the image, and each of those routes answered. */
  isConclusive: boolean;
}

export interface ProbedPull extends Pull {
  attempts: readonly Attempt[];
}

type Ask = (route: Route) => Pick<Attempt, 'query' | 'facts'>;

const unavailable = (reason: string): ImageFacts => ({ outcome: 'unavailable', reason });
const NO_ANSWER = unavailable('the registry did not answer in time');
const LOOPBACK = unavailable('a loopback registry is reachable only from the node itself');
const SHORT_NAME = unavailable('CRI-O resolves a short name with registries from its own configuration');

const runtimes = countedIndex(['Node'], ({ runtime }) => runtime?.split(':', 1) ?? []);

// Caches the last result, because the image checks ask about the same subject one after another.
let latest: { subject: Subject; images: ImageLookup; pulls: ProbedPull[] } | undefined;

/** The pod's image pulls, with the registries' answers. Empty if registries are not probed. */
export function probedPulls(subject: Subject, context: CheckContext): readonly ProbedPull[] {
  const { images } = context;
  if (!images) return [];
  if (latest?.subject === subject && latest.images === images) return latest.pulls;
  const names = subject.pod.spec.imagePullSecrets?.flatMap(({ name }) => name || []);
  const pullSecrets = names?.length ? { namespace: subject.object.namespace, names } : undefined;
  const pulls = imagesOf(subject)
    .pulls.filter(({ policy }) => policy !== 'Never')
    .map((pull) => {
      const { image, reference } = pull;
      const ask: Ask = (route) => {
        // A mirror is a third party, so it does not get the pod's credentials.
        const query = { image, reference, route, pullSecrets: route.url ? undefined : pullSecrets };
        return { query, facts: reasonNotToProbe(query, context) ?? images(query) ?? NO_ANSWER };
      };
      const attempts = nodeTrustFor(reference.registry, context).map((trust) =>
        attempt(trust, ask, !reference.digest, context),
      );
      return extend(pull, { attempts });
    });
  latest = { subject, images, pulls };
  return pulls;
}

function reasonNotToProbe({ reference, route }: ImageQuery, { view }: CheckContext): ImageFacts | undefined {
  if (isLoopbackRegistry(route.url?.split('/')[2] ?? reference.registry)) return LOOPBACK;
  return reference.isShortName && view.index(runtimes).has('cri-o') ? SHORT_NAME : undefined;
}

function attempt(trust: NodeTrust, ask: Ask, isTag: boolean, context: CheckContext): Attempt {
  let isConclusive = trust.isDeclared;
  for (const mirror of trust.mirrors) {
    if (isTag && mirror.servesOnlyDigests) continue;
    const { query, facts } = ask(mirror);
    if (facts.outcome === 'found' || facts === NO_ANSWER) return { trust, query, facts, isConclusive };
    if (facts.outcome === 'denied' || facts.outcome === 'unavailable') isConclusive = false;
  }
  const { query, facts } = ask(trust.origin);
  if (facts.outcome !== 'untrusted' || !nodesSeemToAccept(facts.problem, query, context)) {
    return { trust, query, facts, isConclusive };
  }
  const unverified = { ...trust.origin, key: `${trust.origin.key}!`, insecure: true };
  return { trust, ...ask(unverified), isConclusive: false };
}

export function failureOf(problem: TlsProblem): PullFailure {
  return problem === 'plain-http' ? problem : 'x509';
}

/** Whether a node's settings can explain why an earlier pull worked. They cannot for a certificate's dates or names. */
export function dependsOnNodeSettings(problem: TlsProblem): boolean {
  return problem === 'unknown-authority' || problem === 'plain-http';
}

function nodesSeemToAccept(problem: TlsProblem, { reference }: ImageQuery, { view }: CheckContext): boolean {
  return (
    dependsOnNodeSettings(problem) && hasPulledFrom(view, reference) && !podsFail(view, failureOf(problem), reference)
  );
}

export function attemptsWith<O extends ImageFacts['outcome']>(
  outcome: O,
  { attempts }: ProbedPull,
): Attempt<Extract<ImageFacts, { outcome: O }>>[] {
  return attempts.filter(
    (each): each is Attempt<Extract<ImageFacts, { outcome: O }>> => each.facts.outcome === outcome,
  );
}

/** Asks for details of an image that was found. Reports "not checked" if the registry is unavailable. */
export function askDetail(
  { query }: Attempt,
  detail: ImageQuery['detail'],
  context: CheckContext,
): FoundImage | undefined {
  const facts = context.images?.({ ...query, detail }) ?? NO_ANSWER;
  if (facts.outcome === 'found') return facts;
  if (facts.outcome === 'unavailable') context.notChecked(registryGap(query.image, facts.reason));
  return undefined;
}

/** Asks for a detail while the image itself is still being probed. That saves one evaluation between the two answers. */
export function askDetailEarly(
  { attempts: [first] }: ProbedPull,
  detail: ImageQuery['detail'],
  context: CheckContext,
): void {
  if (first?.facts === NO_ANSWER) context.images?.({ ...first.query, detail });
}

export function registryGap(image: string, reason: string): Gap {
  return gapAbout(`image ${image}`, gapOf('registry', reason));
}
