import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, loadAll } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { CHECKS } from '../../src/checks/list.js';
import { WORKLOAD_KINDS } from '../../src/cluster/kind-names.js';
import { BUILT_IN_KINDS, FOLLOWED_CUSTOM_KINDS, isBuiltIn } from '../../src/cluster/kinds.js';
import { ENGINE_READS } from '../../src/engine/evaluate.js';
import { BUILT_IN_WORKLOADS } from '../../src/knowledge/workloads.js';
import { kindsToRead } from '../../src/sources/api/followed-kinds.js';
import { folderWith, podflight, ROOT } from '../support/cli.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const paths = readdirSync(join(ROOT, 'manifests/plain'))
  .filter((name) => name !== 'kustomization.yaml')
  .map((name) => `manifests/plain/${name}`);
const objects = paths.flatMap((path) => loadAll(read(path)));
const webhooks = objects.flatMap(({ webhooks = [] }) => webhooks);
const rules = objects.flatMap(({ rules = [] }) => rules);

function resourceOf(kind) {
  if (isBuiltIn(kind)) {
    const { apiVersion, plural } = BUILT_IN_KINDS[kind];
    return `${plural}.${apiVersion.includes('/') ? apiVersion.split('/')[0] : ''}`;
  }
  return `${FOLLOWED_CUSTOM_KINDS.get(kind)}${kind.slice(kind.indexOf('.'))}`;
}

const resourcesOf = ({ apiGroups, resources }) => resources.map((resource) => `${resource}.${apiGroups}`);
const isRead = ({ verbs }) => verbs.join() === 'get,list,watch';

describe('RBAC', () => {
  const readable = rules.filter(isRead).flatMap(resourcesOf).sort();

  it('allows reading exactly the kinds that are followed', () => {
    expect(readable).toEqual(kindsToRead({}).map(resourceOf).sort());
  });

  it('allows reading exactly what the checks read, and the custom kinds that make what pods need', () => {
    const needed = new Set([...CHECKS.flatMap(({ reads }) => reads), ...ENGINE_READS, ...FOLLOWED_CUSTOM_KINDS.keys()]);
    expect(readable).toEqual([...needed].map(resourceOf).sort());
  });

  it("allows writing only Events and podflight's own objects, by name", () => {
    const writes = rules.filter((rule) => !isRead(rule));
    expect(
      writes.map(({ resources, resourceNames = '*', verbs }) => `${resources} ${resourceNames} ${verbs}`).sort(),
    ).toEqual([
      'events * create',
      'leases podflight create,get,patch,update',
      'mutatingwebhookconfigurations,validatingwebhookconfigurations podflight get,update',
      'secrets podflight-tls create,get,patch,update',
    ]);
  });
});

describe('the webhooks', () => {
  it.each(['validate', 'deleting-in-use', 'mutate'])('%s fails open, soon, and spares the system', (name) => {
    const webhook = webhooks.find((one) => one.name === `${name}.podflight.io`);
    expect(webhook).toMatchObject({ failurePolicy: 'Ignore', timeoutSeconds: 5 });
    expect(webhook.clientConfig).not.toHaveProperty('caBundle');
    expect(webhook.namespaceSelector.matchExpressions).toEqual([
      { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['kube-system', 'podflight'] },
    ]);
  });

  it('see every kind of workload, and the scale of those that have one', () => {
    const scalable = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];
    const { rules } = webhooks.find(({ name }) => name === 'validate.podflight.io');
    expect(rules.flatMap(resourcesOf).sort()).toEqual(
      [
        ...['Pod', ...WORKLOAD_KINDS].map(resourceOf),
        ...scalable.map((kind) => resourceOf(kind).replace('.', '/scale.')),
        ...BUILT_IN_WORKLOADS.flatMap(({ kind, resource, scalable }) =>
          [resource, ...(scalable ? [`${resource}/scale`] : [])].map((name) => kind.replace(/^\w+/, name)),
        ),
      ].sort(),
    );
  });
});

it('passes podflight check under the policy that it ships', async () => {
  const folder = folderWith({ 'policy.yaml': objects.find(({ kind }) => kind === 'ConfigMap').data['policy.yaml'] });
  const flags = ['--policy', join(folder, 'policy.yaml'), '--assume-complete', '-o', 'json'];
  const { status, json } = await podflight(['check', ...paths, ...flags]);
  expect({ status, ...json }).toMatchObject({ status: 0, findings: [], summary: { workloads: 1 } });
});

it("has the package's version", () => {
  expect(load(read('manifests/chart/Chart.yaml')).appVersion).toBe(JSON.parse(read('package.json')).version);
});
