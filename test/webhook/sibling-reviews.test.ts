import { describe, expect, test, vi } from 'vitest';
import { toFact } from '../../src/cluster/facts/fact.js';
import { loadPolicy } from '../../src/sources/policy-file/load.js';
import { Reviewer } from '../../src/webhook/reviewer.js';
import { folderWith } from '../support/cli.js';
import { viewOf } from '../support/cluster.js';
import { ownedBy, pod, replicaSet, runningPod } from '../support/objects.js';
import { policyDocument } from '../support/policy.js';
import { NODES, needing, secret } from './support.js';

const OWNER = ownedBy(replicaSet('web', {}, {}, { uid: 'set' }));
const SPEC = needing('db');

async function reviewing(objects = [secret('db')], name = 'default') {
  const view = viewOf([NODES, objects]);
  const state = { policy: await loadPolicy(name) };
  const resolve = vi.fn(async (work) => work());
  const reviewer = new Reviewer({ view, policy: () => state.policy, resolve });
  let serial = 0;
  async function checksOn(spec = SPEC, metadata = {}) {
    const object = pod(`web-${++serial}`, spec, {
      ...OWNER,
      labels: { app: 'web' },
      uid: `pod-${serial}`,
      ...metadata,
    });
    const request = { uid: 'a', operation: 'CREATE', namespace: 'shop', object };
    const { fact, findings, gaps } = await reviewer.validate(request, performance.now() + 10_000);
    expect(fact.name).toBe(object.metadata.name);
    return [...findings.map(({ check }) => check), ...gaps.map(({ cause }) => cause)];
  }
  return { view, state, resolve, checksOn };
}

test("a controller's equal pods are evaluated once, also when they arrive together", async () => {
  const { resolve, checksOn } = await reviewing();
  expect(await Promise.all([checksOn(), checksOn(), checksOn()])).toEqual([[], [], []]);
  expect(await checksOn()).toEqual([]);
  expect(resolve).toHaveBeenCalledTimes(1);
});

test('each pod with a finding is evaluated', async () => {
  const { resolve, checksOn } = await reviewing([]);
  expect(await Promise.all([checksOn(), checksOn()])).toEqual([['missing-secret'], ['missing-secret']]);
  expect(resolve).toHaveBeenCalledTimes(2);
});

describe('a clean review is not reused', () => {
  test('once a Secret is gone', async () => {
    const { view, checksOn } = await reviewing();
    expect(await checksOn()).toEqual([]);
    view.remove(toFact(secret('db')));
    expect(await checksOn()).toEqual(['missing-secret']);
  });

  test('once its siblings have taken the ports', async () => {
    const { view, checksOn } = await reviewing();
    const spec = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
    expect(await checksOn(spec)).toEqual([]);
    for (const { metadata } of NODES) view.put(toFact(runningPod(`on-${metadata.name}`, metadata.name, spec)));
    expect(await checksOn(spec)).toEqual(['host-port-conflict']);
  });

  test('once a kind is stale', async () => {
    const { view, checksOn } = await reviewing();
    expect(await checksOn()).toEqual([]);
    view.coverage.markStale('Secret', 'the watch is broken');
    expect(await checksOn()).toContain('stale');
  });

  test.each([
    ["the server's version changes", async ({ view }) => Object.assign(view, { reportedVersion: 'v1.33.0' })],
    ['the policy is reloaded', async ({ state }) => Object.assign(state, { policy: { ...state.policy } })],
    ['a second has passed', () => new Promise((resolve) => setTimeout(resolve, 1100))],
  ])('once %s', async (_, change) => {
    const parts = await reviewing();
    await parts.checksOn();
    await change(parts);
    await parts.checksOn();
    expect(parts.resolve).toHaveBeenCalledTimes(2);
  });

  test('for a pod that a mutator has changed', async () => {
    const { checksOn } = await reviewing();
    expect(await checksOn()).toEqual([]);
    expect(await checksOn(needing('other'))).toEqual(['missing-secret']);
  });

  test("for a pod whose name is part of its claim's name", async () => {
    const { resolve, checksOn } = await reviewing();
    const spec = { volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: {} } } }] };
    await Promise.all([checksOn(spec), checksOn(spec)]);
    expect(resolve).toHaveBeenCalledTimes(2);
  });

  test('under a rule, which may read what facts leave out', async () => {
    const annotations = { not: { required: ['debug'] } };
    const schema = { properties: { metadata: { properties: { annotations } } } };
    const rules = [{ id: 'no-debug', match: { kinds: ['Pod'] }, schema, message: 'debug is on', fix: 'turn it off' }];
    const file = `${folderWith({ 'policy.json': policyDocument({ rules }) })}/policy.json`;
    const { checksOn } = await reviewing(undefined, file);
    expect(await checksOn()).toEqual([]);
    expect(await checksOn(SPEC, { annotations: { debug: 'yes' } })).toEqual(['no-debug']);
  });
});
