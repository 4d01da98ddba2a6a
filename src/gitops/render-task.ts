import type { ObjectRef } from '../cluster/facts/meta.js';
import type { KubeObject } from '../kube/types.js';
import type { Location } from '../sources/files/documents.js';
import { type Document, parseDocuments } from '../sources/files/documents.js';
import { type Manifest, manifestsIn } from '../sources/files/manifests.js';
import { readText } from '../sources/files/text.js';
import { InputError, type Place } from '../util/errors.js';
import { valueAt } from '../util/json.js';
import { withGivenVariables } from './placeholders.js';
import { substituteIn } from './substitute.js';
import { type TrackingMetadata, withTrackingMetadata } from './tracking-metadata.js';
import type { Tree } from './tree.js';
import type { Draft, RepositoryOptions, SourceGap, SourceUnreadInput } from './types.js';
import { unreadInputsIn } from './unread.js';

/** Valid input that cannot be rendered here. */
export class Unrenderable extends Error {
  constructor(
    reason: string,
    readonly flag?: string,
  ) {
    super(reason);
  }
}

/** helm or kustomize is not installed. Unlike other errors, it stays an error even if the base revision has it too. */
export class MissingProgram extends InputError {}

/** Something remote could not be fetched. It too stays an error even if the base revision has it. */
export class FailedFetch extends InputError {}

export const ALLOW_REMOTE = '--allow-remote';

/** What is being rendered. */
export interface Origin {
  /** Such as `HelmRelease apps/web`. */
  label: string;
  place(): Place;
  /** Where a field of the GitOps resource is written. */
  locate?(field: string): Location;
  /** The overlay, chart or cluster folder from which it was reached. */
  folder: string;
  object?: ObjectRef;
  /** Where its objects go, if that is known. */
  namespace?: string;
  tracking?: TrackingMetadata;
  /** The GitOps resource that is being rendered, then the one that applies it, and so on. */
  deployers?: readonly KubeObject[];
}

/** The rendering of one overlay, chart, Kustomization, release or Application, with its results. */
export class RenderTask {
  readonly manifests: Manifest[] = [];
  readonly unreadInputs: SourceUnreadInput[] = [];
  readonly notChecked: SourceGap[] = [];
  readonly errors: InputError[] = [];
  /** How many objects the deployer is told never to apply. */
  ignored = 0;
  /** Optional inputs that the repository lacks. */
  readonly unseenInputs: ObjectRef[] = [];
  /** Why the deployer may render an object otherwise, by `draftKey`. */
  readonly renderingDoubts = new Map<string, string>();
  /** The files that went into it, and the folders of its kustomizations and charts. */
  readonly used = new Set<string>();

  constructor(
    readonly tree: Tree,
    readonly options: RepositoryOptions,
    readonly origin: Origin,
  ) {}

  /** Stores the objects that `render` returns. If it fails, records an unread input, which could hold any object. */
  async attempt(render: () => Promise<Draft[]>, defaultNamespace?: string): Promise<void> {
    try {
      for (const draft of this.withGivenVariables(await render())) {
        const { manifests, errors } = manifestsIn([draft]);
        for (const manifest of manifests) {
          const object = withTrackingMetadata(inNamespace(manifest.object, defaultNamespace), this.origin.tracking);
          this.manifests.push({
            ...manifest,
            object,
            deployers: this.origin.deployers,
            rendering: { unseenInputs: this.unseenInputs, doubt: this.renderingDoubts.get(draftKey(object)) },
          });
        }
        if (errors.length > 0) this.failInPart(errors, draft.file, JSON.stringify(draft.value));
      }
    } catch (error) {
      if (error instanceof Unrenderable) this.leaveOut(error);
      else if (error instanceof InputError) this.fail(error);
      else throw error;
    }
  }

  /** Records that a part was not rendered. */
  leaveOut({ message, flag }: Unrenderable, place = this.origin.place(), namespace = this.origin.namespace): void {
    const { label, object } = this.origin;
    this.notChecked.push({ file: place.file, line: place.line, object, cause: 'not-rendered', reason: message, flag });
    this.unreadInputs.push({ reason: `${label} was not rendered in full`, namespace, isUnrendered: true });
  }

  /** Records a limit of a rendering that succeeded. */
  note(reason: string): void {
    const { file, line } = this.origin.place();
    this.notChecked.push({ file, line, object: this.origin.object, cause: 'unread-input', reason, isAside: true });
  }

  fail(error: InputError): void {
    this.errors.push(error);
    this.unreadInputs.push({ reason: `${this.origin.label} has errors`, namespace: this.origin.namespace });
  }

  /** Records that some of the objects in `text` are broken. */
  failInPart(errors: readonly InputError[], file: string, text: string): void {
    this.errors.push(...errors);
    this.unreadInputs.push(...unreadInputsIn(file, text));
  }

  /** The documents of a file that goes into the rendering. */
  read(file: string): Document[] {
    this.used.add(file);
    return readDocuments(this.tree, file);
  }

  private withGivenVariables(drafts: Draft[]): Draft[] {
    const { variables } = this.options;
    if (!variables) return drafts;
    return drafts.map((draft) => substituteIn(draft, (text) => withGivenVariables(text, variables)));
  }
}

export function readShown(tree: Tree, file: string): string {
  try {
    return readText(file);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.reason, { file: tree.shown(file) }) : error;
  }
}

export function readDocuments(tree: Tree, file: string): Document[] {
  return parseOrThrow(readShown(tree, file), tree.shown(file));
}

export function parseOrThrow(text: string, file: string): Document[] {
  const { documents, errors } = parseDocuments(text, file);
  if (errors[0]) throw errors[0];
  return documents;
}

function inNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  if (!namespace || object.metadata?.namespace) return object;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** Tells the objects of one rendering apart. The namespace is left out, because it is filled in later. */
export function draftKey(value: unknown): string {
  return `${valueAt(value, 'kind')}/${valueAt(value, 'metadata', 'name')}`;
}
