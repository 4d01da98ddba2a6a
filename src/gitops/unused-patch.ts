import { kindOf } from '../cluster/kinds.js';
import type { Manifest } from '../sources/files/manifests.js';
import { fieldsOf, mapsOf, valueAt } from '../util/json.js';
import { FLUX_KUSTOMIZATION, HELM_RELEASE } from './gitops-kinds.js';

/** Whether the object looks like a patch: it lacks a field that the API server requires. */
export function isPartial({ object }: Manifest): boolean {
  const spec = fieldsOf(object.spec);
  const lacksImage = (pod: unknown): boolean => {
    const containers = mapsOf(valueAt(pod, 'containers'));
    return containers.length === 0 || containers.some(({ image }) => image === undefined);
  };
  switch (kindOf(object)) {
    case 'Deployment':
    case 'StatefulSet':
    case 'DaemonSet':
      // Retired API versions have a default for the selector.
      return (object.apiVersion === 'apps/v1' && !spec.selector) || lacksImage(valueAt(spec.template, 'spec'));
    case 'Job':
      return lacksImage(valueAt(spec.template, 'spec'));
    case 'CronJob':
      return !spec.schedule || lacksImage(valueAt(spec.jobTemplate, 'spec', 'template', 'spec'));
    case HELM_RELEASE:
      return !spec.chartRef && !valueAt(spec.chart, 'spec', 'sourceRef');
    case FLUX_KUSTOMIZATION:
      return !spec.sourceRef;
    default:
      return false;
  }
}
