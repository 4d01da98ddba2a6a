import { describe, expect, it } from 'vitest';
import { evaluated } from '../../support/cluster.js';
import { deployment, object, pod } from '../../support/objects.js';
import {
  claim,
  DRIVER,
  HOST,
  mounting,
  nodes,
  outcome,
  running,
  storageClass,
  updated,
} from '../../support/scheduling.js';

const GPU = 'gpu.example.test';
const resource = (kind, name, spec, fields = {}) => object('resource.k8s.io/v1', kind, name, { spec, ...fields });
const slice = (name, models, place = { nodeName: name }) =>
  resource('ResourceSlice', name, {
    driver: GPU,
    pool: { name, generation: 1, resourceSliceCount: 1 },
    devices: models.map((model, index) => ({
      name: `gpu-${index}`,
      attributes: { model: { string: model }, driverVersion: { version: '1.10.0' } },
      capacity: { memory: { value: '40Gi' } },
    })),
    ...place,
  });
const wish = (count, expression?) => ({
  deviceClassName: 'gpu',
  count,
  selectors: expression && [{ cel: { expression } }],
});
const template = (request, constraints?) =>
  resource('ResourceClaimTemplate', 'gpu', {
    spec: { devices: { requests: [{ name: 'gpu', ...request }], constraints } },
  });
const CLAIMING = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] };
const BASE = [nodes(2), resource('DeviceClass', 'gpu', {})];
const STUCK = ['certain insufficient-resources'];
const attribute = (name) => `device.attributes["${GPU}"].${name}`;

describe('a pod on a node with an a100 and a t4', () => {
  const given = (...args) => evaluated(pod('train', CLAIMING), [BASE, slice('n1', ['a100', 't4']), template(...args)]);
  const stalls = (...args) => given(...args).findings.map(({ certainty, check }) => `${certainty} ${check}`);

  it.each([
    [wish(2), []],
    [wish(3), STUCK],
    [wish(1, `${attribute('model')} == "t4"`), []],
    [wish(1, `${attribute('model')}.matches("^h1")`), STUCK],
    [wish(1, `device.capacity["${GPU}"].memory.compareTo(quantity("41G")) > 0`), []],
    [wish(1, `device.capacity["${GPU}"].memory.isGreaterThan(quantity("40Gi"))`), STUCK],
    [wish(1, `${attribute('driverVersion')}.isGreaterThan(semver("1.9.0"))`), []],
    [{ ...wish(1), deviceClassName: 'absent' }, ['certain missing-class']],
  ])('asks for %j', (exactly, expected) => {
    expect(stalls({ exactly })).toEqual(expected);
  });

  it('takes a later choice, and keeps a constraint', () => {
    expect(stalls({ firstAvailable: [3, 2].map((count) => ({ name: `of-${count}`, ...wish(count) })) })).toEqual([]);
    expect(stalls({ exactly: wish(2) }, [{ matchAttribute: `${GPU}/model` }])).toEqual(STUCK);
  });

  it('runs a pattern that would backtrack without end', () => {
    expect(stalls({ exactly: wish(1, `"${'a'.repeat(200)}!".matches("^(a+)+$")`) })).toEqual(STUCK);
  });

  it('is not checked if it asks for all devices under a constraint', () => {
    const { findings, notChecked } = given({ exactly: { deviceClassName: 'gpu', allocationMode: 'All' } }, [
      { matchAttribute: `${GPU}/model` },
    ]);
    expect([findings, notChecked]).toMatchObject([[], [{ cause: 'not-modelled' }]]);
  });

  it('is not checked if the selector cannot be evaluated', () => {
    const { findings, notChecked } = given({ exactly: wish(1, 'unheardOf(device)') });
    expect([findings, notChecked]).toMatchObject([[], [{ cause: 'not-modelled' }]]);
  });
});

it.each([
  [2, []],
  [3, STUCK],
])('%i replicas and two devices that all nodes share', (replicas, expected) => {
  const cluster = [BASE, slice('rack', ['t4', 't4'], { allNodes: true }), template({ exactly: wish(1) })];
  expect(outcome(deployment('train', CLAIMING, { replicas }), cluster)).toEqual(expected);
});

it('a rollout waits for the device of its old pod', () => {
  const old = deployment('train', CLAIMING);
  const status = {
    allocation: { devices: { results: [{ request: 'gpu', driver: GPU, pool: 'n1', device: 'gpu-0' }] } },
    reservedFor: [{ resource: 'pods', name: 'train-0', uid: 'uid-train-0' }],
  };
  const held = resource('ResourceClaim', 'train-0-gpu', template({ exactly: wish(1) }).spec.spec, { status });
  const given = (models) =>
    outcome(updated(old), [BASE, slice('n1', models), template({ exactly: wish(1) }), held, running(old, 'n1')]);
  expect(given(['t4'])).toEqual(['certain rollout-deadlock']);
  expect(given(['t4', 't4'])).toEqual([]);
});

it.each([
  [{ capacity: '1Gi' }, []],
  [{ capacity: '500Mi' }, ['possible unbound-claim']],
  [{ capacity: '9Gi', maximumVolumeSize: '500Mi' }, ['possible unbound-claim']],
])('a claim of 1Gi where the driver reports %j', (room, expected) => {
  const cluster = [
    nodes(1),
    object('storage.k8s.io/v1', 'CSIDriver', DRIVER, { spec: { storageCapacity: true } }),
    storageClass('fast', { volumeBindingMode: 'WaitForFirstConsumer' }),
    object('storage.k8s.io/v1', 'CSIStorageCapacity', 'n1', {
      storageClassName: 'fast',
      nodeTopology: { matchLabels: { [HOST]: 'n1' } },
      ...room,
    }),
    claim('data', { storageClassName: 'fast' }),
  ];
  expect(outcome(pod('db', mounting('data')), cluster)).toEqual(expected);
});
