import { describe, expect, it } from 'vitest';
import { daemonSet, object, pod } from '../../support/objects.js';
import { claim, mounting, nodes, outcome, storageClass } from '../../support/scheduling.js';

describe('what the same change may provide once it runs', () => {
  const agent = (name) => daemonSet(name, { volumes: [{ name: 'host', hostPath: { path: '/' } }] });
  const using = (storageClassName) => [claim('data', { storageClassName }), pod('db', mounting('data'))];
  const local = storageClass('nvme', {
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  });

  it.each([
    ['a claim', pod('db', mounting('data')), object('data.fluid.io/v1alpha1', 'Dataset', 'data'), 'missing-claim'],
    ['a class', using('longhorn'), agent('longhorn-manager'), 'unbound-claim'],
    ['a local volume', [local, using('nvme')], agent('local-static-provisioner'), 'unbound-claim'],
    [
      'a node with local volumes',
      [local, using('nvme')],
      object('karpenter.sh/v1', 'NodePool', 'main'),
      'unbound-claim',
    ],
    [
      'a node label',
      pod('web', { nodeSelector: { 'nvidia.com/gpu.present': 'true' } }),
      agent('nfd-worker'),
      'no-matching-node',
    ],
  ])('includes %s', (_, apply, provider, check) => {
    expect(outcome(apply, nodes(1))).toEqual([`certain ${check}`]);
    expect(outcome([apply, provider], nodes(1))).toEqual([`possible ${check}`]);
  });
});
