import { describe, expect, it } from 'vitest';
import { node, pod } from '../../support/objects.js';
import { onlyFinding, taint } from '../../support/scheduling.js';

describe('taints', () => {
  const control = node('control', taint('node-role.kubernetes.io/control-plane'));
  it.each([
    ['node.kubernetes.io/not-ready', 'repair node n1'],
    ['team', 'key: team'],
  ])('get a fix for the taint %s, not a toleration for the control plane', (key, fix) =>
    expect(onlyFinding(pod('web'), [control, node('n1', taint(key))]).fix).toContain(fix),
  );
});
