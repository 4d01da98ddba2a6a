import { onTestFinished, vi } from 'vitest';
import { run } from '../../support/cli.js';
import { objectsOf } from '../../support/cluster.js';
import { node } from '../../support/objects.js';

/** Gives `{status, stdout, stderr, json}` whatever the status. `input` is YAML, an object or a list of either. */
export function tryKubectl(args, input?) {
  if (!process.env.KUBECONFIG) throw new Error('these tests run inside the lab: use npm run test:e2e');
  const text = input && JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objectsOf(input) });
  return run('kubectl', args, { input: text });
}

/** Throws unless kubectl succeeds. */
export async function kubectl(args, input?) {
  const result = await tryKubectl(args, input);
  if (result.status !== 0) throw new Error(`kubectl ${args.join(' ')}: ${result.stderr}`);
  return result;
}

export const getJson = async (...args) => (await kubectl(['get', ...args, '-o', 'json'])).json;

/** Retries `work` until it stops throwing. */
export const eventually = (work, timeout = 60_000) => vi.waitFor(work, { timeout, interval: 250 });

/** What kubectl shows of admission: `verdict` is denied, warned or allowed. Any other failure throws. */
export async function admission(args, input?) {
  const { status, stderr } = await tryKubectl(args, input);
  const isDenied = /admission webhook "[\w.-]*podflight\.io" denied/.test(stderr);
  if (status !== 0 && !isDenied) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
  const verdict = isDenied ? 'denied' : stderr.includes('Warning: podflight:') ? 'warned' : 'allowed';
  return { verdict, words: stderr };
}

/** The objects, moved to a namespace. */
export const within = (namespace, input) =>
  objectsOf(input).map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));

export const applyIn = (namespace, input, ...flags) =>
  admission(['apply', '-f', '-', ...flags], within(namespace, input));

/** Resolves once pods can be created in it. */
export async function createNamespace(name) {
  await kubectl(['create', 'namespace', name]);
  await eventually(() => kubectl(['get', 'serviceaccount', 'default', '-n', name]));
  return name;
}

/** Frees its pods' ports and room at once, and leaves the rest to the namespace controller. */
export async function deleteNamespace(name) {
  await kubectl(['delete', 'namespace', name, '--wait=false', '--ignore-not-found']);
  // No kubelet confirms the end of a pod on a simulated node.
  await kubectl(['delete', 'pods', '--all', '-n', name, '--force', '--grace-period=0', '--wait=false']);
}

/** A new namespace that lasts as long as the test. */
export function testNamespace() {
  const name = `test-${Math.random().toString(36).slice(2, 10)}`;
  onTestFinished(() => deleteNamespace(name));
  return createNamespace(name);
}

/** Nodes that the scheduler binds pods to and no kubelet runs, by name. Gives a function that deletes them. */
export async function simulatedNodes(settingsByName) {
  const nodes = Object.entries(settingsByName).map(([name, settings]) => node(name, settings));
  await kubectl(['create', '--validate=false', '-f', '-'], nodes);
  return () => kubectl(['delete', 'node', '--ignore-not-found', ...Object.keys(settingsByName)]);
}

/** Resolves with the namespace's pods once `count` of them have a node. */
export function scheduledPods(namespace, count) {
  return eventually(async () => {
    const bound = (await getJson('pods', '-n', namespace)).items.filter(({ spec }) => spec.nodeName);
    if (bound.length !== count) throw new Error(`${bound.length} of ${count} pods are scheduled in ${namespace}`);
    return bound;
  });
}
