// Models how Flux's kustomize-controller builds a Kustomization. Upstream: fluxcd/pkg,
// kustomize/kustomize_generator.go; fluxcd/kustomize-controller, docs/spec/v1/kustomizations.md.

import { resolve } from 'node:path';
import { isNamespaced, kindOf } from '../../cluster/kinds.js';
import { FLUX_APPLY_POLICY } from '../../kube/managed-fields.js';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, isMap, listOf, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import { contentOf, readPlainFiles } from '../discover/folder.js';
import { type GitOpsResource, type KnownObjects, type Reference, referenceFrom } from '../gitops-resource.js';
import { buildKustomization } from '../kustomize/build.js';
import { localEntry } from '../kustomize/build-directory.js';
import { amended, isRemote, readKustomization } from '../kustomize/kustomization.js';
import type { RenderTask } from '../render-task.js';
import type { SourcePath } from '../source-match.js';
import { substituteIn } from '../substitute.js';
import { fluxTracking } from '../tracking-metadata.js';
import { isFolder, kustomizationIn } from '../tree.js';
import type { Draft } from '../types.js';
import { ignoreMatcher } from './source-ignore.js';
import { entriesOf, findInSource, neededSource } from './sources.js';
import { expandVariables, type Variables } from './variables.js';

const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

export function remoteClusterOf(spec: Fields): string | undefined {
  const { secretRef, configMapRef } = fieldsOf(spec.kubeConfig);
  return textOf(valueAt(secretRef ?? configMapRef, 'name'));
}

export function fluxKustomization(object: KubeObject): GitOpsResource {
  const spec = fieldsOf(object.spec);
  const source = referenceFrom(object, spec.sourceRef);
  const variableSources = mapsOf(valueAt(spec.postBuild, 'substituteFrom')).map((from) => referenceFrom(object, from));
  return {
    namespace: textOf(spec.targetNamespace),
    cluster: remoteClusterOf(spec),
    tracking: fluxTracking(object.metadata),
    needs: [...neededSource(source), ...variableSources],
    render: (task, known) =>
      task.attempt(async () => {
        const found = await findInSource(task, known, source, textOf(spec.path) ?? '.');
        if (!isFolder(found.path)) throw new InputError(`its path ${spec.path} is not a folder`, task.origin.place());
        const built = await build(task, found, spec, textOf(valueAt(known.find(source)?.spec, 'ignore')));
        const drafts = withCommonMetadata(built.filter(isApplied), spec.commonMetadata);
        task.ignored += built.length - drafts.length;
        if (!spec.postBuild) return drafts;
        const variables = variablesOf(task, known, variableSources, valueAt(spec.postBuild, 'substitute'));
        const expand = (text: string): string => expandVariables(text, variables);
        return drafts.map((draft) => (isExempt(draft) ? draft : substituteIn(draft, expand)));
      }),
  };
}

/** The fields of a Kustomization or a post-renderer that go into the kustomization. */
export function editsOf(spec: Fields): Fields {
  const merged = listOf(spec.patchesStrategicMerge).map((patch): Fields => ({ patch }));
  const patches = [...mapsOf(spec.patches), ...merged, ...mapsOf(spec.patchesJson6902)].map(({ patch, target }) => ({
    patch: typeof patch === 'string' ? patch : JSON.stringify(patch),
    target,
  }));
  return { namePrefix: spec.namePrefix, nameSuffix: spec.nameSuffix, images: spec.images, patches };
}

async function build(
  task: RenderTask,
  { top, path: folder }: SourcePath,
  spec: Fields,
  ignore?: string,
): Promise<Draft[]> {
  const namespace = textOf(spec.targetNamespace);
  const components = textsOf(spec.components).filter(
    (entry) => !spec.ignoreMissingComponents || isRemote(entry) || isFolder(resolve(folder, entry)),
  );
  const edits = { ...editsOf(spec), components };
  const own = readKustomization(task.tree, folder);
  if (own) return buildKustomization(task, amended(own, { ...edits, namespace }));

  const content = contentOf(task, folder);
  const isIgnored = ignoreMatcher(task.tree, top, ignore);
  const files = content.files.filter((file) => /\.ya?ml$/.test(file) && !isIgnored(file));
  const kustomizations = content.kustomizations.filter((inner) => !isIgnored(kustomizationIn(inner) ?? inner));
  const isPlain = Object.values(edits).every((edit) => (Array.isArray(edit) ? edit.length === 0 : !edit));
  // Read plain files directly: kustomize takes quadratic time, and one broken file would fail the whole build.
  if (isPlain && kustomizations.length === 0) return movedTo(namespace, readPlainFiles(task, files));
  const resources = [...files, ...kustomizations].sort().map((path) => localEntry(folder, path));
  const generated = { folder, fields: { resources }, place: task.origin.place };
  return buildKustomization(task, amended(generated, { ...edits, namespace }));
}

/** What kustomize's `namespace` does to plain manifests. */
function movedTo(namespace: string | undefined, drafts: Draft[]): Draft[] {
  if (!namespace) return drafts;
  const objects = mapsOf(drafts.flatMap(({ value }) => valueAt(value, 'items') ?? value));
  const accounts = objects
    .filter(({ kind }) => kind === 'ServiceAccount')
    .map(({ metadata }) => valueAt(metadata, 'name'));
  for (const { apiVersion, kind, metadata, subjects } of objects) {
    if (typeof kind !== 'string' || !isMap(metadata)) continue;
    if (kind === 'Namespace') metadata.name = namespace;
    else if (isNamespaced(kindOf({ apiVersion: textOf(apiVersion), kind }))) metadata.namespace = namespace;
    for (const subject of mapsOf(subjects)) {
      const isMoved = subject.name === 'default' || accounts.includes(subject.name);
      if (subject.kind === 'ServiceAccount' && isMoved) subject.namespace = namespace;
    }
  }
  return drafts;
}

function variablesOf(task: RenderTask, known: KnownObjects, sources: readonly Reference[], inline: unknown): Variables {
  const values = new Map<string, string | undefined>();
  const objects = sources.map((source) => known.find(source));
  for (const object of objects) {
    for (const [name, value] of object ? entriesOf(object) : []) values.set(name, value?.replaceAll('\n', ''));
  }
  for (const [name, value] of Object.entries(fieldsOf(inline)))
    values.set(name, String(value ?? '').replaceAll('\n', ''));
  for (const [name, value] of Object.entries(task.options.variables ?? {})) values.set(name, values.get(name) ?? value);
  return { values, isComplete: !objects.includes(undefined) };
}

function isExempt({ value }: Draft): boolean {
  return ['labels', 'annotations'].some((field) => valueAt(value, 'metadata', field, SUBSTITUTE) === 'disabled');
}

function isApplied({ value }: Draft): boolean {
  return !/^ignore$/i.test(textOf(valueAt(value, 'metadata', 'annotations', FLUX_APPLY_POLICY)) ?? '');
}

/** `commonMetadata` goes on each object, and not on its pod template. It overrides what the object has. */
export function withCommonMetadata(drafts: Draft[], common: unknown): Draft[] {
  if (!isMap(common)) return drafts;
  return drafts.map((draft) => {
    const metadata = valueAt(draft.value, 'metadata');
    if (!isMap(metadata)) return draft;
    const merged = ['labels', 'annotations'].map((field) => [
      field,
      { ...fieldsOf(metadata[field]), ...fieldsOf(common[field]) },
    ]);
    return { ...draft, value: { ...fieldsOf(draft.value), metadata: { ...metadata, ...Object.fromEntries(merged) } } };
  });
}
