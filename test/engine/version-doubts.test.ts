import { describe, expect, test } from 'vitest';
import { evaluated } from '../support/cluster.js';
import { deployment, node, object, pod } from '../support/objects.js';
import { asking, csiNode, disk, mounting, near, outcome, port, running, taint, ZONE } from '../support/scheduling.js';

const kubelet = (kubeletVersion, name = 'n1', labels = {}) =>
  node(name, { labels, status: { nodeInfo: { kubeletVersion } } });
const UNKNOWN = kubelet(undefined);
const on = (kubeVersion, apply, cluster = []) => outcome(apply, [UNKNOWN, cluster], { kubeVersion });
const sysctl = (name, spec = {}) => deployment('web', { securityContext: { sysctls: [{ name }] }, ...spec });

describe('Pod Security', () => {
  const enforcing = (level, pin = 'latest') =>
    object(
      'v1',
      'Namespace',
      'shop',
      {},
      {
        labels: { 'pod-security.kubernetes.io/enforce': level, 'pod-security.kubernetes.io/enforce-version': pin },
      },
    );
  const securityContext = {
    runAsNonRoot: true,
    runAsUser: 1000,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const withVolume = (source) =>
    deployment('web', { container: { securityContext }, volumes: [{ name: 'v', ...source }] });
  const probing = deployment('web', { container: { readinessProbe: { tcpSocket: { host: 'db', port: 80 } } } });
  const unmasked = deployment('web', { hostUsers: false, container: { securityContext: { procMount: 'Unmasked' } } });
  const REFUSED = ['certain pod-security-violation'];

  test.each([
    ['a pin above the server', probing, enforcing('baseline', 'v1.34'), '1.33', '1.34'],
    [
      'an image volume',
      withVolume({ image: { reference: 'a.test/b:1' } }),
      enforcing('restricted', 'v1.30'),
      '1.33',
      '1.32',
    ],
    ['procMount before it is kept', unmasked, enforcing('baseline'), '1.32', '1.33'],
    ['procMount after it is allowed', unmasked, enforcing('baseline'), '1.35', '1.34'],
  ])('%s depends on the version', (_, apply, namespace, admits, refuses) => {
    expect(on(admits, apply, namespace)).toEqual([]);
    expect(on(refuses, apply, namespace)).toEqual(REFUSED);
    expect(on(undefined, apply, namespace)).toEqual(['possible pod-security-violation']);
  });

  test('latest is the version of the server', () => {
    const verdict = (version) => on(version, sysctl('net.ipv4.tcp_rmem'), enforcing('baseline'));
    expect(verdict('1.31')).toContain(REFUSED[0]);
    expect(verdict('1.35')).toEqual([]);
  });

  test('a stray field is not a volume type', () => {
    expect(on('1.34', withVolume({ emptyDir: {}, readOnly: true }), enforcing('restricted'))).toEqual([]);
    expect(on('1.34', withVolume({ readOnly: true, nfs: {} }), enforcing('restricted'))).toEqual(REFUSED);
  });
});

describe('a sysctl that became safe', () => {
  const declared = { allowedSysctls: [] };
  const [older, newer] = [kubelet('v1.31.0'), kubelet('v1.32.0', 'n2', { pool: 'new' })];
  const rmem = (spec) => sysctl('net.ipv4.tcp_rmem', spec);

  test.each([
    ['older kubelets', [older], {}, ['certain forbidden-sysctl']],
    ['newer kubelets', [newer], {}, []],
    ['both', [older, newer], {}, ['possible forbidden-sysctl']],
    ['both, when it selects the newer', [older, newer], { nodeSelector: { pool: 'new' } }, []],
  ])('on %s', (_, cluster, spec, expected) => expect(outcome(rmem(spec), cluster, { declared })).toEqual(expected));

  test('is not checked if no version is known', () => {
    const { findings, notChecked } = evaluated(rmem({}), UNKNOWN);
    expect(findings).toEqual([]);
    expect(notChecked).toMatchObject([{ check: 'forbidden-sysctl', reason: expect.stringContaining('1.32') }]);
  });

  test('may be any sysctl on kubelets that are newer than podflight', () =>
    expect(outcome(sysctl('net.core.somaxconn'), kubelet('v1.45.0'), { declared })).toEqual([
      'possible forbidden-sysctl',
    ]));
});

test('Portworx needs its CSI driver from 1.31', () => {
  const db = pod('db', { volumes: [{ name: 'v', portworxVolume: {} }], container: { volumeMounts: [{ name: 'v' }] } });
  expect(['1.30', '1.31', undefined].map((version) => on(version, db, csiNode('n1')))).toEqual([
    [],
    ['certain missing-csi-driver'],
    ['possible missing-csi-driver'],
  ]);
});

test.each([
  ['insufficient-resources', { resources: { limits: { cpu: '8' } } }, '1.33', '1.34'],
  [
    'invalid-pod',
    { resources: { limits: { cpu: '1' } }, container: { resources: { limits: { cpu: '2' } } } },
    '1.33',
    '1.34',
  ],
  ['pod-affinity', near('db', 'kubernetes.io/hostname', { matchLabelKeys: ['tier'] }), '1.30', '1.31'],
])('%s is doubted if it rests on a field that the server may drop', (check, spec, drops, keeps) => {
  const found = (version) => [...new Set(on(version, deployment('web', spec)))];
  expect([drops, undefined, keeps].map(found)).toEqual([
    [`possible ${check}`],
    [`possible ${check}`],
    [`certain ${check}`],
  ]);
});

test('a dropped field casts no doubt on other findings', () => {
  const web = deployment('web', { resources: { limits: { cpu: '1' } }, ...port() });
  expect(on('1.33', web, running(deployment('edge', port()), 'n1'))).toEqual(['certain host-port-conflict']);
});

describe('a value that podflight does not know', () => {
  const terms = (...nodeSelectorTerms) => ({ nodeSelectorTerms });
  const requiring = (term) => ({
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms(term) } },
  });
  const matches = { matchExpressions: [{ key: ZONE, operator: 'Matches', values: ['a.*'] }] };

  test.each([
    ['SemverGt', { tolerations: [{ key: 'sla', operator: 'SemverGt', value: '1.0.0' }] }, node('n1', taint('sla'))],
    ['Matches', requiring(matches), node('n1')],
    ['matchCELExpressions', requiring({ matchCELExpressions: ['true'] }), node('n1')],
    ['Matches', near('db', ZONE, { labelSelector: matches }), node('n1')],
    [
      'Matches',
      mounting('data'),
      [node('n1'), csiNode('n1'), disk('data', { nodeAffinity: { required: terms(matches) } })],
    ],
    ['WhenIdle', { preemptionPolicy: 'WhenIdle', ...asking({ cpu: '8' }) }, node('n1')],
  ])('%s is a doubt, and is listed as not checked', (value, spec, cluster) => {
    const { findings, notChecked } = evaluated(deployment('web', spec), cluster);
    expect(findings[0]).toMatchObject({
      certainty: 'possible',
      doubts: [{ code: 'version', text: expect.stringContaining(value) }],
    });
    expect(notChecked).toMatchObject([{ cause: 'not-modelled', reason: expect.stringContaining(value) }]);
  });

  test('is shown as it was written', () =>
    expect(evaluated(pod('web', requiring(matches)), node('n1')).findings[0].message).toContain(
      `${ZONE} Matches (a.*)`,
    ));

  test('casts no doubt on another step of the startup', () => {
    const web = pod('web', { container: { imagePullPolicy: 'Sometimes' }, nodeSelector: { pool: 'gpu' } });
    expect(outcome(web, node('n1'))).toEqual(['certain no-matching-node']);
  });
});
