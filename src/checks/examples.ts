// Pieces of YAML for the checks' examples.

export function indented(text: string, depth: number): string {
  const lines = text.split('\n').filter((line) => line.trim());
  return lines.map((line) => `${' '.repeat(depth)}${line}\n`).join('');
}

export function documents(...texts: string[]): string {
  return texts.map((text) => `${text.trim()}\n`).join('---\n');
}

export function exampleNode(name: string, { labels = '', spec = '' } = {}): string {
  return `apiVersion: v1
kind: Node
metadata:
  name: ${name}
  labels: {kubernetes.io/hostname: ${name}${labels && `, ${labels}`}}
${spec && `spec:\n${indented(spec, 2)}`}status:
  allocatable: {cpu: 4, memory: 8Gi, pods: 110}
`;
}

interface PodParts {
  /** Fields of the pod spec. */
  spec?: string;
  /** Fields of its one container. */
  container?: string;
}

function podSpec({ spec = '', container = '' }: PodParts): string {
  return `${spec}\ncontainers:\n  - name: app\n    image: registry.example/app:1\n${indented(container, 4)}`;
}

export function examplePod(name: string, parts: PodParts = {}): string {
  return `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}, namespace: shop}\nspec:\n${indented(podSpec(parts), 2)}`;
}

export function exampleWorkload(kind: string, name: string, parts: PodParts & { fields?: string } = {}): string {
  return `apiVersion: apps/v1
kind: ${kind}
metadata: {name: ${name}, namespace: shop}
spec:
${indented(parts.fields ?? '', 2)}  selector: {matchLabels: {app: ${name}}}
  template:
    metadata: {labels: {app: ${name}}}
    spec:
${indented(podSpec(parts), 6)}`;
}

/** The parts of a pod that mounts the claim. */
export function mounting(claim: string, spec = ''): PodParts {
  return {
    spec: `${spec}\nvolumes:\n  - {name: data, persistentVolumeClaim: {claimName: ${claim}}}`,
    container: 'volumeMounts: [{name: data, mountPath: /data}]',
  };
}

export function exampleClaim(name: string, spec: string, accessMode = 'ReadWriteOnce'): string {
  return `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ${name}, namespace: shop}
spec:
  accessModes: [${accessMode}]
  resources: {requests: {storage: 1Gi}}
${indented(spec, 2)}`;
}

/** A claim and the CSI disk that it is bound to. */
export function exampleDisk(claim: string, labels = ''): string {
  const volume = `apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-${claim}${labels && `, labels: {${labels}}`}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.csi.example, volumeHandle: ${claim}}
`;
  return documents(exampleClaim(claim, `volumeName: pv-${claim}`), volume);
}

export function exampleCsiNode(node: string, driverFields = ''): string {
  return `apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: ${node}}
spec:
  drivers: [{name: disk.csi.example, nodeID: ${node}${driverFields && `, ${driverFields}`}}]
`;
}
