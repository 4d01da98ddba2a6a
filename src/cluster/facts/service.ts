import type { KubeObject, Labels } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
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

export function projectService(meta: FactMeta<'Service'>, raw: KubeObject): ServiceFact {
  const { type, clusterIP, selector, publishNotReadyAddresses } = (raw as RawService).spec ?? {};
  return extend(meta, { type, headless: clusterIP === 'None', selector, publishNotReadyAddresses });
}
