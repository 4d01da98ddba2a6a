import { describe, expect, it } from 'vitest';
import { container, deployment, pod, statefulSet } from '../../support/objects.js';
import { evaluatedIn, priorityClass, running, runtimeClass, verdictsIn } from './support.js';

const CLASSES = [
  priorityClass('urgent', { value: 10 }),
  priorityClass('patient', { value: 10, preemptionPolicy: 'Never' }),
  runtimeClass('vm', {
    overhead: { podFixed: { cpu: '100m' } },
    scheduling: { nodeSelector: { 'kubernetes.io/os': 'linux' } },
  }),
];
const fieldsFoundBy = (id, spec) =>
  evaluatedIn(CLASSES, deployment('web', spec))
    .findings.filter(({ check }) => check === id)
    .map(({ field }) => field.replace('spec.template.spec.', ''));

describe('invalid-pod', () => {
  const listening = (...protocols) => ({
    hostNetwork: true,
    containers: protocols.map((protocol, index) =>
      container({ name: `c${index}`, ports: [{ containerPort: 53, protocol }] }),
    ),
  });
  const spreadBy = (key) => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'zone',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: { matchLabels: { app: 'web' } },
        matchLabelKeys: [key],
      },
    ],
  });
  const within = (cpu) => ({ resources: { requests: { cpu: 1 } }, container: { resources: { limits: { cpu } } } });
  const onVm = (spec) => ({ runtimeClassName: 'vm', ...spec });

  it.each([
    ['containers[1].ports[0]', listening('TCP', undefined), listening('TCP', 'UDP')],
    ['topologySpreadConstraints[0].matchLabelKeys', spreadBy('app'), spreadBy('pod-template-hash')],
    ['resources', within(2), within(1)],
    ['priority', { priority: 5 }, { priority: 0 }],
    ['priority', { priority: 0, priorityClassName: 'urgent' }, { priority: 10, priorityClassName: 'urgent' }],
    ['preemptionPolicy', { preemptionPolicy: 'Never' }, { preemptionPolicy: 'Never', priorityClassName: 'patient' }],
    ['overhead', { overhead: { cpu: 1 } }, { overhead: {} }],
    ['overhead', onVm({ overhead: { cpu: 1 } }), onVm({ overhead: { cpu: 0.1 } })],
    [
      'nodeSelector["kubernetes.io/os"]',
      onVm({ nodeSelector: { 'kubernetes.io/os': 'windows' } }),
      onVm({ nodeSelector: { 'kubernetes.io/os': 'linux' } }),
    ],
  ])('finds %s in %j', (field, failing, passing) => {
    expect(fieldsFoundBy('invalid-pod', failing)).toEqual([field]);
    expect(fieldsFoundBy('invalid-pod', passing)).toEqual([]);
  });

  it.each([
    [52, []],
    [53, ['possible invalid-pod']],
    [55, ['certain invalid-pod']],
  ])('evaluates a StatefulSet name of %i characters', (length, expected) => {
    expect(verdictsIn([], statefulSet('s'.repeat(length)))).toEqual(expected);
  });

  it('lets a StatefulSet scale whose revision has proved short enough', () => {
    const name = 's'.repeat(53);
    expect(verdictsIn(running(statefulSet(name)), statefulSet(name, {}, { replicas: 2 }))).toEqual([]);
  });
});

describe('missing-class', () => {
  it.each([
    [{ priorityClassName: 'absent' }, ['priorityClassName']],
    [{ runtimeClassName: 'absent' }, ['runtimeClassName']],
    [{ priorityClassName: 'system-critical' }, ['priorityClassName']],
    [{ priorityClassName: 'system-node-critical' }, []],
    [{ priorityClassName: 'urgent', runtimeClassName: 'vm' }, []],
    [{ priorityClassName: '${CLASS}' }, []],
  ])('%j', (spec, expected) => {
    expect(fieldsFoundBy('missing-class', spec)).toEqual(expected);
  });

  it('suggests a near name, and can be cured by the same apply', () => {
    const web = deployment('web', { priorityClassName: 'urgnet' });
    expect(evaluatedIn(CLASSES, web).findings).toMatchObject([
      { certainty: 'certain', curable: true, fix: 'did you mean urgent?' },
    ]);
    expect(verdictsIn([], [web, priorityClass('urgnet', { value: 1 })])).toEqual([]);
  });

  it('says nothing of an admitted Pod, or where classes are unknown', () => {
    const spec = { priorityClassName: 'absent' };
    expect(verdictsIn([], pod('p', spec, { uid: 'u' }))).toEqual([]);
    expect(verdictsIn([], pod('p', spec), { complete: false })).toEqual([]);
  });
});
