import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { planCluster } from '../cluster/generate.mjs';
import { nodeOf, secretOf, serviceOf, settingsOf } from '../cluster/objects.mjs';
import { workloadOf } from '../cluster/workloads.mjs';
import { interleaved, PODFLIGHT, pathOf, ratioRow } from '../support/measure.mjs';
import { folder, saved } from '../support/servers.mjs';

const MANIFESTS = 10_000;
const MISSING_EVERY = 100;

/** A Deployment, a Service, a ConfigMap and a Secret for each application, a file each, and nodes to run them on. */
function writeRepository(manifests) {
  const { nodes, apps } = planCluster({
    nodes: manifests / 20,
    pods: manifests / 2,
    deployments: manifests / 4,
    volumes: 0,
  });
  const deployments = apps.filter(({ kind }) => kind === 'Deployment');
  const root = `repository-${manifests}`;
  deployments.forEach((planned, index) => {
    const app = { ...planned, uid: undefined, account: 'default', replicas: 1 + (index % 3) };
    const secret = secretOf(app, index % MISSING_EVERY === 0 ? `spare-${index}` : `${app.name}-login`);
    mkdirSync(join(folder, root, app.namespace), { recursive: true });
    for (const object of [workloadOf(app), serviceOf(app), settingsOf(app), secret]) {
      saved(join(root, app.namespace, `${app.name}-${object.kind}.yaml`), dump(JSON.parse(JSON.stringify(object))));
    }
  });
  const cluster = saved(`nodes-${manifests}.json`, { apiVersion: 'v1', kind: 'List', items: nodes.map(nodeOf) });
  const [{ namespace, name }] = deployments;
  return {
    ...{ path: join(folder, root), cluster, missing: Math.ceil(deployments.length / MISSING_EVERY) },
    oneFile: join(folder, root, namespace, `${name}-Deployment.yaml`),
  };
}

function timed(program, args) {
  const startedAt = performance.now();
  const { stdout, status, error } = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 30, cwd: folder });
  if (error) throw error;
  return { milliseconds: performance.now() - startedAt, stdout, status };
}

function expectCount(what, found, expected) {
  if (found !== expected) throw new Error(`${what} is ${found}, not ${expected}`);
}

function checkAll({ path, cluster, missing }) {
  const peakFile = join(folder, 'peak');
  const hook = saved(
    'peak.cjs',
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
  );
  const args = ['check', path, '--cluster', cluster, '--assume-complete', '-o', 'json'];
  const { milliseconds, stdout } = timed(process.execPath, ['--require', hook, PODFLIGHT, ...args]);
  expectCount("podflight's count of findings", JSON.parse(stdout).findings.length, missing);
  return { milliseconds, peak: (Number(readFileSync(peakFile, 'utf8')) * 1024) / 1e6 };
}

function conftestAll({ path, missing }) {
  const args = ['test', '--combine', '--policy', pathOf('bench/parts/secret-exists.rego'), '-o', 'json', path];
  const { milliseconds, stdout } = timed('conftest', args);
  expectCount("conftest's count of failures", JSON.parse(stdout)[0].failures.length, missing);
  return milliseconds;
}

function checkOne({ oneFile }) {
  const { milliseconds, status } = timed(process.execPath, [PODFLIGHT, 'check', oneFile]);
  expectCount('the exit status', status, 0);
  return milliseconds;
}

export default async function check() {
  const [large, tenth] = [writeRepository(MANIFESTS), writeRepository(MANIFESTS / 10)];
  const all = await interleaved({
    conftest: () => conftestAll(large),
    large: () => checkAll(large),
    tenth: () => checkAll(tenth),
  });
  const one = await interleaved(
    { node: () => timed(process.execPath, ['-e', '0']).milliseconds, check: () => checkOne(tenth) },
    21,
  );
  const [times, peaks] = ['milliseconds', 'peak'].map((name) => (results) => results.map((result) => result[name]));
  return [
    ratioRow('check on 10,000 manifests', times(all.large), all.conftest, 'ms', { atMost: 0.75 }),
    ratioRow('check on one file', one.check, one.node, 'ms', { atMost: 2.5 }),
    ratioRow('Ten times the manifests: time', times(all.large), times(all.tenth), 'ms', { atMost: 12 }),
    ratioRow('Ten times the manifests: memory', peaks(all.large), peaks(all.tenth), 'MB', { atMost: 12 }),
  ];
}
