import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { startProgress } from '../../src/cli/audit-progress.js';
import { deployed, readingSecret, running, stored, TOO_LARGE, unscheduled, waiting } from '../audit/support.js';
import { answering, startApiServer } from '../support/api-server.js';
import { folderWith, podflight } from '../support/cli.js';
import { objectsOf } from '../support/cluster.js';
import { node, object, statefulSet } from '../support/objects.js';

const elsewhere = (objects) => objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: 'blog' } }));
const refusal = (name, message, lastTimestamp, uid = 'uid-queue') =>
  object('v1', 'Event', name, {
    involvedObject: { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace: 'shop', name: 'queue', uid },
    reason: 'FailedCreate',
    message,
    lastTimestamp,
  });

const CLUSTER = [
  node('a'),
  deployed('api', readingSecret('db'), [waiting('CreateContainerConfigError', 'secret "db" not found')]),
  deployed('healthy'),
  stored(statefulSet('queue')),
  refusal('new', 'a webhook said no', '2026-03-01T11:30:00Z'),
  refusal('old', 'an earlier cause', '2026-03-01T11:00:00Z'),
  refusal('other', 'of a namesake', '2026-03-01T11:40:00Z', 'uid-namesake'),
  elsewhere(deployed('web', TOO_LARGE)),
];

async function auditor(objects = CLUSTER) {
  const server = await startApiServer(objects);
  const env = { KUBECONFIG: server.kubeconfig() };
  return Object.assign((...args) => podflight(['audit', ...args], { env }), { server, env });
}

const told = ({ json }) => json.findings.map(({ owner, when, check }) => `${owner.name} ${when} ${check}`);
const policyFile = (fields) =>
  join(folderWith({ 'policy.json': { apiVersion: 'podflight.io/v1', kind: 'Policy', ...fields } }), 'policy.json');

test('the text is grouped by owner, and nothing is written to the cluster', async () => {
  const audit = await auditor();
  const { status, stdout, stderr } = await audit();
  expect([status, stderr]).toEqual([1, '']);
  expect(stdout.split('\n').filter((line) => /^(\S| {2}stuck)/.test(line))).toEqual([
    'Deployment blog/web',
    '  stuck next time  [insufficient-resources]',
    'Deployment shop/api',
    '  stuck now  [missing-secret]',
    'StatefulSet shop/queue',
    '  stuck now  [unexplained]',
    'not checked:',
    expect.stringMatching(/^cluster: test \(127\.0\.0\.1:\d+\); policy: default$/),
    '4 workloads audited: 2 stuck now, 1 stuck next time, 1 that the webhook would deny',
  ]);
  expect(stdout).toContain('podflight has no explanation\n    the cluster says: FailedCreate: a webhook said no\n');
  expect(new Set(audit.server.requests.map(({ verb }) => verb))).toEqual(new Set(['discover', 'list']));
});

test('a snapshot gives the findings of the live cluster', async () => {
  const audit = await auditor();
  const { stdout: input } = await podflight(['snapshot'], { env: audit.env });
  const saved = await podflight(['audit', '--cluster', '-', '-o', 'json'], { input });
  expect(told(saved)).toHaveLength(3);
  expect(saved.json.findings).toEqual((await audit('-o', 'json')).json.findings);
  expect(saved.json.notChecked.at(-1).reason).toContain('since the snapshot');
});

test('so does the output of kubectl get, with its Events', async () => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objectsOf(CLUSTER) });
  const listed = await podflight(['audit', '--cluster', '-', '--assume-complete', '-o', 'json'], { input });
  expect(listed.json.findings).toEqual((await (await auditor())('-o', 'json')).json.findings);
});

test.each([
  [['-n', 'blog'], ['web next insufficient-resources'], 1],
  [['deploy/api'], ['api now missing-secret'], 1],
  [['pods/api-1-0', 'deployments.apps/healthy'], ['api now missing-secret'], 1],
  [['Deployment/healthy'], [], 0],
  [['sts/queue'], ['queue now unexplained'], 0],
  [['sts/queue', '--fail-on', 'warn'], ['queue now unexplained'], 1],
  [['deploy/api', '--fail-on', 'never'], ['api now missing-secret'], 0],
])('audit %j', async (args, findings, status) => {
  const result = await (await auditor())('-o', 'json', ...args);
  expect([told(result), result.status]).toEqual([findings, status]);
});

