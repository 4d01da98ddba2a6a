// Models a pull with the pod's imagePullSecrets: pkg/kubelet/kuberuntime/kuberuntime_image.go and
// pkg/credentialprovider in kubernetes/kubernetes.

import { platformsList } from '../../knowledge/platforms.js';
import { splitHostPort } from '../../kube/image-hosts.js';
import type { ImageReference } from '../../kube/image-reference.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { type Attempt, attemptsWith, type ProbedPull, probedPulls, registryGap } from './attempts.js';
import { podRunning } from './example.js';
import type { SecretProblem } from './image-facts.js';
import { impactOfFailure, PULL_BACK_OFF } from './impact.js';
import { pulledWithoutSecret } from './pull-history.js';
import { oncePerCause } from './pulls.js';
import { lackedCredentials } from './secret-notes.js';

export const imagePullDenied = defineCheck({
  id: 'image-pull-denied',
  family: 'images',
  reads: ['Node', 'Pod', 'Secret', 'ServiceAccount'],
  blocksAt: ['pulling'],
  readsFields: /imagePull|serviceAccount|^metadata\.namespace/,
  restsOn: ['image'],
  doc: {
    summary: "The registry refuses the pod's credentials, or it has none.",
    symptom: 'ImagePullBackOff, with "401 Unauthorized" or "pull access denied".',
    cause:
      'The pull Secret is missing, has the wrong type, host or port, or is out of date. Many registries answer ' +
      'the same for a repository that does not exist.',
    fix: "List a kubernetes.io/dockerconfigjson Secret for the image's host and port in imagePullSecrets.",
    images: {
      'registry.example/private/web:1': { outcome: 'denied' },
      'registry.example/public/web:1': { outcome: 'found' },
    },
    failing: podRunning('registry.example/private/web:1'),
    passing: podRunning('registry.example/public/web:1'),
  },
  run: (subject, context) =>
    oncePerCause(probedPulls(subject, context), (pull) => evaluatePull(subject, pull, context)),
});

function evaluatePull(subject: Subject, pull: ProbedPull, context: CheckContext): Observation | undefined {
  const failed = attemptsWith('denied', pull);
  if (!failed[0]) return undefined;
  const notes = failed[0].facts.secrets ?? [];
  const broken = notes.filter(({ problem }) => problem === 'undecodable');
  if (broken.length === 0) {
    if (lackedCredentials(subject, failed[0], context)) return undefined;
    if (failed.every((each) => nodesMayLogIn(each, context))) {
      context.notChecked(registryGap(pull.image, 'it needs credentials, and nodes appear to have their own'));
      return undefined;
    }
  }
  const impact = impactOfFailure(subject, pull, failed, false, context);
  if (!impact) return undefined;
  const { registry, repository } = pull.reference;
  const reasons = (broken.length ? broken : notes).map(
    ({ name, problem }) => `pull Secret ${name} ${describe(problem, pull.reference)}`,
  );
  const why = reasons.join('; ') || 'the pod has no pull Secret (or the repository does not exist)';
  return {
    doubts: [{ code: 'unseen-config', text: 'nodes may have credentials of their own, which the API does not show' }],
    pods: impact.pods,
    field: pull.field,
    cause: `${registry}/${repository}`,
    message: broken.length ? `${pull.image} cannot be pulled: ${why}` : `${registry} refuses ${pull.image}: ${why}`,
    symptom: broken.length ? PULL_BACK_OFF : `${PULL_BACK_OFF}, "401 Unauthorized" or "pull access denied"`,
    fix:
      `create a Secret with \`kubectl create secret docker-registry --docker-server=${registry}\`, ` +
      'and list it in the imagePullSecrets of the pod or its ServiceAccount',
    curable: true,
  };
}

function nodesMayLogIn({ trust, query }: Attempt, { view, declared }: CheckContext): boolean {
  const { reference, pullSecrets, route } = query;
  if (trust.hasCredentials || route.url || pulledWithoutSecret(view, reference)) return true;
  return !pullSecrets && platformsList(declared, 'registries', reference.registry);
}

// Describes the problem without quoting the Secret, because the hosts in it are part of its confidential value.
function describe(problem: SecretProblem, { registry, repository }: ImageReference): string {
  const { host, port } = splitHostPort(registry);
  switch (problem) {
    case 'unread':
      return 'does not exist';
    case 'wrong-type':
      return 'is ignored, since its type is not kubernetes.io/dockerconfigjson';
    case 'missing-key':
      return 'is ignored, since it lacks the key that its type requires, such as .dockerconfigjson';
    case 'undecodable':
      return 'is not a valid Docker config, which fails every pull of the pod';
    case 'other-host':
      return `has no entry for the host ${registry}`;
    case 'other-port':
      return `names ${host}, but ${port ? `not with port ${port}` : 'with a port that the image does not have'}`;
    case 'other-path':
      return `names ${registry}, but with a path that does not cover ${repository}`;
    case 'refused':
      return 'has credentials for it that were not accepted';
  }
}
