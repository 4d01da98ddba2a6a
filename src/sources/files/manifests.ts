import type { Rendering } from '../../cluster/change.js';
import { isBuiltIn, kindOf } from '../../cluster/kinds.js';
import { validateFields } from '../../kube/schema/validate.js';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { isMap } from '../../util/json.js';
import { type Location, type Document as ParsedDocument, parseDocuments } from './documents.js';
import { schemaOf } from './kind-schemas.js';
import { fieldOf, type Path, pathOf } from './lines.js';
import { decodeText, readText, withoutZeros } from './text.js';
import { suggestKind } from './typos.js';

export interface Manifest {
  /** Type-checked, and without nulls. */
  object: KubeObject;
  file: string;
  /** Fields that were dropped because they hold a `${VAR}` where no string belongs. */
  unresolved?: readonly string[];
  /** The Flux or Argo CD object that applies it, then the one that applies that, and so on. */
  deployers?: readonly KubeObject[];
  rendering?: Rendering;
  /** Where a field is written, or else its nearest parent. It parses again, so ask only about findings. */
  locate(field: string): Location;
}

export interface ManifestFile {
  manifests: Manifest[];
  errors: InputError[];
  /** Why it gave neither manifests nor errors. */
  skipped?: string;
}

export interface ReadOptions {
  /**
   * The file was found in a folder, and not named by the user. Skip it if it is a template, or is broken and does not
   * look like a manifest.
   */
  strayAllowed?: boolean;
}

type Document = Pick<ParsedDocument, 'value' | 'file' | 'locate'>;

const NO_OBJECTS = 'it holds no Kubernetes object';
const MANIFEST_PATTERNS = [/\bapiVersion["']?\s*:/, /\bkind["']?\s*:/, /^metadata:/m];
const MOST_ERRORS_PER_OBJECT = 5;
const HOLDS_VALUES = /Secret|ConfigMap/;

/** Reads a file. Whatever is wrong with it is in `errors`. */
export function readManifestFile(path: string, options?: ReadOptions): ManifestFile {
  try {
    return readManifests(readText(path), path, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { manifests: [], errors: [error] };
  }
}

/** The Kubernetes objects in YAML or JSON, with lists flattened. A broken one does not hide the others. */
export function readManifests(content: Uint8Array | string, file: string, options: ReadOptions = {}): ManifestFile {
  const text = typeof content === 'string' ? content : decodeText(content);
  const { documents, errors } = parseDocuments(text, file);
  const read = manifestsIn(documents);
  read.errors = [...errors, ...read.errors].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  if (read.errors.length > 0 && options.strayAllowed) {
    const skipped = whyStray(text, read.errors);
    if (skipped) return { manifests: [], errors: [], skipped };
  }
  if (read.errors.length > 0 || read.manifests.length > 0) return read;
  return { ...read, skipped: documents.length > 0 ? NO_OBJECTS : 'it is empty' };
}

function whyStray(text: string, errors: readonly InputError[]): string | undefined {
  const letters = withoutZeros(text);
  const isLikeManifest = MANIFEST_PATTERNS.filter((pattern) => pattern.test(letters)).length >= 2;
  // A manifest in the wrong encoding, or one that a crash filled with zeros, is an error. An encrypted file is not.
  if (letters !== text) return isLikeManifest || letters === '' ? undefined : 'it is not text';
  if (!isLikeManifest) return NO_OBJECTS;
  // Valid manifests can embed templates too. So braces count only near an error, or at the start of a line.
  const lines = text.split('\n');
  const isNearBraces = ({ line = 1 }: InputError): boolean =>
    /\{[{%]/.test(lines.slice(Math.max(line - 2, 0), line).join());
  return /^\{[{%]/m.test(text) || errors.some(isNearBraces) ? 'it is a template' : undefined;
}

export function manifestsIn(documents: readonly Document[]): ManifestFile {
  const read: ManifestFile = { manifests: [], errors: [] };
  for (const document of documents) collect(document.value, [], document, read);
  return read;
}

function isObject(value: unknown): boolean {
  return (
    isMap(value) && typeof value.apiVersion === 'string' && typeof value.kind === 'string' && isMap(value.metadata)
  );
}

function collect(value: unknown, at: Path, document: Document, read: ManifestFile): void {
  const fail = (reason: string, ...path: Path): void => {
    read.errors.push(new InputError(reason, document.locate([...at, ...path])));
  };
  if (Array.isArray(value) && value.some(isObject))
    fail('kubectl does not accept a bare list: make it the items of a kind: List');
  if (!isMap(value)) return;
  const { apiVersion, kind, items } = value;
  if (typeof kind !== 'string' || kind === '') {
    // kubectl writes the `kind` of a listing after its items.
    if (typeof apiVersion === 'string' && Array.isArray(items))
      fail('the listing has items but no kind, so it was probably cut short');
    else if (typeof apiVersion === 'string' && isMap(value.metadata)) fail('the object has an apiVersion but no kind');
  } else if (Array.isArray(items)) {
    items.forEach((item, index) => {
      // The API server's own lists, such as a PodList, name the kind only once.
      const typed = isMap(item) && /.List$/.test(kind) ? { apiVersion, kind: kind.slice(0, -4), ...item } : item;
      collect(typed, [...at, 'items', index], document, read);
    });
  } else if (kind === 'List') {
    if (items !== null && items !== undefined) fail('items must be a list', 'items');
  } else if (typeof apiVersion === 'string' && apiVersion !== '') {
    const meant = isMap(value.metadata) && suggestKind(apiVersion, kind);
    if (meant) fail(`${apiVersion} has no kind ${kind}: did you mean ${meant}?`, 'kind');
    else collectObject(value as KubeObject, at, document, read);
  } else if (isBuiltIn(kind) && isMap(value.metadata)) fail(`the ${kind} has no apiVersion`);
}

function collectObject(object: KubeObject, at: Path, document: Document, read: ManifestFile): void {
  const kind = kindOf(object);
  const fieldErrors = validateFields(object, schemaOf(kind));
  const locate = (field: string): Location => {
    const location = document.locate([...at, ...pathOf(field)]);
    return HOLDS_VALUES.test(kind) ? { ...location, excerpt: undefined } : location;
  };
  const name = object.metadata?.name || object.metadata?.generateName;
  const wrong = fieldErrors.filter(({ isVariable }) => !isVariable).slice(0, MOST_ERRORS_PER_OBJECT);
  for (const { path, problem } of wrong) {
    const reason = `${object.kind}${name ? ` ${name}` : ''}: ${fieldOf(path)} ${problem}`;
    read.errors.push(new InputError(reason, document.locate([...at, ...path])));
  }
  if (wrong.length > 0) return;
  if (name) {
    const unresolved = fieldErrors.length > 0 ? fieldErrors.map(({ path }) => fieldOf(path)) : undefined;
    read.manifests.push({ object, file: document.file, unresolved, locate });
  } else if (isBuiltIn(kind)) {
    // A nameless object of another kind is some tool's configuration, such as a kubeconfig.
    read.errors.push(new InputError(`the ${kind} has no metadata.name`, locate('metadata')));
  }
}
