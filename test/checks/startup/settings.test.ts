import { describe, expect, it } from 'vitest';
import { container, deployment, ownedBy, replicaSet, runningPod } from '../../support/objects.js';
import { findingOf, verdictsOf } from '../references/support.js';

describe('a memory limit', () => {
  const resources = (memory) => ({ limits: { memory } });
  const limited = (memory) => deployment('web', { container: { resources: resources(memory) } });

  it.each([
    ['128m', 'certain', 'write 128Mi'],
    [512, 'certain', 'write 512Mi'],
    ['0.5', 'certain', 'Mi or Gi'],
    ['64Ki', 'certain', 'write 64Mi'],
    ['1Mi', 'possible', 'Mi or Gi'],
  ])('of %s is %s', (memory, certainty, fix) => {
    expect(findingOf(limited(memory))).toMatchObject({
      check: 'memory-limit-too-low',
      field: 'spec.template.spec.containers[0].resources.limits.memory',
      certainty,
      fix: expect.stringContaining(fix),
    });
  });

  it.each(['128Mi', '128M', '8Mi', '1e9', '1288490188800m', '0'])('of %s is fine', (memory) => {
    expect(verdictsOf(limited(memory))).toEqual([]);
  });

  it('counts on init containers and on the pod, and a request does not', () => {
    const fieldOf = (spec) => findingOf(deployment('web', spec)).field;
    expect(fieldOf({ initContainers: [container({ name: 'init', resources: resources('64m') })] })).toContain(
      'initContainers[0]',
    );
    expect(fieldOf({ resources: resources('64m') })).toBe('spec.template.spec.resources.limits.memory');
    expect(verdictsOf(deployment('web', { container: { resources: { requests: { memory: '64m' } } } }))).toEqual([]);
  });
});

describe('a sysctl', () => {
  const setting = (name) => ({ securityContext: { sysctls: [{ name, value: '1' }] } });
  const given = (name, allowedSysctls?) =>
    verdictsOf(deployment('web', setting(name)), [], { declared: { allowedSysctls } });

  it.each(['net.ipv4.tcp_syncookies', 'net/ipv4/ip_local_port_range', 'kernel.shm_rmid_forced'])(
    '%s is safe',
    (name) => {
      expect(given(name, [])).toEqual([]);
    },
  );

  it.each(['net.core.somaxconn', 'net/core/somaxconn'])('%s depends on the kubelets', (name) => {
    expect(given(name)).toEqual(['possible forbidden-sysctl']);
    expect(given(name, ['kernel.msg*'])).toEqual(['certain forbidden-sysctl']);
    expect(given(name, ['net.core.*'])).toEqual([]);
    expect(given(name, ['net.core.somaxconn'])).toEqual([]);
  });

  it.each(['vm.max_map_count', 'fs.file-max'])('%s is for the whole node', (name) => {
    expect(given(name)).toEqual(['certain forbidden-sysctl']);
  });

  it("is allowed if the workload's pods run with it", () => {
    const spec = setting('net.core.somaxconn');
    const set = replicaSet('web', spec, { replicas: 2 });
    expect(verdictsOf(set, [set, runningPod('web-a', 'a', spec, { labels: { app: 'web' }, ...ownedBy(set) })])).toEqual(
      [],
    );
  });
});
