// Models the kubelet's lookup of a registered CSI driver: pkg/volume/csi/csi_client.go in kubernetes/kubernetes.

import type { NodeFact } from '../../cluster/facts/node.js';
import { gapOf } from '../../cluster/gap.js';
import { registeredDrivers } from '../../cluster/indexes/storage.js';
import { serverVersion } from '../../cluster/version.js';
import { migratedDriver, migratedSince } from '../../knowledge/storage-drivers.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import { isAtLeast, minorOf } from '../../kube/version.js';
import { counted, listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { documents, exampleCsiNode, exampleNode, examplePod } from '../examples.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { claimsOf } from '../subject.js';
import { describeClaim, driverOf } from './pod-claims.js';

const inline = (driver: string): string =>
  examplePod('web', {
    spec: `volumes:\n  - {name: data, csi: {driver: ${driver}}}`,
    container: 'volumeMounts: [{name: data, mountPath: /data}]',
  });

export const missingCsiDriver = defineCheck({
  id: 'missing-csi-driver',
  family: 'volumes',
  reads: ['CSIDriver', 'CSINode', 'StorageClass', 'PersistentVolume'],
  blocksAt: ['scheduling', 'mounting'],
  doc: {
    summary: "The volume's CSI driver is not installed",
    symptom:
      'The pod is in ContainerCreating with "not found in the list of registered CSI drivers", or Pending on a claim that nothing provisions.',
    cause: 'No node has registered the driver. In-tree types such as kubernetes.io/aws-ebs need their CSI driver too.',
    fix: 'Install the driver, or use another class.',
    cluster: documents(exampleNode('n1'), exampleCsiNode('n1')),
    failing: inline('secrets-store.csi.k8s.io'),
    passing: inline('disk.csi.example'),
  },
  run(subject, context) {
    const uses = new Map(
      findDriverUses(subject, context)
        .reverse()
        .map((use) => [use.driver, use]),
    );
    return [...uses.values()].flatMap((use) => evaluateDriver(use, subject, context) ?? []);
  },
});

interface DriverUse {
  driver: string;
  field: string;
  user: string;
  isProvisioning?: boolean;
  /** Only its name suggests that the provisioner is a CSI driver. */
  isGuess?: boolean;
  /** The volume or its class names an in-tree plugin, and the driver replaces that plugin. */
  isInTree?: boolean;
}

function findDriverUses(subject: Subject, context: CheckContext): DriverUse[] {
  const { spec } = subject.pod;
  const uses: DriverUse[] = [];
  spec.volumes?.forEach((volume, index) => {
    const driver =
      volume.csi?.driver ??
      Object.keys(volume)
        .map((type) => migratedDriver(context.declared, type))
        .find(Boolean);
    if (!driver || !mountedVolumeNames(spec).has(volume.name)) return;
    uses.push({
      driver,
      field: `${subject.specPath}.volumes[${index}]${volume.csi ? '.csi.driver' : ''}`,
      user: `volume ${volume.name}`,
      isInTree: !volume.csi,
    });
  });
  for (const claim of claimsOf(subject).keys()) {
    const { binding, field } = claim;
    const driver = driverOf(context, claim);
    if (binding.state === 'bound' && driver && claim.isMounted)
      uses.push({ driver, field, user: describeClaim(claim), isInTree: !binding.volume.csiDriver });
    if (binding.state !== 'open' || !binding.canProvision || binding.candidates.length > 0) continue;
    const provisioner = binding.storageClass?.provisioner ?? '';
    const user = `class ${binding.className} (${provisioner}) of ${describeClaim(claim)}`;
    if (driver || /(^|\.)csi[.-]/.test(provisioner)) {
      uses.push({
        driver: driver ?? provisioner,
        field,
        user,
        isProvisioning: true,
        isGuess: !driver,
        isInTree: !!driver && driver !== provisioner,
      });
    }
  }
  return uses;
}

/**
 * Reports a driver that is registered only on nodes that the pod cannot use. The driver's DaemonSet often does not run
 * on a tainted node pool. It may also be about to start there.
 */
function missingOnFeasibleNodes(
  { driver, field, user }: DriverUse,
  subject: Subject,
  context: CheckContext,
): Observation | undefined {
  const { nodeName, nodeSelector, affinity } = subject.pod.spec;
  if (!nodeName && !nodeSelector && !affinity?.nodeAffinity) return undefined;
  const nodes = context.feasibleNodes() ?? [];
  const lacksDriver = ({ name }: NodeFact): boolean =>
    context.view.getCached('CSINode', '', name)?.drivers.every((other) => other.name !== driver) ?? false;
  if (nodes.length === 0 || !nodes.every(lacksDriver)) return undefined;
  return {
    doubts: [{ code: 'may-clear', text: "the driver may be about to start on the pod's nodes" }],
    field,
    cause: driver,
    message: `${user} needs the CSI driver ${driver}, which is registered only on nodes that the pod cannot use`,
    symptom: `${counted(subject.replicas, 'pod')} Pending or in ContainerCreating, with the volume not mounted`,
    fix: `let the driver's DaemonSet run on ${listed(nodes.map(({ name }) => name).sort())}`,
    curable: true,
  };
}

function evaluateDriver(use: DriverUse, subject: Subject, context: CheckContext): Observation | undefined {
  const { driver, field, user, isProvisioning, isGuess } = use;
  const { replicas } = subject;
  const { view, notChecked } = context;
  const since = use.isInTree ? migratedSince(context.declared, driver) : undefined;
  const isNeeded = isAtLeast(serverVersion(view), minorOf(since) ?? 0);
  if (isNeeded === false) return undefined;
  const registered = view.index(registeredDrivers);
  if (registered.has(driver))
    return registered.get(driver) === registered.get('') ? undefined : missingOnFeasibleNodes(use, subject, context);
  // If the CSIDriver exists but no node has registered it, the driver is being installed or waits for its first node.
  if (view.getCached('CSIDriver', '', driver)) return undefined;
  const gap = view.gap('CSINode') ?? view.gap('CSIDriver');
  if (gap) return void notChecked(gap);
  // Every kubelet creates a CSINode, so a view without any is probably incomplete. Such a view cannot show that the
  // driver of an existing volume is missing.
  const isSeen = registered.has('') || isProvisioning;
  const shown = isProvisioning
    ? 'Pending, "Waiting for a volume to be created"'
    : 'in ContainerCreating, "not found in the list of registered CSI drivers"';
  if (!isSeen) return void notChecked(gapOf('not-in-view', 'the cluster view has no CSINode'));
  return {
    doubts: [
      ...doubtIf(
        isGuess,
        'unseen-config',
        `only the name suggests that ${driver} is a CSI driver, and other provisioners do not register on nodes`,
      ),
      ...doubtIf(!isNeeded, 'version', `before Kubernetes ${since}, the in-tree plugin works without the driver`),
    ],
    field,
    cause: driver,
    message: `${user} needs the CSI driver ${driver}, which no node has registered`,
    symptom: `${counted(replicas, 'pod')} ${shown}`,
    fix: `install ${driver}${isProvisioning ? ', or use another class' : ''}`,
    curable: true,
  };
}
