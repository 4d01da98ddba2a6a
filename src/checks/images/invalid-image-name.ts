// Models how the kubelet parses an image name: pkg/util/parsers/parsers.go in kubernetes/kubernetes.

import { gapOf } from '../../cluster/gap.js';
import { knownPlatforms } from '../../knowledge/platforms.js';
import { containersOf } from '../../kube/containers.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { refusal } from '../creation/new-pods.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { podRunning } from './example.js';
import { imagesOf, oncePerCause } from './pulls.js';

// Placeholders that Flux, a template engine, kustomize, ko or an Argo CD plugin replaces before the apply.
const UNRESOLVED = /\$\{|\$\(|\$[A-Z_]|\{\{|^ko:\/\/|^<path:/;
const FLOAT_TAG = /:\d(\.\d+)?e\+\d+$/;
const LONGEST_SHOWN = 200;

export const invalidImageName = defineCheck({
  id: 'invalid-image-name',
  family: 'images',
  reads: [],
  blocksAt: ['creating', 'pulling'],
  readsFields: ONLY_ITS_OWN_FIELD,
  restsOn: ['image'],
  doc: {
    summary: 'The image is not a valid reference.',
    symptom: 'InvalidImageName, with "invalid reference format".',
    cause:
      'The API server does not check the name, and the kubelet cannot parse it. Often a template left the tag ' +
      'empty, or rendered a numeric one as a float.',
    fix: 'Write it as [host[:port]/]path[:tag][@digest], and quote numeric tags in values files.',
    failing: podRunning('registry.example/web:4.5e+07'),
    passing: podRunning('registry.example/web:45000000'),
  },
  run: (subject, context) => [
    ...blankImages(subject, context),
    ...oncePerCause(imagesOf(subject).invalid, ({ image, field, problem }) => {
      const shown = JSON.stringify(image.slice(0, LONGEST_SHOWN));
      if (UNRESOLVED.test(image) && !hasReachedCluster(subject)) {
        context.notChecked(gapOf('unresolved-variable', `image ${shown} has a placeholder that is not yet replaced`));
        return undefined;
      }
      return {
        field,
        cause: image,
        message: `image ${shown} is not a valid name: ${problem}`,
        symptom: 'InvalidImageName, "invalid reference format"',
        fix: FLOAT_TAG.test(image)
          ? 'quote the tag where it is set: YAML read it as a number'
          : 'write it as [host[:port]/]path[:tag][@digest]',
      };
    }),
  ],
});

function hasReachedCluster({ raw, object }: Subject): boolean {
  return (raw ? raw.metadata?.uid : object.uid) !== undefined;
}

/** A template may have a blank image, for a trigger to fill in. A Pod may not. */
function blankImages(subject: Subject, { declared }: CheckContext): Observation[] {
  const blank = containersOf(subject.pod.spec).find(({ container }) => /^\s+$/.test(container.image ?? ''));
  if (!blank) return [];
  const triggers = knownPlatforms(declared).flatMap(({ imageTriggerAnnotations = [] }) => imageTriggerAnnotations);
  const { annotations, podSetOf, controller } = subject.object;
  if (controller || podSetOf?.fills.includes('image') || triggers.some((key) => key in annotations)) return [];
  return [
    {
      field: `${subject.specPath}.${blank.path}.image`,
      cause: 'blank',
      message: `the image of container ${blank.container.name} is blank, and no trigger will fill it in`,
      symptom: refusal(subject, 'must not have leading or trailing whitespace'),
      fix: 'name an image',
    },
  ];
}
