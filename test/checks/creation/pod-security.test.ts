import { describe, expect, it } from 'vitest';
import { deployment, object, pod } from '../../support/objects.js';
import { evaluatedIn, running, runtimeClass, verdictsIn } from './support.js';

const CERTAIN = ['certain pod-security-violation'];
const POSSIBLE = ['possible pod-security-violation'];
const ENFORCE = 'pod-security.kubernetes.io/enforce';
const namespace = (level, version = 'latest', annotations = {}) =>
  object('v1', 'Namespace', 'shop', {}, { labels: { [ENFORCE]: level, [`${ENFORCE}-version`]: version }, annotations });
const secured = (securityContext) => ({ container: { securityContext } });
const hardened = (changes = {}) =>
  secured({
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
    ...changes,
  });
const controls = (cluster, spec) =>
  evaluatedIn(cluster, pod('p', spec)).findings.flatMap(({ check, cause }) =>
    check === 'pod-security-violation' ? cause.split(',') : [],
  );

describe('the standards', () => {
  it.each([
    ['privileged', secured({ privileged: true })],
    ['host namespaces', { hostPID: true }],
    ['hostPort', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }],
    ['hostPath volumes', { volumes: [{ name: 'root', hostPath: { path: '/' } }] }],
    ['non-default capabilities', secured({ capabilities: { add: ['CHOWN', 'NET_RAW'] } })],
    ['seccompProfile', { securityContext: { seccompProfile: { type: 'Unconfined' } } }],
    ['forbidden AppArmor profile', secured({ appArmorProfile: { type: 'Unconfined' } })],
    ['seLinuxOptions', secured({ seLinuxOptions: { type: 'spc_t' } })],
    ['procMount', { hostUsers: false, ...secured({ procMount: 'Unmasked' }) }],
    ['forbidden sysctls', { securityContext: { sysctls: [{ name: 'net.core.somaxconn' }] } }],
    ['hostProcess', secured({ windowsOptions: { hostProcess: true } })],
    ['probe or lifecycle host', { container: { livenessProbe: { tcpSocket: { host: 'db', port: 1 } } } }],
  ])('baseline forbids %s', (control, spec) => {
    expect(controls(namespace('baseline', 'v1.34'), spec)).toEqual([control]);
    expect(controls(namespace('privileged'), spec)).toEqual([]);
  });

  it.each([
    [[], hardened()],
    [[], { ...hardened({ runAsNonRoot: undefined }), securityContext: { runAsNonRoot: true } }],
    [[], { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }],
    [['runAsNonRoot != true'], { ...hardened(), securityContext: { runAsNonRoot: false } }],
    [['runAsUser=0'], hardened({ runAsUser: 0 })],
    [['allowPrivilegeEscalation != false'], hardened({ allowPrivilegeEscalation: undefined })],
    [['unrestricted capabilities'], hardened({ capabilities: { drop: ['all'] } })],
    [['seccompProfile'], hardened({ seccompProfile: undefined })],
    [['restricted volume types'], { ...hardened(), volumes: [{ name: 'share', nfs: { server: 'nas' } }] }],
  ])('restricted finds %j in %j', (expected, spec) => {
    expect(controls(namespace('restricted'), spec)).toEqual(expected);
  });

  it.each([
    ['v1.18', hardened({ seccompProfile: undefined }), []],
    ['v1.19', hardened({ seccompProfile: undefined }), CERTAIN],
    ['v1.34', { ...hardened({ runAsNonRoot: undefined }), hostUsers: false }, CERTAIN],
    ['v1.35', { ...hardened({ runAsNonRoot: undefined }), hostUsers: false }, []],
    ['latest', { ...hardened({ runAsNonRoot: undefined }), hostUsers: false }, POSSIBLE],
  ])('follows the version %s', (version, spec, expected) => {
    const kubeVersion = version === 'latest' ? undefined : '1.35';
    expect(verdictsIn(namespace('restricted', version), pod('p', spec), { kubeVersion })).toEqual(expected);
  });
});

describe('what may let the pod in after all', () => {
  const web = (replicas) => deployment('web', {}, { replicas });
  const restricted = namespace('restricted');
  const openShift = namespace('restricted', 'latest', { 'openshift.io/sa.scc.uid-range': '1000/10' });
  const failing = {
    conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'pods "x" is forbidden: violates PodSecurity' }],
  };
  it.each([
    ['nothing', restricted, web(1), CERTAIN],
    ['a lower label in the same change', restricted, [web(1), namespace('baseline')], []],
    ['an exempt runtime', [restricted, runtimeClass('vm')], deployment('web', { runtimeClassName: 'vm' }), POSSIBLE],
    ['a pod of its own that does the same', [restricted, running(web(1))], web(2), POSSIBLE],
    ['a pod of its own that a webhook corrected', [restricted, running(web(1), 1, hardened())], web(2), []],
    ['a pod of another workload that does the same', [restricted, running(deployment('agent'))], web(1), POSSIBLE],
    [
      'not a pod that predates a label in this change',
      [namespace('baseline'), running(web(1))],
      [restricted, web(2)],
      CERTAIN,
    ],
    [
      'not pods of a template that complied',
      [restricted, running(deployment('web', hardened()))],
      deployment('web', hardened({ privileged: true })),
      CERTAIN,
    ],
    [
      'not once the controller reports refusals',
      [restricted, running({ ...web(2), status: failing }, 1)],
      web(2),
      CERTAIN,
    ],
    ['no need of a new pod', [restricted, running(web(1))], web(1), []],
    ["OpenShift's defaults", openShift, web(1), []],
    ["not OpenShift's defaults, for what is stated", openShift, deployment('web', { hostPID: true }), CERTAIN],
  ])('%s', (_, cluster, apply, expected) => {
    expect(verdictsIn(cluster, apply)).toEqual(expected);
  });

  it('is not checked when the Namespace is unknown', () => {
    const { findings, notChecked } = evaluatedIn([], deployment('web', { hostPID: true }), { complete: false });
    expect(findings).toEqual([]);
    expect(notChecked.map(({ check }) => check)).toContain('pod-security-violation');
  });
});
