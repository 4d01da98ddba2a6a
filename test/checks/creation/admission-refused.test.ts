import { describe, expect, it } from 'vitest';
import { deployment, node, object, runningPod, statefulSet } from '../../support/objects.js';
import { claim, csiNode, mounting, outcome, running, storageClass } from '../../support/scheduling.js';

describe('a webhook that fails closed', () => {
  const configuration = (fields = {}) =>
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard', {
      webhooks: [
        {
          name: 'guard.example',
          clientConfig: { service: { namespace: 'shop', name: 'guard' } },
          rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
          ...fields,
        },
      ],
    });
  const service = object('v1', 'Service', 'guard', { spec: { selector: { app: 'guard' } } });
  const sparing = { objectSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['guard'] }] } };

  it.each([
    ['without its Service', [configuration()], ['certain admission-refused']],
    ['that fails open after all', [configuration({ failurePolicy: 'Ignore' })], []],
    [
      'with conditions',
      [configuration({ matchConditions: [{ name: 'a', expression: 'false' }] })],
      ['possible admission-refused'],
    ],
    ['whose backend runs', [configuration(), service, running(deployment('guard'), 'n1')], []],
    ['that blocks its own backend', [configuration(), service, deployment('guard')], ['certain admission-refused']],
    ['that spares its own backend', [configuration(sparing), service, deployment('guard')], []],
  ])('%s', (_, cluster, expected) => {
    expect(outcome(deployment('web'), [node('n1'), cluster])).toEqual(expected);
  });

  it('does not block the install that brings it', () => {
    expect(outcome([configuration(), service, deployment('guard')], node('n1'))).toEqual([]);
  });
});

describe("OpenShift's range of users", () => {
  const annotations = { 'openshift.io/sa.scc.uid-range': '1000/10' };
  const cluster = [node('n1'), object('v1', 'Namespace', 'shop', {}, { annotations })];
  const as = (runAsUser) => deployment('web', { securityContext: { runAsUser } });

  it('ends before start plus size', () => {
    expect([1009, 1010].map((user) => outcome(as(user), cluster))).toEqual([[], ['possible admission-refused']]);
  });

  it('does not hold for an account that may use any user', () => {
    const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'any', {
      roleRef: { kind: 'ClusterRole', name: 'system:openshift:scc:anyuid' },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: 'shop' }],
    });
    expect(outcome(as(0), [cluster, binding])).toEqual([]);
  });
});

it("a StatefulSet's pod name may be held only by a pod that it adopts", () => {
  const given = (app) => outcome(statefulSet('db'), [node('n1'), runningPod('db-0', 'n1', {}, { labels: { app } })]);
  expect([given('db'), given('old')]).toEqual([[], ['certain invalid-pod']]);
});

it("a StatefulSet's mount must name a volume", () => {
  expect(
    outcome(statefulSet('db', { container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] } }), node('n1')),
  ).toEqual(['certain invalid-pod']);
});

it('a blank image needs a trigger', () => {
  const given = (annotations) =>
    outcome(deployment('web', { container: { image: ' ' } }, {}, { annotations }), node('n1'));
  expect([given({}), given({ 'image.openshift.io/triggers': '[]' })]).toEqual([['certain invalid-image-name'], []]);
});

it.each([
  [{}, ['possible unbound-claim']],
  [{ volumeMode: 'Block' }, []],
])('ReadWriteMany from a block driver, with %j', (fields, expected) => {
  const name = 'ebs.csi.aws.com';
  const cluster = [node('n1'), csiNode('n1', { name }), storageClass('gp3', { provisioner: name })];
  const shared = claim('data', { storageClassName: 'gp3', accessModes: ['ReadWriteMany'], ...fields });
  expect(outcome([shared, deployment('web', mounting('data'))], cluster)).toEqual(expected);
});
