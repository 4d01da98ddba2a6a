// Models an image pull that gets a 404: core/remotes/docker/resolver.go in containerd/containerd.

import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { attemptsWith, type ProbedPull, probedPulls, registryGap } from './attempts.js';
import { podRunning } from './example.js';
import { impactOfFailure, PULL_BACK_OFF } from './impact.js';
import { podsFail, warmPullHistory } from './pull-history.js';
import { oncePerCause } from './pulls.js';
import { lackedCredentials } from './secret-notes.js';

export const imageNotFound = defineCheck({
  id: 'image-not-found',
  family: 'images',
  reads: ['Node', 'Pod', 'Secret', 'ServiceAccount'],
  blocksAt: ['pulling'],
  readsFields: /imagePull|serviceAccount/,
  restsOn: ['image'],
  doc: {
    summary: 'The registry has no such repository, tag or digest.',
    symptom: 'ImagePullBackOff, with "not found" or "manifest unknown".',
    cause: 'The name has a typo, the build has not pushed it, or a retention rule has removed it.',
    fix: 'Push the image, or name one that exists.',
    images: {
      'registry.example/web:1.4.O': { outcome: 'not-found' },
      'registry.example/web:1.4.0': { outcome: 'found' },
    },
    failing: podRunning('registry.example/web:1.4.O'),
    passing: podRunning('registry.example/web:1.4.0'),
  },
  warm: warmPullHistory,
  run: (subject, context) =>
    oncePerCause(probedPulls(subject, context), (pull) => evaluatePull(subject, pull, context)),
});

function evaluatePull(subject: Subject, pull: ProbedPull, context: CheckContext): Observation | undefined {
  // Only this check reports an unavailable registry, although the other image checks lack the same answer.
  for (const { facts } of attemptsWith('unavailable', pull)) context.notChecked(registryGap(pull.image, facts.reason));
  const failed = attemptsWith('not-found', pull).filter((each) => !lackedCredentials(subject, each, context));
  if (failed.length === 0) return undefined;
  const { registry, repository, tag, digest, canonical } = pull.reference;
  // Some registries answer "not found" for private images, so a pull Secret that is applied later may fix this.
  const awaitsSecret = failed.some(({ facts }) => facts.secrets?.some(({ problem }) => problem === 'unread'));
  const impact = impactOfFailure(subject, pull, failed, podsFail(context.view, 'not-found', pull.reference), context);
  if (!impact) return undefined;
  const { limit, ...extent } = impact;
  const version = digest ? 'that digest' : `tag ${tag ?? 'latest'}`;
  return {
    ...extent,
    field: pull.field,
    cause: canonical,
    message: `image ${pull.image} does not exist: ${registry} has no ${repository} with ${version}${limit}`,
    symptom: `${PULL_BACK_OFF}, "${canonical}: not found"`,
    fix:
      digest || tag
        ? 'push the image, or correct its name'
        : 'name a tag that exists: without a tag, the node pulls latest',
    curable: awaitsSecret,
  };
}
