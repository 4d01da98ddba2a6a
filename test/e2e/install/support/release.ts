import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { apply, attempt, eventually, get, LAB_HOST, labFile, must, verdictOn } from './commands.js';
import { buildImage } from './image.js';
import { badPod, NAMESPACE, secret } from './workloads.js';

export const CONFIGURATIONS = 'validatingwebhookconfiguration,mutatingwebhookconfiguration';
export const RELEASE = 'podflight manifests/chart -n podflight';

export const valuesWith = (values) => ({ image: buildImage(), registries: { probe: false }, ...values });

/** Values under which podflight probes the lab's registries, and no others. */
export const probing = () => ({
  registries: { ca: readFileSync(labFile('pki/registry-ca.crt'), 'utf8') },
  hostAliases: [{ ip: LAB_HOST, hostnames: ['registry.lab'] }],
  policy: { probes: { allow: ['registry.lab'] } },
});

export async function replicas() {
  const { items } = await get('pods -n podflight -l app.kubernetes.io/component=webhook');
  return items.filter(({ metadata, status }) => !metadata.deletionTimestamp && status.podIP);
}

/** Waits until no replica of an earlier version is left to answer. */
export async function rolledOut() {
  const { status, stderr } = await attempt('kubectl -n podflight rollout status deployment/podflight --timeout 150s');
  if (status !== 0) throw new Error(`${stderr}${await logs()}`);
  await eventually(async () => {
    const { items } = await get('pods -n podflight');
    expect(items.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
  });
}

export async function logs() {
  return (await attempt('kubectl -n podflight logs -l app.kubernetes.io/name=podflight --tail -1')).stdout;
}

export function metrics() {
  return replicas().then((pods) =>
    Promise.all(pods.map(async ({ status }) => (await fetch(`http://${status.podIP}:8080/metrics`)).text())),
  );
}

export function judging(pod = badPod()) {
  return eventually(async () => expect(await verdictOn(pod)).toMatchObject({ verdict: 'denied' }));
}

/** The kubelet refreshes a pod's mounts about once a minute, and at once when the pod changes. */
export const refreshMounts = () => must(`kubectl -n podflight annotate pods --all --overwrite refreshed=${Date.now()}`);

export async function prepareNamespaces() {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'podflight', labels } },
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
    secret('present'),
  ]);
  await eventually(() => get(`serviceaccount default -n ${NAMESPACE}`));
}

export async function install(values = {}) {
  await prepareNamespaces();
  await must(`helm install ${RELEASE} -f -`, valuesWith(values));
  await rolledOut();
  await judging();
}

export async function upgrade(values, flags = '') {
  await must(`helm upgrade ${RELEASE} -f - ${flags}`.trim(), valuesWith(values));
  await rolledOut();
}

export async function cleanUp() {
  await must('helm uninstall podflight -n podflight --ignore-not-found');
  await must(`kubectl delete namespace podflight ${NAMESPACE} --ignore-not-found`);
}
