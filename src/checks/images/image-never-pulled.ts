// Models imagePullPolicy: Never in the kubelet: pkg/kubelet/images/image_manager.go in kubernetes/kubernetes.

import type { NodeFact } from '../../cluster/facts/node.js';
import { gapOf } from '../../cluster/gap.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { EXAMPLE_NODE, podRunning } from './example.js';
import { impactOnNodes } from './impact.js';
import { nodeTrustFor } from './node-trust.js';
import { isInUse, nodesLacking, podsFail } from './pull-history.js';
import { imagesOf, oncePerCause, type Pull } from './pulls.js';

const MOST_LISTED_IMAGES = 50;

export const imageNeverPulled = defineCheck({
  id: 'image-never-pulled',
  family: 'images',
  reads: ['Node', 'Pod'],
  blocksAt: ['pulling'],
  restsOn: ['image'],
  doc: {
    summary: 'The pull policy is Never, and nodes do not have the image.',
    symptom: 'ErrImageNeverPull.',
    cause: 'A setting meant for a local cluster, where images are loaded by hand, was left in.',
    fix: 'Remove imagePullPolicy: Never, or load the image onto the nodes.',
    cluster: EXAMPLE_NODE,
    failing: podRunning('registry.example/web:1', { container: 'imagePullPolicy: Never' }),
    passing: podRunning('registry.example/web:1', { container: 'imagePullPolicy: IfNotPresent' }),
  },
  run: (subject, context) =>
    oncePerCause(imagesOf(subject).pulls, (pull) =>
      pull.policy === 'Never' ? evaluatePull(subject, pull, context) : undefined,
    ),
});

function evaluatePull(subject: Subject, pull: Pull, context: CheckContext): Observation | undefined {
  const { view } = context;
  const { image, reference } = pull;
  const feasible = context.feasibleNodes();
  if (!feasible)
    context.notChecked(gapOf('not-in-view', `no node is known, so it is unknown which nodes have image ${image}`));
  const lacking = nodesLacking(view, feasible ?? [], reference);
  if (!feasible || lacking.length === 0) return undefined;
  const alreadyFailing = podsFail(view, 'never', reference);
  // Pods run the image although no node lists it, so the nodes' image lists prove nothing.
  if (!alreadyFailing && lacking.length === feasible.length && isInUse(view, reference)) return undefined;
  const isKnownAbsent =
    lacking.every((node) => podsFail(view, 'never', reference, node)) ||
    (lacking.every(listsAll) && nodeTrustFor(reference.registry, context).every(({ isDeclared }) => isDeclared));
  const { limit, ...extent } = impactOnNodes(subject, lacking, feasible, [
    ...doubtIf(!isKnownAbsent, 'unseen-config', 'a node may have the image without listing it in its status'),
    ...doubtIf(context.mayGainNodes(), 'autoscaler', 'an autoscaler may add a node that has the image'),
  ]);
  const where = limit || ', on any node that it can use';
  return {
    ...extent,
    field: pull.field.replace(/(image)$|reference$/, (_, own) => (own ? 'imagePullPolicy' : 'pullPolicy')),
    cause: reference.canonical,
    message: `image ${image} has the pull policy Never, and is not listed as present${where.slice(1)}`,
    symptom: `ErrImageNeverPull, "Container image "${image}" is not present with pull policy of Never"`,
    fix: 'use the pull policy IfNotPresent, or load the image onto the nodes',
  };
}

// The kubelet truncates `status.images`. This counts names, and an image can have several, so a complete list may look
// truncated. That only adds a doubt.
function listsAll({ images = [] }: NodeFact): boolean {
  return images.length < MOST_LISTED_IMAGES;
}
