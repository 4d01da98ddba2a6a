import type { Fact } from '../../cluster/facts/fact.js';
import type { ProductKind } from '../../knowledge/producers.js';

/** An object that a pod needs. */
export interface ReferencedObject {
  kind: ProductKind | 'PersistentVolumeClaim';
  namespace: string;
  name: string;
}

/** Something that is declared to create or fill a `ReferencedObject`. */
export interface Source {
  /** The object that asks for it. Absent if the referenced object is known only by its well-known name. */
  by?: Fact;
  /** False if the source only writes to the object after something else has created it. */
  creates: boolean;
  /** The source's field for the name cannot be read, so it may or may not be about this object. */
  isNameUnreadable?: boolean;
  gives(key: string): 'yes' | 'maybe' | 'no';
  /** Whether the change edits the source so that it takes the key out of the existing object. */
  removes?(key: string): boolean;
}
