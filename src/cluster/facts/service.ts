import { boolean, each, integer, intOrString, list, object, string, stringMap } from '../../kube/schema/schema.js';
import type { KubeObject, Labels } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import type { FactMeta } from './meta.js';

export interface ServiceFact extends FactMeta<'Service'> {
  type?: string;
  headless: boolean;
  selector?: Labels;
  publishNotReadyAddresses?: boolean;
}

interface RawService {
  spec?: { type?: string; clusterIP?: string; selector?: Labels; publishNotReadyAddresses?: boolean };
}

function projectService(meta: FactMeta<'Service'>, raw: KubeObject): ServiceFact {
  const { type, clusterIP, selector, publishNotReadyAddresses } = (raw as RawService).spec ?? {};
  return extend(meta, { type, headless: clusterIP === 'None', selector, publishNotReadyAddresses });
}

export const SERVICE_KIND: KindDescriptor<ServiceFact> = {
  ...namespaced('v1', 'services'),
  project: projectService,
  objectFields: {
    spec: object({
      ...each('type clusterIP externalName', string),
      selector: stringMap,
      publishNotReadyAddresses: boolean,
      ports: list(object({ ...each('name protocol', string), port: integer, targetPort: intOrString })),
    }),
  },
  factSchema: factSchema(
    { type: string, selector: stringMap, publishNotReadyAddresses: boolean },
    { headless: boolean },
  ),
};
