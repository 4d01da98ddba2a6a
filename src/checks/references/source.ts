import type { Fact } from '../../cluster/facts/fact.js';
import type { ProductKind } from '../../knowledge/producers.js';

/** An object that a pod needs. */
export interface ReferencedObject {
  kind: ProductKind;
  namespace: string;
  name: string;
}

/** Something that is declared to make or fill a product. */
export interface Source {
  /** Absent for a well-known name. */
  by?: Fact;
  /** Otherwise it only writes to the object once that exists. */
  creates: boolean;
  gives(key: string): 'yes' | 'maybe' | 'no';
}
