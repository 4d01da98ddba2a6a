import { indented } from '../examples.js';

/** A Pod for a check's documentation. `spec` and `container` are further lines of YAML, not indented. */
export function podRunning(image: string, { spec = '', container = '' } = {}): string {
  return `apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
${indented(spec, 2)}  containers:
    - name: app
      image: ${image}
${indented(container, 6)}`;
}

export const EXAMPLE_NODE = `apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
`;
