import { describe, expect, test } from 'vitest';
import { findUsers } from '../../../src/checks/references/users.js';
import { evaluated, verdicts, viewOf } from '../../support/cluster.js';
import { deployment, job, object, pod } from '../../support/objects.js';

const NETWORKS = 'k8s.v1.cni.cncf.io/networks';
const network = (name, namespace = 'shop') =>
  object('k8s.cni.cncf.io/v1', 'NetworkAttachmentDefinition', name, {}, { namespace, uid: `uid-${name}` });
const onNetworks = (selection, spec = {}) => pod('web', spec, { annotations: { [NETWORKS]: selection } });
const mounting = (source) => ({
  volumes: [{ name: 'v', ...source }],
  container: { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
});
const only = (check, evaluation) => verdicts(evaluation).filter((verdict) => verdict.endsWith(check));
const missing = (...args) => only('missing-object', evaluated(...args));

describe('a Multus network', () => {
  const cluster = [network('storage', 'infra'), network('public')];

  test.each([
    ['public', []],
    ['infra/storage@eth1, public', []],
    ['[{"name":"storage","namespace":"infra"},{"name":"public"}]', []],
    ['[{"name":', []],
    ['public,storage', ['certain missing-object']],
    ['[{"name":"public","namespace":"infra"}]', ['certain missing-object']],
  ])('%s', (selection, expected) => {
    expect(missing(onNetworks(selection), cluster)).toEqual(expected);
  });

  test('names the annotation of the template, and the namespace that has the network', () => {
    const web = deployment('web');
    web.spec.template.metadata.annotations = { [NETWORKS]: 'storage' };
    const [finding] = evaluated(web, cluster).findings;
    expect(finding.field).toBe(`spec.template.metadata.annotations["${NETWORKS}"]`);
    expect(finding.message).toContain('there is one in namespace infra');
  });

  test('is not needed with hostNetwork', () => {
    expect(missing(onNetworks('storage', { hostNetwork: true }), cluster)).toEqual([]);
  });

  test('is possible where nothing shows Multus, or an operator may make it', () => {
    const sriov = object('sriovnetwork.openshift.io/v1', 'SriovNetwork', 'fast', {}, { namespace: 'sriov' });
    expect(missing(onNetworks('fast'))).toEqual(['possible missing-object']);
    expect(missing([sriov, onNetworks('fast')], cluster)).toEqual(['possible missing-object']);
  });

  test('is not checked if the view does not cover the kind', () => {
    const { findings, notChecked } = evaluated(onNetworks('fast'), [], { complete: false });
    expect(findings).toEqual([]);
    expect(notChecked.map(({ check }) => check)).toContain('missing-object');
  });

  test('has its users in other namespaces', () => {
    const view = viewOf(onNetworks('infra/storage'));
    expect(findUsers(view, 'NetworkAttachmentDefinition.k8s.cni.cncf.io', 'infra', 'storage')).toHaveLength(1);
  });
});

describe('a ClusterTrustBundle', () => {
  const metadata = { uid: 'uid', labels: { stage: 'live' } };
  const cluster = object('certificates.k8s.io/v1beta1', 'ClusterTrustBundle', 'example.com:ca:1', {}, metadata);

  test.each([
    [{ name: 'example.com:ca:1' }, []],
    [{ name: 'other', optional: true }, []],
    [{ signerName: 'example.com/ca', labelSelector: {} }, []],
    [{ name: 'other' }, ['certain missing-object']],
    [{ signerName: 'example.com/ca' }, ['certain missing-object']],
    [{ signerName: 'example.com/ca', labelSelector: { matchLabels: { stage: 'next' } } }, ['certain missing-object']],
  ])('%j', (clusterTrustBundle, expected) => {
    expect(missing(pod('web', mounting({ projected: { sources: [{ clusterTrustBundle }] } })), cluster)).toEqual(
      expected,
    );
  });
});

describe('a SecretProviderClass', () => {
  const spec = mounting({
    csi: { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { secretProviderClass: 'vault' } },
  });
  const vault = object('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass', 'vault');

  test('is needed only by a volume that is mounted', () => {
    expect(missing(pod('web', spec))).toEqual(['certain missing-object']);
    expect(missing(pod('web', { volumes: spec.volumes }))).toEqual([]);
    expect(missing([pod('web', spec), vault])).toEqual([]);
  });

  test('must be applied before a hook that mounts it', () => {
    const hook = job('migrate', spec, {}, { annotations: { 'helm.sh/hook': 'pre-install' } });
    expect(only('wrong-apply-order', evaluated([hook, vault]))).toEqual(['certain wrong-apply-order']);
  });
});

test.each([
  [{ azureFile: { secretName: 'login', shareName: 'a' } }, 1],
  [{ flexVolume: { driver: 'a/b', secretRef: { name: 'login' } } }, 1],
  [{ rbd: { image: 'a', secretRef: { name: 'login' } } }, 1],
  [{ csi: { driver: 'a', nodePublishSecretRef: { name: 'login' } } }, 1],
  [{ iscsi: { iqn: 'a', chapAuthSession: true, secretRef: { name: 'login' } } }, 1],
  [{ iscsi: { iqn: 'a', secretRef: { name: 'login' } } }, 0],
])('the Secret of the volume %j', (source, count) => {
  expect(only('missing-secret', evaluated(pod('web', mounting(source))))).toHaveLength(count);
});
