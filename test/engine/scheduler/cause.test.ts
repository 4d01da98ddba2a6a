import { describe, expect, test } from 'vitest';
import { node, pod, runningPod } from '../../support/objects.js';
import {
  asking,
  csiNode,
  disk,
  mounting,
  nodes,
  onlyFinding,
  outcome,
  pinnedTo,
  port,
  taint,
  ZONE,
} from '../../support/scheduling.js';

const inZone = (name, zone, fields = {}) => [node(name, { labels: { [ZONE]: zone }, ...fields }), csiNode(name)];
const DISK_IN_A = disk('data', pinnedTo(ZONE, 'a'));
const { container, ...volumes } = mounting('data');
const db = pod('db', { ...volumes, container: { ...container, ...asking({ cpu: '1' }).container } });

test("names the cordoned node in a disk's zone", () => {
  const { check, message, fix } = onlyFinding(db, [
    inZone('a1', 'a', { unschedulable: true }),
    inZone('b1', 'b'),
    DISK_IN_A,
  ]);
  expect({ check, message, fix }).toEqual({
    check: 'untolerated-taint',
    message: 'it could run on node a1, which is cordoned; the other nodes are without access to claim data',
    fix: 'run kubectl uncordon a1, or wait until its maintenance ends',
  });
});

test("names the full node in a disk's zone", () => {
  const finding = onlyFinding(db, [
    inZone('a1', 'a'),
    inZone('b1', 'b'),
    DISK_IN_A,
    runningPod('big', 'a1', asking({ cpu: '4' })),
  ]);
  expect(finding).toMatchObject({ check: 'insufficient-resources', message: expect.stringContaining('(a1)') });
});

test("speaks of moving data only if the disk's zone has no node", () => {
  expect(onlyFinding(db, [inZone('b1', 'b'), DISK_IN_A]).fix).toMatch(/^add a node in zone a, or restore/);
  const selecting = { ...db, spec: { ...db.spec, nodeSelector: { [ZONE]: 'b' } } };
  expect(onlyFinding(selecting, [inZone('a1', 'a'), inZone('b1', 'b'), DISK_IN_A]).fix).toBe(
    'let the pod run in zone a',
  );
});

test('prefers a taken port to the control plane, and a toleration to new hardware', () => {
  const controlPlane = node('cp', taint('node-role.kubernetes.io/control-plane'));
  expect(onlyFinding(pod('web', port()), [controlPlane, node('n1'), runningPod('holder', 'n1', port())]).check).toBe(
    'host-port-conflict',
  );
  const gpu = node('gpu', { ...taint('dedicated'), allocatable: { 'example.com/gpu': '1' } });
  expect(
    onlyFinding(pod('train', { container: { resources: { limits: { 'example.com/gpu': 1 } } } }), [node('n1'), gpu])
      .check,
  ).toBe('untolerated-taint');
});

test('says so if the fix alone does not let the pod start', () => {
  const cluster = node('n1', taint('team'));
  expect(onlyFinding(pod('web', asking({ cpu: '9' })), cluster).fix).toContain(
    'not enough, because of insufficient-resources',
  );
  expect(onlyFinding(pod('web'), cluster).fix).not.toContain('not enough');
});

describe('among many nodes', () => {
  const many = nodes(600);
  const reserved = node('reserved', taint('dedicated'));
  const holderOn = ({ metadata: { name } }) => runningPod(`holder-${name}`, name, port());

  test('names the port if a toleration would not help', () => {
    const { check, message } = onlyFinding(pod('web', port()), [many, reserved, [...many, reserved].map(holderOn)]);
    expect(check).toBe('host-port-conflict');
    expect(message).toContain('all 600 nodes that otherwise suit it');
  });

  test('names the one cordoned node that has the port free', () => {
    const cordoned = node('spare', { unschedulable: true });
    expect(onlyFinding(pod('web', port()), [many, cordoned, many.map(holderOn)]).fix).toContain('uncordon spare');
  });

  test('finds the one node that is large enough', () => {
    const big = pod('big', asking({ cpu: '6' }));
    const sized = (cpu) => node('large', { allocatable: { cpu } });
    expect(outcome(big, [many, sized('8')])).toEqual([]);
    expect(outcome(big, [many, sized('5')])).toEqual(['certain insufficient-resources']);
  });
});
