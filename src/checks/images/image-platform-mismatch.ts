// Models how containerd picks a platform from an image index: core/images/handlers.go in containerd/containerd.

import type { NodeFact } from '../../cluster/facts/node.js';
import { gapOf } from '../../cluster/gap.js';
import { describePlatform, isAboveBaseVariant, pickPlatform } from '../../kube/image-platform.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { askDetail, askDetailEarly, attemptsWith, type ProbedPull, probedPulls } from './attempts.js';
import { EXAMPLE_NODE, podRunning } from './example.js';
import { impactOnNodes, PULL_BACK_OFF, UNSEEN_NODE_SETTINGS } from './impact.js';
import { clusterPlatforms, platformNamed, platformNameOf } from './node-platforms.js';
import { nodesLacking, podsFail, runsReady } from './pull-history.js';
import { oncePerCause } from './pulls.js';

const ARM = { os: 'linux', architecture: 'arm64' };
const AMD = { os: 'linux', architecture: 'amd64' };

export const imagePlatformMismatch = defineCheck({
  id: 'image-platform-mismatch',
  family: 'images',
  reads: ['Node', 'Pod'],
  blocksAt: ['pulling', 'initializing', 'crashing'],
  restsOn: ['image'],
  doc: {
    summary: 'The image is not built for the nodes that the pod can use.',
    symptom: 'ImagePullBackOff with "no match for platform in manifest", or a crash loop with "exec format error".',
    cause: 'The image was built for another architecture or operating system. The scheduler does not look at images.',
    fix: "Build it for the nodes' platform too, or select nodes by kubernetes.io/arch.",
    cluster: EXAMPLE_NODE,
    images: {
      'registry.example/web:laptop': { outcome: 'found', isIndex: true, platforms: [ARM] },
      'registry.example/web:1': { outcome: 'found', isIndex: true, platforms: [AMD, ARM] },
    },
    failing: podRunning('registry.example/web:laptop'),
    passing: podRunning('registry.example/web:1'),
  },
  warm: clusterPlatforms,
  run: (subject, context) =>
    oncePerCause(probedPulls(subject, context), (pull) => evaluatePull(subject, pull, context)),
});

function evaluatePull(subject: Subject, pull: ProbedPull, context: CheckContext): Observation | undefined {
  const { view } = context;
  const [found] = attemptsWith('found', pull);
  if (!pull.container) return undefined;
  const inCluster = clusterPlatforms(view);
  if (found && inCluster.length === 0) context.notChecked(gapOf('not-in-view', "no node's platform is known"));
  // If the image already runs on the cluster's only platform, skip the manifest GET: registries rate-limit it.
  if (inCluster.length === 0 || (inCluster.length === 1 && runsReady(view, pull.reference))) return undefined;
  if (!found) {
    askDetailEarly(pull, 'platforms', context);
    return undefined;
  }
  const { platforms, isIndex } = askDetail(found, 'platforms', context) ?? {};
  if (!platforms?.length) return undefined;
  const entries = platforms.map((platform) => ({ platform }));
  const unserved = inCluster.filter((name) => !pickPlatform(entries, platformNamed(name)));
  if (unserved.length === 0) return undefined;
  const feasible = context.feasibleNodes() ?? [];
  const unsuited = feasible.filter((node) => unserved.includes(platformNameOf(node) ?? ''));
  const failing = isIndex && pull.policy !== 'Always' ? nodesLacking(view, unsuited, pull.reference) : unsuited;
  if (failing.length === 0) return undefined;
  const isKnown = found.isConclusive || podsFail(view, 'platform', pull.reference);
  const mayLandElsewhere = subject.object.kind !== 'DaemonSet' && context.mayGainNodes();
  const { limit, ...extent } = impactOnNodes(subject, failing, feasible, [
    ...doubtIf(!isIndex, 'unseen-config', "the image is pulled anyway, and a node may emulate the image's platform"),
    ...(isKnown ? [] : [UNSEEN_NODE_SETTINGS]),
    ...doubtIf(
      platforms.some(isAboveBaseVariant),
      'unseen-config',
      "the nodes' runtime may accept the image's CPU variant",
    ),
    ...doubtIf(subject.pod.spec.runtimeClassName, 'unseen-config', "the pod's runtime may pull for another platform"),
    ...doubtIf(mayLandElsewhere, 'autoscaler', 'an autoscaler may add a node of another platform'),
  ]);
  const built = listed(platforms.map(describePlatform));
  return {
    ...extent,
    field: pull.field,
    cause: pull.reference.canonical,
    message: `image ${pull.image} is built for ${built}, and cannot run on ${platformsOf(failing)}${limit}`,
    symptom: isIndex
      ? `${PULL_BACK_OFF}, "no match for platform in manifest"`
      : 'CrashLoopBackOff, "exec format error"',
    fix: `build the image for ${platformsOf(failing)} too, or keep the pod on nodes that suit it with a nodeSelector`,
  };
}

function platformsOf(nodes: readonly NodeFact[]): string {
  return listed([...new Set(nodes.flatMap((node) => platformNameOf(node) ?? []))].sort());
}
