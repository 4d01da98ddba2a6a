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

/** An object that makes a controller apply more manifests, such as a HelmRelease or an Application. */
export interface GitOpsResource {
  /** The namespace that the manifests go to, if it is known. */
  namespace?: string;
  /** The cluster that the manifests go to, if it is not the resource's own. */
  cluster?: string;
  tracking?: TrackingMetadata;
  /** The objects that the resource reads. Another GitOps resource may have to render them first. */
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

  /** An ArtifactGenerator is also indexed under each ExternalArtifact that it makes. */
  add({ object }: Manifest): void {
    const artifacts = object.kind === 'ArtifactGenerator' ? mapsOf(valueAt(object.spec, 'artifacts')) : [];
    for (const key of [
      `${object.kind}/${object.metadata?.name}`,
      ...artifacts.map(({ name }) => `ExternalArtifact/${name}`),
    ]) {
      this.byName.set(key, (this.byName.get(key) ?? new Map()).set(object.metadata?.namespace, object));
    }
  }

  ofKind(kind: string): KubeObject[] {
    return [...this.byName].flatMap(([key, named]) => (key.startsWith(`${kind}/`) ? [...named.values()] : []));
  }

  /** An object or reference without a namespace matches any namespace, because it gets one only when it is applied. */
  find({ kind, name, namespace }: Reference): KubeObject | undefined {
    const named = this.byName.get(`${kind}/${name}`);
    return named?.get(namespace) ?? (namespace ? named?.get(undefined) : named?.values().next().value);
  }
}
