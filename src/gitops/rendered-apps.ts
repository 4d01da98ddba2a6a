import { describeRef, refKey } from '../cluster/facts/meta.js';
import { kindOf } from '../cluster/kinds.js';
import type { KubeObject } from '../kube/types.js';
import type { Location } from '../sources/files/documents.js';
import type { Manifest } from '../sources/files/manifests.js';
import type { Place } from '../util/errors.js';
import { textOf, valueAt } from '../util/json.js';
import { application } from './argo/application.js';
import { applicationSet } from './argo/application-set.js';
import { helmRelease } from './flux/helm-release.js';
import { fluxKustomization } from './flux/kustomization.js';
import {
  APPLICATION,
  APPLICATION_SET,
  FLUX_KUSTOMIZATION,
  HELM_RELEASE,
  isDeployer,
  isEntryPoint,
} from './gitops-kinds.js';
import { type GitOpsResource, KnownObjects } from './gitops-resource.js';
import { placeholderIn } from './placeholders.js';
import { mapInParallel } from './program.js';
import { RenderTask, Unrenderable } from './render-task.js';
import { refOfObject } from './to-change.js';
import type { Tree } from './tree.js';
import type { RepositoryOptions } from './types.js';

/**
 * A GitOps resource may render a patched copy of itself. Without a limit, copies that differ each time would never end.
 */
const MOST_VERSIONS = 3;
const DEEPEST_CHAIN = 20;
const MOST_RESOURCES = 20_000;

export interface RenderedApp {
  task: RenderTask;
  /** Absent for the cluster that holds the first GitOps resources. */
  cluster?: string;
}

interface Pending extends RenderedApp {
  key: string;
  manifest: Manifest;
  resource: GitOpsResource;
  depth: number;
}

function gitOpsResourceOf(object: KubeObject): GitOpsResource {
  switch (kindOf(object)) {
    case FLUX_KUSTOMIZATION:
      return fluxKustomization(object);
    case HELM_RELEASE:
      return helmRelease(object);
    case APPLICATION:
      return application(object);
    case APPLICATION_SET:
      return applicationSet(object);
    default:
      return {
        namespace: textOf(valueAt(object.spec, 'targetNamespace')),
        needs: [],
        render: async (task) => task.leaveOut(new Unrenderable('podflight cannot render this kind')),
      };
  }
}

/** Records the inputs of a resource that was not rendered in full. If they are the same at the base revision, so is its output. */
function noteInputs({ task, manifest, resource }: Pending, known: KnownObjects): void {
  if (task.unreadInputs.length === 0) return;
  const inputs = JSON.stringify([manifest.object.spec, resource.needs.map((need) => known.find(need))]);
  for (const gap of task.notChecked) gap.inputs = { spec: inputs, files: [...task.used] };
  if (task.used.size === 0 && !inputs.includes('"valueFiles"'))
    for (const unreadInput of task.unreadInputs) unreadInput.inputs = inputs;
}

/** Renders what the GitOps resources in `seed` apply, and repeats that for the GitOps resources in the results. */
export async function followDeployers(
  seed: readonly Manifest[],
  { tree, folder }: { tree: Tree; folder: string },
  options: RepositoryOptions,
): Promise<RenderedApp[]> {
  const known = new KnownObjects();
  const versions = new Map<string, string[]>();
  const done = new Map<string, RenderedApp>();
  const pending = new Map<string, Pending>();

  function enqueue(manifests: readonly Manifest[], parent?: Pending): void {
    for (const manifest of manifests) known.add(manifest);
    for (const manifest of manifests.filter(isDeployer)) {
      const object = refOfObject(manifest.object, options.namespace);
      const resource = gitOpsResourceOf(manifest.object);
      const cluster = resource.cluster ?? parent?.cluster;
      // The key includes the file. Two files may declare the same resource for two clusters that nothing else tells
      // apart.
      const key = `${cluster} ${refKey(object)} ${manifest.file}`;
      const version = JSON.stringify(manifest.object.spec);
      const earlier = versions.get(key) ?? [];
      if (earlier.includes(version) || earlier.length >= MOST_VERSIONS) continue;
      versions.set(key, [...earlier, version]);
      const namespace = placeholderIn(resource.namespace ?? '') ? undefined : resource.namespace;
      const place = (): Place => manifest.locate('metadata.name');
      const { tracking } = resource;
      const deployers = [manifest.object, ...(manifest.deployers ?? [])];
      const locate = (field: string): Location => manifest.locate(field);
      const origin = { label: describeRef(object), place, locate, folder, object, namespace, tracking, deployers };
      const task = new RenderTask(tree, options, origin);
      pending.set(key, { key, manifest, resource, task, cluster, depth: (parent?.depth ?? 0) + 1 });
    }
  }

  /**
   * Resources whose inputs are known go first. When none of those is left, the missing inputs are not in the
   * repository.
   */
  function nextWave(): Pending[] {
    const all = [...pending.values()];
    const ready = all.filter(({ resource }) => resource.needs.every((need) => known.find(need)));
    if (ready.length > 0) return ready;
    const entryPoints = all.filter(({ manifest }) => isEntryPoint(manifest));
    const independent = entryPoints.filter(({ manifest }) => !valueAt(manifest.object.spec, 'dependsOn'));
    return [independent, entryPoints].find((wave) => wave.length > 0) ?? all;
  }

  enqueue(seed);
  while (pending.size > 0) {
    const wave = nextWave();
    await mapInParallel(wave, async ({ resource, task, depth }) => {
      if (depth <= DEEPEST_CHAIN && versions.size <= MOST_RESOURCES) return resource.render(task, known);
      task.leaveOut(
        new Unrenderable(`GitOps resources nest over ${DEEPEST_CHAIN} deep, or there are over ${MOST_RESOURCES}`),
      );
    });
    for (const item of wave) {
      noteInputs(item, known);
      pending.delete(item.key);
      done.delete(item.key);
      done.set(item.key, item);
    }
    for (const item of wave) enqueue(item.task.manifests, item);
  }
  return [...done.values()];
}
