import { randomFrom } from '../support/random.mjs';
import { DAEMON_PORT } from './generate.mjs';
import { admittedPodOf, storedWorkloadOf } from './workloads.mjs';

const CONTROLLER = 'system:serviceaccount:kube-system:replicaset-controller';
export const PERSON = 'developer';
// Runs of 1 to this many pods have a mean of 9.
const LONGEST_RUN = 17;

/** Ways to be stuck, by the check that must say so. */
const FAULTS = {
  'host-port-conflict': ({ containers: [app] }) => {
    app.ports[0].hostPort = DAEMON_PORT;
  },
  'missing-secret': ({ containers: [app] }, serial) => {
    app.env.at(-1).valueFrom.secretKeyRef.name = `login-${serial}`;
  },
  'no-matching-node': (spec, serial) => {
    spec.nodeSelector = { pool: `retired-${serial}` };
  },
  'insufficient-resources': ({ containers: [app] }, serial) => {
    app.resources.requests.cpu = `${33_000 + serial}m`;
  },
  'missing-key': ({ containers: [app] }, serial) => {
    app.env.at(-1).valueFrom.secretKeyRef.key = `password-${serial}`;
  },
};

/**
 * Makes reviews of new pods for the cluster's Deployments. No two have the same spec. One in ten is stuck, and one in
 * five is a person's bare Pod, whose denial is confirmed with the API server.
 */
export function reviewMaker({ apps }, { hasOwnImage = false } = {}) {
  const random = randomFrom(3);
  const deployments = apps.filter(({ kind }) => kind === 'Deployment');
  let serial = 0;
  return () => {
    serial++;
    const app = random.pick(deployments);
    const isBare = random.below(5) === 0;
    const name = `${app.name}-review-${serial}`;
    const image = hasOwnImage ? `${app.image}.${serial}` : app.image;
    const pod = admittedPodOf({ ...app, image }, { name, uid: random.uid(), token: random.hex(5), isBare });
    // A pod that Helm applies gets only a warning for what the rest of its release could cure.
    for (const key of isBare ? ['app.kubernetes.io/managed-by', 'helm.sh/chart'] : []) delete pod.metadata.labels[key];
    pod.spec.containers[0].resources.requests.memory = `${200_000 + serial}Ki`;
    const fault = serial % 10 === 0 ? random.pick(Object.keys(FAULTS)) : undefined;
    FAULTS[fault]?.(pod.spec, serial);
    return { body: creationOf(pod, isBare, random), fault, isBare };
  };
}

/**
 * Makes reviews as a cluster in use sends them. A person updates a Deployment's image, and its controller then creates
 * a run of pods from the new template. Nine reviews in ten are such pods, and one rollout in fifty is stuck.
 * Without `hasNewImage`, the update changes the requested CPU, and so needs no answer from the registry.
 */
export function rolloutMaker({ apps }, { hasNewImage = true } = {}) {
  const random = randomFrom(5);
  const deployments = apps.filter(({ kind }) => kind === 'Deployment');
  function* reviews() {
    for (let serial = 1; ; serial++) {
      const app = random.pick(deployments);
      const edit = hasNewImage ? { image: `${app.image}-${serial}` } : { cpu: `${500 + (serial % 500)}m` };
      const next = { ...app, ...edit, hash: random.hex(10), setUid: random.uid() };
      // A fault that is certain whatever else the cluster holds, so that the update is denied.
      const fault = serial % 50 === 0 ? 'insufficient-resources' : undefined;
      const update = { object: storedWorkloadOf(next), oldObject: storedWorkloadOf(app) };
      FAULTS[fault]?.(update.object.spec.template.spec, serial);
      yield { body: reviewOf({ ...update, operation: 'UPDATE' }, PERSON, random), fault, isBare: true };
      for (let left = fault ? 0 : 1 + random.below(LONGEST_RUN); left > 0; left--) {
        const own = { name: `${app.name}-${next.hash}-${random.hex(5)}`, uid: random.uid(), token: random.hex(5) };
        yield { body: creationOf(admittedPodOf(next, own), false, random), isBare: false };
      }
    }
  }
  const stream = reviews();
  return () => stream.next().value;
}

function creationOf(pod, isBare, random) {
  const object = { kind: 'Pod', apiVersion: 'v1', ...pod };
  return reviewOf({ operation: 'CREATE', object }, isBare ? PERSON : CONTROLLER, random);
}

/** The body of an AdmissionReview. */
export function reviewOf(change, username, random) {
  const { apiVersion, kind, metadata } = change.object;
  const group = apiVersion === 'v1' ? '' : 'apps';
  const request = {
    ...{ uid: random.uid(), kind: { group, version: 'v1', kind }, name: metadata.name, namespace: metadata.namespace },
    ...{ resource: { group, version: 'v1', resource: `${kind.toLowerCase()}s` }, dryRun: false },
    userInfo: { username, groups: ['system:authenticated'] },
    ...change,
  };
  return Buffer.from(JSON.stringify({ kind: 'AdmissionReview', apiVersion: 'admission.k8s.io/v1', request }));
}
