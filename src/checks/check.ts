import type { ObjectRef } from '../cluster/facts/meta.js';
import type { Kind } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import type { AdmittedField } from './admitted-fields.js';
import type { ChangeContext, CheckContext } from './context.js';
import type { ImageFacts } from './images/image-facts.js';
import type { Observation } from './observation.js';
import type { FilterContext, NodeFilter, PodBatch } from './placement/filter.js';
import type { Subject } from './subject.js';

export type Family = 'placement' | 'volumes' | 'references' | 'creation' | 'images' | 'startup' | 'rules';

/** The steps of a pod's startup at which it can get stuck. `audit` reads the step from the pod's status. */
export type StartupStep =
  | 'creating'
  | 'scheduling'
  | 'rejected'
  | 'mounting'
  | 'pulling'
  | 'configuring'
  | 'starting'
  | 'initializing'
  | 'crashing';

/** The text of `podflight explain` and of docs/checks.md. Tests run its examples. */
export interface CheckDoc {
  summary: string;
  symptom: string;
  cause: string;
  fix: string;
  /** YAML of the objects that exist before the change. */
  cluster?: string;
  /** The registry's answer for each image in the examples. */
  images?: Readonly<Record<string, ImageFacts>>;
  /** YAML of a change that gets this finding. */
  failing: string;
  /** The same change, corrected: it gets no finding. */
  passing: string;
}

/** A check reports facts, and the policy later decides to deny or warn. A check is pure: it never changes its input. */
export interface Check<Id extends string = string> {
  id: Id;
  family: Family;
  /** The kinds that it looks up, which podflight's RBAC must allow. */
  reads: readonly Kind[];
  /** The steps at which its findings stop a pod. `audit` uses the check to explain only pods stuck at these steps. */
  blocksAt: readonly StartupStep[];
  /** More replicas make the problem larger, so a scale-up makes an old finding a new one. */
  growsWithReplicas?: true;
  /** Its findings are about removing something that running workloads need. */
  isAboutRemoval?: true;
  /**
   * The fields that it reads in addition to the one that a finding names. A finding is dropped if one of them holds an
   * unresolved `${VAR}`. By default, all fields of the pod that can affect others.
   */
  readsFields?: RegExp;
  /** The fields that admission could change so that its findings do not come true. An observation can name others. */
  restsOn?: readonly AdmittedField[];
  doc: CheckDoc;
  /** Evaluates one Pod or workload. */
  run?(subject: Subject, context: CheckContext): readonly Observation[];
  /** The filters that rule out nodes for these pods. */
  filters?(batch: PodBatch, context: FilterContext): readonly NodeFilter[];
  /** Its filters can still stop a pod that already has a node. */
  filtersAfterBinding?: true;
  /** Builds the check's own indexes, so that a server's first review does not have to. */
  warm?(view: ClusterView): void;
  /** Evaluates the change as a whole. */
  runOnChange?(context: ChangeContext): readonly (Observation & { object: ObjectRef })[];
}

/** Keeps the id's literal type, from which `CheckId` is made. */
export function defineCheck<const Id extends string>(check: Check<Id>): Check<Id> {
  return check;
}
