import { describe, expect, test } from 'vitest';
import { review } from '../../src/policy/review.js';
import { factsOf, viewOf } from '../support/cluster.js';
import { container, deployment, node, object, ownedBy, pod, replicaSet } from '../support/objects.js';
import { actions, admitted, checked, NOW, policyOf } from '../support/policy.js';

/** A schema for the value at a dotted path. */
const at = (path, schema) => path.split('.').reduceRight((inner, key) => ({ properties: { [key]: inner } }), schema);
const withRule = (target, schema, fields = {}) => ({
  rules: [{ id: 'mine', target, schema, message: 'no', fix: 'change it', ...fields }],
});
const said = ({ findings }) => findings.filter(({ rule }) => rule).map(({ field, message }) => `${field} | ${message}`);
const gaps = ({ notChecked }) => notChecked.filter(({ check }) => check === 'mine').map(({ reason }) => reason);
const zoned = (name, zone) => node(name, { labels: { 'topology.kubernetes.io/zone': zone } });
const HIGH_PORTS = at('ports', { items: at('hostPort', { minimum: 30000 }) });
const onPort = (hostPort, more = {}) => ({ container: { ports: [{ containerPort: 80, hostPort }], ...more } });

describe('a failure names the field and the value', () => {
  test.each([
    ['object', at('spec.replicas', { minimum: 2 }), 'spec.replicas | no: spec.replicas is 1, but must be >= 2'],
    [
      'object',
      at('metadata.labels', { required: ['example.com/team'] }),
      'metadata.labels["example.com/team"] | no: metadata.labels["example.com/team"] is not set',
    ],
    [
      'pod',
      at('spec.serviceAccountName', { not: { const: 'default' } }),
      'spec.template.spec.serviceAccountName | no: spec.serviceAccountName is "default", but must not be "default"',
    ],
    [
      'container',
      HIGH_PORTS,
      'spec.template.spec.containers[0].ports[0].hostPort | no: in container app, ports[0].hostPort is 80, but must be >= 30000',
    ],
    [
      'container',
      at('facts.image.registry', { enum: ['a.test', 'b.test'] }),
      'spec.template.spec.containers[0].image | no: in container app, facts.image.registry is "registry.test", but must be one of "a.test", "b.test"',
    ],
    [
      'object',
      at('facts.images', { items: at('tag', { pattern: '^v' }) }),
      'spec.template.spec.containers[0].image | no: facts.images[0].tag is "1", but must match pattern "^v"',
    ],
    [
      'container',
      { anyOf: [{ required: ['readinessProbe'] }, { required: ['startupProbe'] }] },
      "spec.template.spec.containers[0] | no: in container app, it must fit one of the rule's alternatives",
    ],
    [
      'container',
      at('ports', false),
      'spec.template.spec.containers[0].ports | no: in container app, ports must not be set',
    ],
  ])('%s %j', async (target, schema, line) => {
    const web = deployment('web', onPort(80), { replicas: 1 }, { labels: {} });
    expect(said(await checked(withRule(target, schema), web))).toEqual([line]);
  });

  test('but never an env value or an argument', async () => {
    const schema = {
      properties: { env: { items: at('value', { maxLength: 1 }) }, args: { items: { maxLength: 1 }, maxItems: 0 } },
    };
    const spec = { container: { env: [{ name: 'KEY', value: 'hunter2' }], args: ['hunter2'] } };
    const { findings } = await checked(withRule('container', schema), pod('web', spec));
    expect(findings).toHaveLength(3);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });
});

test("the order of a schema's keys changes nothing", async () => {
  const [name, image] = [
    { maxLength: 1, pattern: '^x' },
    { pattern: '^x', maxLength: 1 },
  ];
  const lines = async (properties) => said(await checked(withRule('container', { properties }), pod('web')));
  expect(await lines({ name, image })).toHaveLength(2);
  expect(await lines({ name, image })).toEqual(await lines({ image: name, name: image }));
});

test('each container is evaluated, with its role', async () => {
  const schema = { if: at('facts.role', { const: 'init' }), else: { required: ['readinessProbe'] } };
  const initContainers = [container({ name: 'setup' }), container({ name: 'proxy', restartPolicy: 'Always' })];
  const spec = { initContainers, container: { readinessProbe: { tcpSocket: { port: 80 } } } };
  expect(said(await checked(withRule('container', schema), pod('web', spec)))).toEqual([
    'spec.initContainers[1].readinessProbe | no: in container proxy, readinessProbe is not set',
  ]);
});

test('facts are not among the fields that additionalProperties counts', async () => {
  const properties = { apiVersion: true, kind: true, metadata: true, spec: true };
  const schema = { properties, additionalProperties: false, maxProperties: 4 };
  expect(said(await checked(withRule('object', schema), pod('web')))).toEqual([]);
});