test.each([
  [['web'], 'KIND/NAME'],
  [['deploy/web', '-n', 'shop'], 'deploy/web in namespace shop'],
  [['-n', 'typo'], 'found no Pod or workload to audit in namespace typo'],
  [['--stuck-after', 'soon'], '90s, 5m or 1h'],
  [['--cluster', 'a.json', '--live'], 'cannot be used with'],
])('audit %j cannot run', async (args, words) => {
  expect(await (await auditor())(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test('what RBAC hides is said, and never taken for absent', async () => {
  const audit = await auditor();
  const faults = ['events', 'secrets', 'statefulsets'].map((plural) => answering(403, { plural }));
  audit.server.fault = (call, response) => faults.some((fault) => fault(call, response));
  const result = await audit('-n', 'shop', '-o', 'json');
  expect(told(result)).toEqual(['api now unexplained']);
  const reasons = result.json.notChecked.map(({ check, reason }) => `${check}: ${reason}`).join('\n');
  for (const words of [/Events.*RBAC/, /RBAC.*Secret/, /StatefulSets.*RBAC/]) expect(reasons).toMatch(words);
});

test('someone who may read one namespace can audit it', async () => {
  const audit = await auditor();
  const outside = answering(403, { verb: 'list' });
  audit.server.fault = (call, response) => call.namespace !== 'shop' && outside(call, response);
  expect(told(await audit('-n', 'shop', '-o', 'json'))).toEqual(['api now missing-secret', 'queue now unexplained']);
});

describe('the policy', () => {
  test.each([{}, { kinds: ['Pod'] }])(
    'a rule that matches %j reads whole objects, once for an owner',
    async (match) => {
      const schema = { type: 'object', required: ['readinessProbe'] };
      const rule = { id: 'probes', message: 'no probe', fix: 'add one', action: 'deny', target: 'container', schema };
      const probed = { container: { readinessProbe: { tcpSocket: { port: 80 } } } };
      const audit = await auditor([node('a'), deployed('lax', {}, [running, running]), deployed('good', probed)]);
      const result = await audit('-o', 'json', '--policy', policyFile({ rules: [{ ...rule, match }] }));
      expect([told(result), result.status]).toEqual([['lax rule probes'], 1]);
    },
  );

  test('what an annotation excuses is counted, and listed on request', async () => {
    const metadata = { annotations: { 'podflight.io/ignore': 'unexplained' } };
    const audit = await auditor([node('a'), deployed('web', {}, [unscheduled()], { metadata })]);
    expect((await audit('-o', 'json')).json).toMatchObject({ findings: [], summary: { stuckNow: 0, excused: 1 } });
    expect((await audit('--show-excused')).stdout).toContain('excused  [unexplained]');
  });

  test.each([
    [{ checks: { unexplained: 'deny' } }, ['deny']],
    [{ checks: { rules: 'deny' } }, ['warn']],
    [{ exceptions: [{ checks: ['unexplained'], reason: 'known', match: { namespaces: ['shop'] } }] }, []],
  ])('%j decides what is unexplained', async (fields, actions) => {
    const { json } = await (await auditor())('sts/queue', '-o', 'json', '--policy', policyFile(fields));
    expect(json.findings.map(({ action }) => action)).toEqual(actions);
  });

  test('a namespace that only observes can see what enforcing would deny', async () => {
    const labels = { 'podflight.io/mode': 'observe' };
    const audit = await auditor([CLUSTER, object('v1', 'Namespace', 'blog', {}, { namespace: undefined, labels })]);
    const denied = async (...args) => (await audit('-n', 'blog', '-o', 'json', ...args)).json.summary.deniedAtAdmission;
    expect([await denied(), await denied('--ignore-mode-labels')]).toEqual([0, 1]);
  });
});

test('there is an OpenReports Report for every owner', async () => {
  const { items } = (await (await auditor())('-o', 'openreports')).json;
  expect(items.map(({ scope, summary: { pass, fail, warn } }) => [scope.name, pass, fail, warn])).toEqual([
    ['web', 0, 1, 0],
    ['api', 0, 1, 0],
    ['healthy', 1, 0, 0],
    ['queue', 0, 0, 1],
  ]);
  const owner = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api', uid: 'uid-api' };
  expect(items[1]).toMatchObject({
    apiVersion: 'openreports.io/v1alpha1',
    kind: 'Report',
    metadata: { name: expect.stringMatching(/^podflight-deployment-api-\w{6}$/), ownerReferences: [owner] },
    scope: { ...owner, namespace: 'shop' },
  });
  expect(items[1].results[0]).toMatchObject({ policy: 'missing-secret', category: 'Stuck now', severity: 'critical' });
  const values = items.flatMap(({ results }) => results).flatMap(({ properties = {} }) => Object.values(properties));
  expect(new Set(values.map((value) => typeof value))).toEqual(new Set(['string']));
});

test.each(['text', 'json', 'openreports'])("the cluster's words stay text in %s", async (format) => {
  const audit = await auditor([node('a'), deployed('web', {}, [unscheduled('\x1b[2J\n::error::x ##[error]')])]);
  const { stdout } = await audit('-o', format);
  expect(stdout).toContain('::error::x');
  expect(stdout).not.toContain('\x1b');
  expect(stdout).not.toMatch(/^\s*::|##\[/m);
});

test.each([
  [true, 1000, ['\r\x1b[Kreading (1 s)', '\r\x1b[K']],
  [true, 900, []],
  [false, 16_000, ['reading (5 s)\n', 'reading (15 s)\n']],
])('progress, on a terminal: %s, after %d ms', (isTTY, elapsed, expected) => {
  vi.useFakeTimers();
  const written = [];
  const progress = startProgress({ isTTY, write: (text) => written.push(text) });
  progress.at('reading');
  vi.advanceTimersByTime(elapsed);
  progress.end();
  vi.useRealTimers();
  expect(written).toEqual(expected);
});
