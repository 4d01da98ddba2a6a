// Models when the runtime cannot create a mount point inside another mount: libcontainer/rootfs_linux.go in
// opencontainers/runc, and pkg/volume/util/nested_volumes.go in kubernetes/kubernetes.

import { TOKEN_VOLUME } from '../../cluster/facts/pod-volumes.js';
import { containersOf } from '../../kube/containers.js';
import {
  absolutePath,
  LINKED_TOKEN_PATH,
  NETWORK_FILES,
  parentsOf,
  TERMINATION_LOG,
  TOKEN_PATH,
} from '../../kube/mount-paths.js';
import type { Container, Volume, VolumeMount } from '../../kube/types.js';
import { distinct } from '../../util/distinct.js';
import type { CheckContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import type { Observation } from '../observation.js';
import { claimsOf, type Subject } from '../subject.js';

interface Mount {
  path: string;
  /** Absent for what Kubernetes mounts by itself. */
  own?: VolumeMount;
  index?: number;
  /** Undefined if it may be either a file or a directory. */
  isFile: boolean | undefined;
  /** The kubelet knows the path, and makes a directory for it in a ConfigMap's or Secret's volume. */
  isPrepared: boolean;
  doubts?: readonly Doubt[];
}

type Conflict = Pick<Observation, 'message' | 'symptom' | 'fix' | 'doubts'>;

const LINKED: Doubt = {
  code: 'unseen-config',
  text: 'it happens only if the image links /var/run to /run, as most do',
};
const READ_ONLY = 'StartError or RunContainerError, "read-only file system"';

/** The kubelet writes these volumes itself, and always mounts them read-only. */
const isWrittenByKubelet = ({ configMap, secret, projected, downwardAPI }: Volume): boolean =>
  !!(configMap ?? secret ?? projected ?? downwardAPI);

/** The files of such a volume. Undefined if one of its sources is not in the view. */
function filesOf(volume: Volume, namespace: string, { view }: CheckContext): string[] | undefined {
  const secret = volume.secret && { ...volume.secret, name: volume.secret.secretName };
  const sources = volume.projected?.sources ?? [
    { secret, configMap: volume.configMap, downwardAPI: volume.downwardAPI },
  ];
  const lists = sources.map((source) => {
    const items = (source.secret ?? source.configMap ?? source.downwardAPI)?.items;
    if (items?.length) return items.map(({ path = '' }) => path);
    const name = (source.secret ?? source.configMap)?.name;
    if (name === undefined) return 'serviceAccountToken' in source ? [source.serviceAccountToken?.path ?? ''] : [];
    const found = view.getCached(source.secret ? 'Secret' : 'ConfigMap', namespace, name);
    return found && [...found.keys, ...((found.kind === 'ConfigMap' && found.binaryKeys) || [])];
  });
  return lists.includes(undefined) ? undefined : (lists as string[][]).flat();
}

function mountsOf(container: Container, subject: Subject, context: CheckContext): Mount[] {
  const { spec } = subject.pod;
  const { namespace } = subject.object;
  const isFile = ({ name, subPath, subPathExpr }: VolumeMount): boolean | undefined => {
    const volume = spec.volumes?.find((one) => one.name === name);
    if (/^(File|Socket)/.test(volume?.hostPath?.type ?? '')) return true;
    if (!volume || !isWrittenByKubelet(volume) || subPathExpr) return false;
    // For a subPath that does not exist, the kubelet makes a directory.
    return !!subPath && filesOf(volume, namespace, context)?.includes(absolutePath(subPath).slice(1));
  };
  const own = (container.volumeMounts ?? []).flatMap((mount, index): Mount[] =>
    mount.mountPath
      ? [{ path: absolutePath(mount.mountPath), own: mount, index, isFile: isFile(mount), isPrepared: true }]
      : [],
  );
  const account = context.view.getCached('ServiceAccount', namespace, spec.serviceAccountName ?? 'default');
  const hasToken = subject.isAdmitted
    ? own.some((mount) => mount.own?.name === TOKEN_VOLUME)
    : (spec.automountServiceAccountToken ?? account?.automountServiceAccountToken ?? true);
  const tokenDoubts = doubtIf(
    !subject.isAdmitted &&
      !account &&
      spec.automountServiceAccountToken === undefined &&
      context.view.gap('ServiceAccount', namespace),
    'incomplete-view',
    'its ServiceAccount may mount no token',
  );
  const files = [...NETWORK_FILES, container.terminationMessagePath || TERMINATION_LOG];
  const added: Mount[] = [
    ...files.map((path) => ({ path: absolutePath(path), isFile: true, isPrepared: false })),
    ...(hasToken ? [{ path: TOKEN_PATH, isFile: false, isPrepared: true, doubts: tokenDoubts }] : []),
    ...(hasToken
      ? [{ path: LINKED_TOKEN_PATH, isFile: false, isPrepared: false, doubts: [...tokenDoubts, LINKED] }]
      : []),
  ];
  return [...own, ...added.filter(({ path }) => !own.some((mount) => mount.path === path))];
}

function inKubeletVolume(inner: Mount, outer: Mount, files: readonly string[] | undefined): Conflict | undefined {
  const where = `volume ${outer.own?.name}, which is read-only at ${outer.path}`;
  if (!inner.isPrepared) {
    if (files?.includes(inner.path.slice(outer.path.length).replace(/^\//, ''))) return undefined;
    return {
      message: `Kubernetes must mount ${inner.path} inside ${where}`,
      symptom: READ_ONLY,
      fix: 'mount the volume at a directory of its own, or mount its files one by one with subPath',
    };
  }
  if (inner.isFile === false) return undefined;
  return {
    doubts: doubtIf(
      inner.isFile === undefined,
      'incomplete-view',
      `the subPath ${inner.own?.subPath} may not be a file`,
    ),
    message: `the file ${inner.path} is mounted inside ${where}`,
    symptom: 'StartError or RunContainerError, "not a directory"',
    fix: 'combine both in one projected volume, or mount the file elsewhere',
  };
}

const holdsMount = ({ mountPath = '' }: VolumeMount, { volumeMounts = [] }: Container): boolean =>
  volumeMounts.some((other) => parentsOf(absolutePath(other.mountPath ?? '')).includes(absolutePath(mountPath)));

/** Why a volume that starts empty may have the mount point after all. Undefined if something can fill it. */
function emptinessDoubts(
  volume: Volume | undefined,
  name: string,
  own: Container,
  subject: Subject,
): readonly Doubt[] | undefined {
  const isFilled = containersOf(subject.pod.spec).some(({ container }) =>
    container.volumeMounts?.some(
      (mount) => mount.name === name && !mount.readOnly && (container !== own || holdsMount(mount, own)),
    ),
  );
  if (isFilled) return undefined;
  if (volume?.emptyDir || volume?.ephemeral) return NO_DOUBTS;
  const claimName = volume?.persistentVolumeClaim?.claimName;
  const isNew = [...claimsOf(subject).keys()].some(
    (claim) =>
      claim.name === claimName &&
      claim.phase === undefined &&
      claim.uid === undefined &&
      claim.binding.state !== 'unknown',
  );
  return isNew
    ? [{ code: 'unseen-config', text: 'the volume of the new claim may already hold that path' }]
    : undefined;
}

function conflictOf(
  inner: Mount,
  outer: Mount,
  container: Container,
  subject: Subject,
  context: CheckContext,
): Conflict | undefined {
  const { name = '', subPath, subPathExpr, readOnly } = outer.own ?? {};
  const volume = subject.pod.spec.volumes?.find((one) => one.name === name);
  if (subPath || subPathExpr) return undefined;
  if (volume && isWrittenByKubelet(volume))
    return inKubeletVolume(inner, outer, filesOf(volume, subject.object.namespace, context));
  const doubts = readOnly ? emptinessDoubts(volume, name, container, subject) : undefined;
  return (
    doubts && {
      doubts,
      message: `${inner.path} is mounted inside volume ${name}, which is empty and read-only at ${outer.path}`,
      symptom: READ_ONLY,
      fix: `mount ${name} without readOnly, or mount it elsewhere`,
    }
  );
}

export function nestedMountConflicts(subject: Subject, context: CheckContext): Observation[] {
  return containersOf(subject.pod.spec).flatMap(({ container, path }) => {
    // Facts keep paths only for pods that have nested mounts.
    if (!container.volumeMounts?.some(({ mountPath }) => mountPath)) return [];
    const mounts = mountsOf(container, subject, context);
    const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
    const found = mounts.flatMap((inner): Observation[] => {
      const outer = parentsOf(inner.path).flatMap((parent) => byPath.get(parent) ?? [])[0];
      const conflict = outer?.own && conflictOf(inner, outer, container, subject, context);
      if (!conflict) return [];
      return [
        {
          ...conflict,
          doubts: [...(conflict.doubts ?? []), ...(inner.doubts ?? [])],
          field: `${subject.specPath}.${path}.volumeMounts[${inner.index ?? outer.index}].mountPath`,
          cause: `${container.name} ${outer.path}`,
          message: `in container ${container.name}, ${conflict.message}`,
        },
      ];
    });
    return distinct(
      found.toSorted((a, b) => (a.doubts?.length ?? 0) - (b.doubts?.length ?? 0)),
      ({ cause }) => cause,
    );
  });
}
