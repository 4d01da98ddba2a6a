import { indented } from '../examples.js';

/** YAML for the examples in checks' docs: a Deployment `web`, with lines added to its container and its pod spec. */
export function webDeployment({ container = '', pod = '' }: { container?: string; pod?: string }): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
${indented(pod, 6)}      containers:
        - name: app
          image: registry.example/web:1
${indented(container, 10)}`;
}

export const DB_SECRET = `apiVersion: v1
kind: Secret
metadata: {name: db-credentials, namespace: shop}
stringData: {password: example}
`;

export function readingSecret(name: string, key: string): string {
  return webDeployment({
    container: `env:
  - name: DB_PASSWORD
    valueFrom:
      secretKeyRef: {name: ${name}, key: ${key}}`,
  });
}