test.each([
  ['object', 'spec.revisionHistoryLimit', 10],
  ['object', 'spec.strategy.rollingUpdate.maxUnavailable', '"25%"'],
  ['pod', 'spec.terminationGracePeriodSeconds', 30],
  ['container', 'readinessProbe.timeoutSeconds', 1],
])("in check too, a rule on the %s sees the API server's default of %s", async (target, path, value) => {
  const web = deployment('web', { container: { readinessProbe: { tcpSocket: { port: 80 } } } });
  expect(said(await checked(withRule(target, at(path, false)), web))).toEqual([
    expect.stringContaining(`${path} is ${value},`),
  ]);
});

test.each([
  [{ maxQuantity: '1Gi' }, '1024Mi', true],
  [{ maxQuantity: '1G' }, '1Gi', false],
  [{ exclusiveMaxQuantity: '1Gi' }, '1024Mi', false],
  [{ minQuantity: '512Mi' }, '0.5Gi', true],
  [{ minQuantity: '512Mi' }, 536870911, false],
  [{ exclusiveMinQuantity: 1e9 }, '1G', false],
  [{ maxQuantity: { $data: '2/requests/memory' } }, '256Mi', true],
  [{ maxQuantity: { $data: '2/requests/memory' } }, '257Mi', false],
  [{ maxQuantity: { $data: '2/requests/absent' } }, '257Mi', true],
])('%j on %s holds: %s', async (keyword, memory, holds) => {
  const spec = { container: { resources: { limits: { memory }, requests: { memory: '256Mi' } } } };
  const decision = await checked(withRule('container', at('resources.limits.memory', keyword)), pod('web', spec));
  expect(said(decision)).toHaveLength(holds ? 0 : 1);
});

test.each([
  ['pattern', at('text', { pattern: '^(a+)+$' })],
  ['a pattern from the object', at('text', { pattern: { $data: '1/pattern' } })],
  [
    'patternProperties',
    { patternProperties: { '^(a+)+$': true, '^(text|pattern)$': true }, additionalProperties: false },
  ],
])('%s does not backtrack', async (_, schema) => {
  const text = `${'a'.repeat(60)}!`;
  const web = pod('web', {}, { annotations: { text, pattern: '^(a+)+$', [text]: '' } });
  expect(said(await checked(withRule('object', at('metadata.annotations', schema)), web))).toHaveLength(1);
});

describe('facts', () => {
  const TWO_ZONES = withRule('object', at('facts.zones', { minItems: 2 }));

  test('nodes and zones count only where the pod may run', async () => {
    const policy = withRule('object', {
      allOf: [at('facts.eligibleNodes', { const: 0 }), at('facts.zones', { const: 0 })],
    });
    const tainted = { ...zoned('d', 'z3'), spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } };
    const cluster = [zoned('a', 'z2'), zoned('b', 'z1'), zoned('c', 'z1'), tainted];
    expect(said(await checked(policy, pod('web'), cluster))).toEqual([
      'spec | no: facts.eligibleNodes is 3, but must be 0',
      'spec | no: facts.zones is ["z1","z2"], but must be 0',
    ]);
  });

  test("a claim's zones are those of its volume", async () => {
    const term = { matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: ['z1'] }] };
    const volume = object('v1', 'PersistentVolume', 'pv', {
      spec: { nodeAffinity: { required: { nodeSelectorTerms: [term] } } },
    });
    const claim = object('v1', 'PersistentVolumeClaim', 'data', {
      spec: { volumeName: 'pv' },
      status: { phase: 'Bound' },
    });
    const web = pod('web', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
    const policy = withRule('pod', at('facts.claims', { items: at('zones', { maxItems: 0 }) }));
    expect(said(await checked(policy, web, [zoned('a', 'z1'), volume, claim]))).toEqual([
      'spec | no: facts.claims[0].zones is ["z1"], but must have at most 0 items',
    ]);
  });

  test('a failure that an autoscaler may cure is only possible', async () => {
    expect(actions(await checked(TWO_ZONES, pod('web'), zoned('a', 'z1')))).toEqual(['deny mine']);
    const scaling = { ...TWO_ZONES, facts: { autoscaling: 'on' } };
    expect(actions(await checked(scaling, pod('web'), zoned('a', 'z1')))).toEqual(['warn mine']);
  });

  test.each([
    ['no Node', TWO_ZONES, pod('web'), /no cluster view/],
    ['negated', withRule('object', { not: at('facts.zones', { maxItems: 1 }) }), pod('web'), /no cluster view/],
    [
      'through $ref',
      withRule('object', { $ref: '#/$defs/a', $defs: { a: at('facts.eligibleNodes', { minimum: 1 }) } }),
      pod('web'),
      /no cluster view/,
    ],
    [
      "the namespace's labels",
      withRule('object', { required: ['absent'] }, { match: { namespaceSelector: { matchLabels: { a: 'b' } } } }),
      pod('web'),
      /labels of namespace shop/,
    ],
    [
      'a variable in the image',
      withRule('container', at('facts.image.tag', { const: '1' })),
      pod('web', { container: { image: 'registry.test/app:${TAG}' } }),
      /image of container app/,
    ],
    [
      'a variable in a field',
      withRule('pod', at('spec.priorityClassName', { const: 'low' })),
      pod('web', { priorityClassName: '${CLASS}' }),
      /unresolved variable/,
    ],
  ])('unknown leaves the rule not checked: %s', async (_, policy, apply, reason) => {
    const decision = await checked(policy, apply, [], { complete: false });
    expect(said(decision)).toEqual([]);
    expect(gaps(decision)).toEqual([expect.stringMatching(reason)]);
  });

  test('one that is not read is not needed', async () => {
    const decision = await checked(withRule('container', HIGH_PORTS), pod('web', onPort(80)), [], { complete: false });
    expect([said(decision).length, gaps(decision)]).toEqual([1, []]);
  });
});

