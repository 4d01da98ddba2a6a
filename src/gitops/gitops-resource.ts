import type { KubeObject } from '../kube/types.js';
import type { Manifest } from '../sources/files/manifests.js';
import { fieldsOf, mapsOf, textOf, valueAt } from '../util/json.js';
import type { RenderTask } from './render-task.js';
import type { TrackingMetadata } from './tracking-metadata.js';

export interface Reference {
  kind: string;
  name: string;
  namespace?: string;
}

/** An object that has a controller apply further manifests. */
export interface GitOpsResource {
  /** Where they go, if that is known. */
  namespace?: string;
  /** The cluster that they go to, if it is another one. */
  cluster?: string;
  tracking?: TrackingMetadata;
  /** What it reads, which some other deployer may have to make first. */
  needs: readonly Reference[];
  render(task: RenderTask, known: KnownObjects): Promise<void>;
}

/** A `{kind, name, namespace}` in the spec of `owner`. */
export function referenceFrom(owner: KubeObject, written: unknown): Reference {
  const { kind, name, namespace } = fieldsOf(written);
  return {
    kind: textOf(kind) ?? '',
    name: textOf(name) ?? '',
    namespace: textOf(namespace) ?? owner.metadata?.namespace,
  };
}

/** The objects of one cluster that have been read or rendered so far. */
export class KnownObjects {
  private readonly byName = new Map<string, Map<string | undefined, KubeObject>>();

  /** An ArtifactGenerator also stands for each artifact that it makes. */
  add({ object }: Manifest): void {
    const artifacts = object.kind === 'ArtifactGenerator' ? mapsOf(valueAt(object.spec, 'artifacts')) : [];
    for (const key of [
      `${object.kind}/${object.metadata?.name}`,
      ...artifacts.map(({ name }) => `ExternalArtifact/${name}`),
    ]) {
      this.byName.set(key, (this.byName.get(key) ?? new Map()).set(object.metadata?.namespace, object));
    }
  }

  /** An object or a reference without a namespace gets one only when it is applied, so it matches any. */
  find({ kind, name, namespace }: Reference): KubeObject | undefined {
    const named = this.byName.get(`${kind}/${name}`);
    return named?.get(namespace) ?? (namespace ? named?.get(undefined) : named?.values().next().value);
  }
}
