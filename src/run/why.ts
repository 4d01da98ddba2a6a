import type { WhyReport } from '../audit/formats/why.js';
import { answersTo, ownersIn } from '../audit/owners.js';
import type { Owner } from '../audit/types.js';
import { explainOwner } from '../audit/why.js';
import { refKey } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { ClusterView } from '../cluster/view.js';
import { parseLabelSelector } from '../kube/label-selector.js';
import { selects } from '../kube/selectors.js';
import type { LabelSelector } from '../kube/types.js';
import { FINDINGS_ANNOTATION } from '../policy/mutation/patch.js';
import { InputError, messageOf } from '../util/errors.js';
import { similarName } from '../util/similar-names.js';
import { auditContextOf } from './audit.js';
import type { RuntimeSettings } from './runtime.js';
import { openRuntime } from './runtime.js';

/** A person who asks has waited already, so a pod without an error counts as stuck sooner than in `audit`. */
const GRACE_MS = 30_000;

export interface WhySettings extends RuntimeSettings {
  selector?: string;
}

/** Each owner that the question is about, with those of its pods that it is about. */
type Asked = (readonly [Owner, readonly PodFact[]])[];

function byName(owners: readonly Owner[], text: string): Asked {
  const [kind, name = ''] = text.includes('/') ? text.split('/') : [undefined, text];
  const pods = owners.flatMap((owner): Asked => {
    const pod = owner.pods.find((one) => one.name === name);
    return pod && (!kind || /^(po|pods?)$/i.test(kind)) ? [[owner, [pod]]] : [];
  });
  if (pods.length > 0) return pods;
  return owners
    .filter((owner) => (kind ? answersTo(owner, { kind, name }) : owner.name === name))
    .map((owner) => [owner, owner.pods]);
}

function bySelector(owners: readonly Owner[], text: string): Asked {
  let selector: LabelSelector;
  try {
    selector = parseLabelSelector(text);
  } catch (error) {
    throw new InputError(`the selector ${text} is not valid: ${messageOf(error)}`);
  }
  return owners.flatMap((owner): Asked => {
    const pods = owner.pods.filter(({ labels }) => selects(selector, labels));
    return pods.length > 0 || owner.workloads.some(({ template }) => template && selects(selector, template.labels))
      ? [[owner, pods]]
      : [];
  });
}

function nothingFound(owners: readonly Owner[], target: string, namespace: string, view: ClusterView): InputError {
  const typed = target.slice(target.indexOf('/') + 1);
  const names = [...new Set(owners.flatMap(({ name, pods }) => [name, ...pods.map((pod) => pod.name)]))];
  const near = new Set(
    [
      similarName(typed, names) ?? [],
      names.filter((name) => name.startsWith(typed) || typed.startsWith(`${name}-`)),
    ].flat(),
  );
  const hint =
    view.coverage.gap('Pod', namespace)?.reason ??
    (near.size > 0 && `did you mean ${[...near].slice(0, 3).join(' or ')}?`);
  return new InputError(`found no pod or workload ${target} in namespace ${namespace}${hint ? `: ${hint}` : ''}`);
}

export async function runWhy(target: string | undefined, settings: WhySettings): Promise<WhyReport> {
  const { selector } = settings;
  if ((target === undefined) === (selector === undefined))
    throw new InputError('give a name, or a selector with -l, and not both');
  const recorded = new Map<string, string>();
  const runtime = await openRuntime(
    { ...settings, live: !settings.cluster },
    {
      readsWarnings: true,
      prefersInstalledPolicy: true,
      observer: () => (fact, raw) => {
        const text = raw.metadata?.annotations?.[FINDINGS_ANNOTATION];
        if (text) recorded.set(refKey(fact), text);
      },
    },
  );
  try {
    const { cluster, origin } = runtime;
    const namespace = settings.namespace ?? cluster.client?.namespace ?? 'default';
    await cluster.read({ fallbackNamespaces: [namespace] });
    const owners = ownersIn(cluster.view, namespace);
    const asked = target === undefined ? bySelector(owners, selector ?? '') : byName(owners, target);
    if (asked.length === 0)
      throw nothingFound(owners, target ?? `with the labels ${selector}`, namespace, cluster.view);
    const context = auditContextOf(runtime, { stuckAfter: GRACE_MS });
    const explanations = await runtime.resolve((images) =>
      asked.map(([owner, pods]) =>
        explainOwner(owner, pods, { ...context, images }, (pod) => recorded.get(refKey(pod))),
      ),
    );
    return { origin, explanations, notChecked: cluster.notChecked };
  } finally {
    runtime.close();
  }
}