describe('without the object as written, as in an audit', () => {
  async function audited(policy, raw) {
    const applied = factsOf(raw).map((fact) => ({ fact }));
    return review(await policyOf(policy), { applied }, viewOf([]), { entryPoint: 'audit', now: NOW });
  }

  test('a rule on what facts keep finds the same', async () => {
    const [policy, web] = [withRule('container', HIGH_PORTS), deployment('web', onPort(80))];
    expect(said(await audited(policy, web))).toEqual(said(await checked(policy, web)));
    expect(said(await audited(policy, web))).toHaveLength(1);
  });

  test.each([
    ['container', { required: ['readinessProbe'] }],
    ['pod', at('spec.containers', { items: { required: ['readinessProbe'] } })],
    ['object', at('spec', { required: ['template'] })],
  ])('a %s rule on what they drop is not checked', async (target, schema) => {
    const decision = await audited(withRule(target, schema), deployment('web', { container: { readinessProbe: {} } }));
    expect([said(decision), gaps(decision).length]).toEqual([[], 1]);
  });
});

describe("a rule's action", () => {
  const rule = (fields) => withRule('container', HIGH_PORTS, fields);
  const web = (hostPort, more) => deployment('web', onPort(hostPort, more));

  test.each([
    [rule(), 'deny'],
    [rule({ action: 'audit' }), 'audit'],
    [{ ...rule(), extends: 'observe' }, 'warn'],
    [{ ...rule({ action: 'deny' }), overrides: [{ match: {}, mode: 'observe' }] }, 'warn'],
    [{ ...rule({ action: 'warn' }), overrides: [{ match: {}, checks: { mine: 'deny' } }] }, 'deny'],
    [{ ...rule(), exceptions: [{ match: {}, checks: ['rules'], reason: 'old' }] }, 'off'],
  ])('%j', async (policy, action) => {
    expect(actions(await admitted(policy, web(80)))).toEqual([`${action} mine`]);
  });

  test('the ignore annotation does not excuse it', async () => {
    const ignoring = deployment('web', onPort(80), {}, { annotations: { 'podflight.io/ignore': '*' } });
    expect(actions(await admitted(rule(), ignoring))).toEqual(['deny mine']);
  });

  test('an old breach does not block an update, but a new value does', async () => {
    const old = web(80);
    expect(actions(await admitted(rule(), web(80, { image: 'registry.test/app:2' }), [], { old }))).toEqual([
      'off mine',
    ]);
    expect(actions(await admitted(rule(), web(81), [], { old }))).toEqual(['deny mine']);
  });

  test('an edit that starts no pod is warned of a new breach, or denied if the policy says so', async () => {
    const owned = withRule('object', at('metadata.labels', { required: ['team'] }));
    const strictly = { ...owned, checks: { mine: { situations: { unchanged: 'deny' } } } };
    const labelled = (labels) => deployment('web', {}, {}, { labels });
    const edit = async (policy, from, to) => actions(await admitted(policy, labelled(to), [], { old: labelled(from) }));
    expect(await edit(owned, { team: 'a' }, {})).toEqual(['warn mine']);
    expect(await edit(strictly, { team: 'a' }, {})).toEqual(['deny mine']);
    expect(await edit(strictly, {}, { other: 'a' })).toEqual(['off mine']);
    expect(await edit({ ...owned, situations: { unchanged: 'off' } }, { team: 'a' }, {})).toEqual([]);
  });

  test('it holds for a workload without replicas', async () => {
    expect(actions(await admitted(rule(), deployment('web', onPort(80), { replicas: 0 })))).toEqual(['deny mine']);
  });

  test("a workload's pods are evaluated again only if the match names their kind", async () => {
    const child = pod('web-1', onPort(80), ownedBy(replicaSet('web')));
    expect(actions(await admitted(rule(), child))).toEqual([]);
    expect(actions(await admitted(rule({ match: { kinds: ['Pod'] } }), child))).toEqual(['audit mine']);
  });
});
