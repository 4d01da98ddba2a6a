import {
  boolean,
  each,
  integer,
  intOrString,
  list,
  object,
  string,
  stringMap,
  strings,
} from '../../kube/schema/schema.js';
import type { KubeObject, Labels } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

export interface ServiceFact extends FactMeta<'Service'> {
  type?: string;
  headless: boolean;
  selector?: Labels;
  publishNotReadyAddresses?: boolean;
  /** Such as `80/TCP`. Kept only if the cluster's default load balancer serves the Service. */
  loadBalancerPorts?: readonly string[];
}

interface RawService {
  spec?: {
    type?: string;
    clusterIP?: string;
    selector?: Labels;
    publishNotReadyAddresses?: boolean;
    loadBalancerClass?: string;
    ports?: { port?: number; protocol?: string }[];
  };
}

function projectService(meta: FactMeta<'Service'>, raw: KubeObject): ServiceFact {
  const { type, clusterIP, selector, publishNotReadyAddresses, loadBalancerClass, ports } =
    (raw as RawService).spec ?? {};
  const loadBalancerPorts =
    type === 'LoadBalancer' && !loadBalancerClass
      ? ports?.map(({ port, protocol }) => `${port}/${protocol || 'TCP'}`)
      : undefined;
  return withMeta(meta, {
    type,
    headless: clusterIP === 'None',
    selector,
    publishNotReadyAddresses,
    loadBalancerPorts,
  });
}

export const SERVICE_KIND: KindDescriptor<ServiceFact> = {
  ...namespaced('v1', 'services'),
  project: projectService,
  objectFields: {
    spec: object({
      ...each('type clusterIP externalName loadBalancerClass', string),
      selector: stringMap,
      publishNotReadyAddresses: boolean,
      ports: list(object({ ...each('name protocol', string), port: integer, targetPort: intOrString })),
    }),
  },
  factSchema: factSchema(
    { type: string, selector: stringMap, publishNotReadyAddresses: boolean, loadBalancerPorts: strings },
    { headless: boolean },
  ),
};
