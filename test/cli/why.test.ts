import { expect, test } from 'vitest';
import { folderWith, podflight } from '../support/cli.js';
import { objectsOf } from '../support/cluster.js';
import { deployment, node, object, pod, runningPod } from '../support/objects.js';
import { asking, running } from '../support/scheduling.js';

const UNSCHEDULABLE = {
  type: 'PodScheduled',
  status: 'False',
  reason: 'Unschedulable',
  message: '0/2 nodes are available',
};
const pending = (name, spec, metadata = {}) => ({
  ...pod(name, spec, { uid: name, ...metadata }),
  status: { phase: 'Pending', conditions: [UNSCHEDULABLE] },
});
const backingOff = (name, reason, spec = {}) => ({
  ...runningPod(name, 'small', spec),
  status: {
    phase: 'Running',
    containerStatuses: [
      {
        name: 'app',
        state: { waiting: { reason: 'CrashLoopBackOff' } },
        lastState: { terminated: { reason, message: 'it said no' } },
      },
    ],
  },
});

const PODS = [
  running(deployment('web'), 'small'),
  pending('big', asking({ cpu: '3' }), {
    annotations: { 'podflight.io/findings': 'will stall: no node is large enough' },
  }),
  pending('gated', { schedulingGates: [{ name: 'example.test/quota' }] }),
  backingOff('crashing', 'Error'),
  backingOff('unstartable', 'StartError'),
];
const NODES = [node('small', { allocatable: { cpu: '2' } }), node('large', { unschedulable: true })];

function why(args, objects = [NODES, PODS], flags = ['--assume-complete']) {
  const cwd = folderWith({ 'cluster.json': { apiVersion: 'v1', kind: 'List', items: objectsOf(objects) } });
  return podflight(['why', ...args, '-n', 'shop', '--cluster', 'cluster.json', ...flags], { cwd });
}

test('names the cause, the fix, and what rules out each node', async () => {
  const { status, stdout } = await why(['big']);
  expect(status).toBe(1);
  expect(stdout).toMatch(/stuck: big: it has no node\n {2}cause: .*large.*cordoned/);
  expect(stdout).toMatch(/fix: .*uncordon/);
  expect(stdout).toMatch(/nodes:\n.*large +cordoned.*\n.*small +.*cpu/);
});

test.each([
  [['web'], 0, 'healthy: web-0: it runs, and is ready'],
  [['deploy/web'], 0, 'healthy: web-0'],
  [['-l', 'app=gated'], 0, 'waits for the scheduling gate example.test/quota'],
  [['pod/crashing'], 0, 'see: kubectl logs -n shop crashing --all-containers --previous'],
  [['unstartable'], 1, 'stuck: unstartable: it cannot start a container'],
])('%j', async (args, status, words) => {
  expect(await why(args)).toMatchObject({ status, stdout: expect.stringContaining(words) });
});

test('without the nodes, it gives what the webhook recorded and says what it could not see', async () => {
  const { stdout } = await why(['big'], PODS, []);
  expect(stdout).toContain('recorded earlier: will stall: no node is large enough');
  expect(stdout).toContain('the cluster says: Unschedulable: 0/2 nodes are available');
  expect(stdout).toMatch(/not checked:[\s\S]*Node/);
  expect(stdout).not.toContain('no explanation');
});

test('an unknown name is an error that offers near ones', async () => {
  expect(await why(['crashin'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean crashing?'),
  });
});

test('a listing that was cut before its kind is refused', async () => {
  const cwd = folderWith({ 'cut.yaml': `apiVersion: v1\nitems:\n- ${JSON.stringify(NODES[0])}\n` });
  const result = await podflight(['why', 'web', '--cluster', 'cut.yaml'], { cwd });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('cut short') });
});

test('a cordoned node that has room comes before other nodes that are full', async () => {
  const full = [node('busy'), running(deployment('web', asking({ cpu: '3' })), 'busy')];
  const { stdout } = await why(['big'], [full, NODES[1], pending('big', asking({ cpu: '3' }))]);
  expect(stdout).toMatch(/fix: .*uncordon.*large/);
});

test("without the nodes or an annotation, it gives podflight's Event", async () => {
  const involvedObject = { kind: 'Pod', namespace: 'shop', name: 'lost', uid: 'lost' };
  const event = object('v1', 'Event', 'lost.1', {
    involvedObject,
    reason: 'WillStall',
    message: 'will stall: no pool',
  });
  expect((await why(['lost'], [pending('lost', {}), event], [])).stdout).toContain(
    'recorded earlier: will stall: no pool',
  );
});
