import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { mutationPatch } from '../../src/policy/mutation/patch.js';
import { compilePolicy } from '../../src/policy/policy.js';
import { review } from '../../src/policy/review.js';
import { deepFreeze, factsOf, viewOf } from '../support/cluster.js';
import { container, deployment, node, object, ownedBy, pod, replicaSet, statefulSet } from '../support/objects.js';
import { actions, admissionRequest, checked, NOW, policyDocument, policyOf } from '../support/policy.js';

const FINDINGS = 'podflight.io/findings';
const MUTATIONS = 'podflight.io/mutations';
const DIGEST = `sha256:${'a'.repeat(64)}`;
const PULL_SECRET = object('v1', 'Secret', 'pull', { type: 'kubernetes.io/dockerconfigjson' });
const NEEDS_SECRET = { container: { envFrom: [{ secretRef: { name: 'db' } }] } };

/** Applies the patch as the API server does: from JSON, and failing on any operation that does not fit. */
function patched(policy, raw, view, request = admissionRequest()) {
  const { patch } = mutationPatch(policy, deepFreeze(raw), view, request);
  const wire = (value) => JSON.parse(JSON.stringify(value));
  return { patch, result: jsonPatch.applyPatch(wire(raw), wire(patch), true).newDocument };
}

const mutated = async (fields, raw, cluster = [], request?) =>
  patched(await policyOf(fields), raw, viewOf(cluster), request);
const patchRule = (id, target, schema, patch) => ({ id, target, schema, patch, message: 'm', fix: 'f' });
const inSpec = (schema) => ({ properties: { spec: schema } });
const TOLERATE = patchRule(
  'tolerate',
  'pod',
  inSpec({
    required: ['tolerations'],
    properties: { tolerations: { contains: { required: ['key'], properties: { key: { const: 'spot' } } } } },
  }),
  [{ op: 'add', path: '/spec/tolerations/-', value: { key: 'spot', operator: 'Exists' } }],
);
const LIMIT = patchRule(
  'limit',
  'container',
  { required: ['resources'], properties: { resources: { required: ['limits'] } } },
  [{ op: 'add', path: '/resources/limits/memory', value: '64Gi' }],
);
const labelled = (value) =>
  patchRule(
    `label-${value}`,
    'pod',
    {
      properties: {
        metadata: {
          required: ['labels'],
          properties: { labels: { required: ['a/b'], properties: { 'a/b': { const: value } } } },
        },
      },
    },
    [{ op: 'add', path: '/metadata/labels/a~1b', value }],
  );

describe('the findings annotation', () => {
  const child = pod('web-1', NEEDS_SECRET, ownedBy(replicaSet('web')));

  test("is on by default, for a controller's pod too", async () => {
    const { result } = await mutated('default', child);
    expect(result.metadata.annotations[FINDINGS]).toMatch(/^certain missing-secret: .*\bdb\b.*; fix: /);
  });

  test.each([
    ['a pod without findings', 'default', pod('web')],
    ['a policy that turns it off', { mutations: { annotateFindings: false } }, child],
    ['an excused finding', { exceptions: [{ match: {}, reason: 'r' }] }, child],
    ['a workload', 'default', deployment('web', NEEDS_SECRET)],
    ['a pod without containers', 'default', { ...child, spec: { containers: null } }],
    [
      "a static pod's mirror",
      'default',
      pod('web', NEEDS_SECRET, { annotations: { 'kubernetes.io/config.mirror': 'a' } }),
    ],
    ['a pod with no room for it', 'default', pod('web', NEEDS_SECRET, { annotations: { a: 'é'.repeat(131_060) } })],
  ])('is not added to %s', async (_, policy, raw) => {
    expect((await mutated(policy, raw)).patch).toEqual([]);
  });

  test('is not added on an update', async () => {
    expect((await mutated('default', child, [], admissionRequest({ operation: 'UPDATE' }))).patch).toEqual([]);
  });

  test("is not inherited by a pod's copy", async () => {
    const { result } = await mutated('default', pod('web', {}, { annotations: { [FINDINGS]: 'old', a: 'b' } }));
    expect(result.metadata.annotations).toEqual({ a: 'b' });
  });
});

describe('mirrors', () => {
  const mirrors = [
    { from: 'docker.io', to: 'mirror.test/hub' },
    { from: 'docker.io/retired', to: 'docker.io/legacy' },
    { from: 'old.test', to: 'older.test' },
    { from: 'older.test', to: 'new.test:5000' },
    { from: 'self.test', to: 'self.test/cache' },
    { from: 'ping.test', to: 'pong.test' },
    { from: 'pong.test', to: 'ping.test' },
    { from: 'other.test', to: 'mirror.test', match: { namespaces: ['other'] } },
  ];

  test.each([
    ['nginx', 'mirror.test/hub/library/nginx'],
    ['index.docker.io/team/app:1', 'mirror.test/hub/team/app:1'],
    [`team/app:1@${DIGEST}`, `mirror.test/hub/team/app:1@${DIGEST}`],
    ['retired/app:1', 'docker.io/legacy/app:1'],
    ['retired-not/app:1', 'mirror.test/hub/retired-not/app:1'],
    ['old.test/app:1', 'new.test:5000/app:1'],
    ['self.test/app:1', 'self.test/cache/app:1'],
    ...[
      'self.test/cache/app:1',
      'old.test:5000/app:1',
      'old.test.example/app',
      'ping.test/app',
      'other.test/app',
      'Not An Image',
    ].map((image) => [image, image]),
  ])('%s becomes %s', async (image, expected) => {
    const spec = {
      container: { image },
      initContainers: [container({ name: 'setup', image })],
      volumes: [{ name: 'v', image: { reference: image } }],
    };
    const { containers, initContainers, volumes } = (await mutated({ mutations: { mirrors } }, pod('web', spec))).result
      .spec;
    expect([containers[0].image, initContainers[0].image, volumes[0].image.reference]).toEqual([
      expected,
      expected,
      expected,
    ]);
  });
});

describe('pull Secrets', () => {
  const mutations = {
    mirrors: [{ from: 'registry.test', to: 'mirror.test' }],
    pullSecrets: [
      { registry: 'mirror.test', secret: 'pull' },
      { registry: 'registry.test', secret: 'other' },
    ],
  };
  const web = pod('web', { imagePullSecrets: [{ name: 'own' }] });

  test('follow the mirror, join those of the pod, and are recorded', async () => {
    const { result } = await mutated({ mutations }, web, [PULL_SECRET, object('v1', 'Secret', 'other')]);
    expect(result.spec.imagePullSecrets).toEqual([{ name: 'own' }, { name: 'pull' }]);
    expect(result.metadata.annotations[MUTATIONS].split('\n')).toEqual([
      'rewrote image registry.test/app:1 to mirror.test/app:1',
      'added pull Secret pull for mirror.test',
    ]);
  });

  test('are not added where the Secret does not exist', async () => {
    const elsewhere = object('v1', 'Secret', 'pull', {}, { namespace: 'other' });
    expect((await mutated({ mutations }, web, elsewhere)).result.spec.imagePullSecrets).toEqual([{ name: 'own' }]);
  });
});

describe("a rule's patch", () => {
  test('changes only what breaks the rule, and makes the parents that it needs', async () => {
    const containers = [container(), container({ name: 'b', resources: { limits: { cpu: '1' } } })];
    const { result } = await mutated({ rules: [TOLERATE, LIMIT] }, pod('web', { containers }));
    expect(result.spec.tolerations).toEqual([{ key: 'spot', operator: 'Exists' }]);
    expect(result.spec.containers.map(({ resources }) => resources.limits)).toEqual([{ memory: '64Gi' }, { cpu: '1' }]);
    expect(result.metadata.annotations[MUTATIONS]).toBe('applied rule tolerate\napplied rule limit to container app');
  });

  test.each([
    ['does not apply', [{ op: 'replace', path: '/spec/absent/deep', value: 1 }]],
    ['does not make the rule hold', [{ op: 'add', path: '/spec/hostname', value: 'a' }]],
    ['fails its own test', [{ op: 'test', path: '/kind', value: 'Job' }, ...TOLERATE.patch]],
  ])('is left out if it %s, and the rule fails', async (_, patch) => {
    const { result } = await mutated({ rules: [{ ...TOLERATE, patch }] }, pod('web'));
    expect(result.spec).toEqual(pod('web').spec);
    expect(result.metadata.annotations[FINDINGS]).toMatch(/^certain tolerate: /);
  });

  test('that changes a class drops what admission copied from the old one', async () => {
    const classes = { priorityClassName: 'batch', runtimeClassName: 'sandbox' };
    const patch = Object.entries(classes).map(([field, value]) => ({ op: 'add', path: `/spec/${field}`, value }));
    const rule = patchRule('classes', 'pod', inSpec({ required: Object.keys(classes) }), patch);
    const copied = { priority: 0, preemptionPolicy: 'PreemptLowerPriority', overhead: { cpu: '1' } };
    expect((await mutated({ rules: [rule] }, pod('web', copied))).result.spec).toEqual(pod('web', classes).spec);
  });

  test('is left out if another undoes it', async () => {
    const { result } = await mutated({ rules: [labelled('x'), labelled('y')] }, pod('web'));
    expect(result.metadata.labels).toEqual({ app: 'web' });
  });

  test("reaches a container that another webhook adds before podflight's second call", async () => {
    const { result: first } = await mutated({ rules: [LIMIT] }, pod('web'));
    first.spec.containers.push(container({ name: 'proxy' }));
    const { result } = await mutated({ rules: [LIMIT] }, first);
    expect(result.metadata.annotations[MUTATIONS]).toMatch(/container app\n.*container proxy$/);
  });
});

describe('templates are evaluated as their pods will be', () => {
  const spot = node('a', { taints: [{ key: 'spot', effect: 'NoSchedule' }] });

  test('a patch can cure a finding', async () => {
    expect(actions(await checked({}, deployment('web'), spot))).toEqual(['deny untolerated-taint']);
    expect(actions(await checked({ rules: [TOLERATE] }, deployment('web'), spot))).toEqual([]);
  });

  test('also where only the facts of the template are at hand', async () => {
    const change = { applied: factsOf(deployment('web')).map((fact) => ({ fact })) };
    expect(
      actions(review(await policyOf({ rules: [TOLERATE] }), change, viewOf(spot), { entryPoint: 'audit', now: NOW })),
    ).toEqual([]);
  });

  test('a patch can cause one', async () => {
    const policy = {
      rules: [{ ...LIMIT, patch: [...LIMIT.patch, { op: 'add', path: '/resources/requests/memory', value: '64Gi' }] }],
    };
    expect(actions(await checked(policy, deployment('web'), node('a')))).toEqual(['deny insufficient-resources']);
  });

  test('a limit that a patch adds is the request too', async () => {
    expect(actions(await checked({ rules: [LIMIT] }, deployment('web'), node('a')))).toEqual([
      'deny insufficient-resources',
    ]);
  });

  test('a patch that puts a limit below the request is left out, and its rule fails', async () => {
    const greedy = deployment('web', { container: { resources: { requests: { memory: '128Gi' } } } });
    expect(actions(await checked({ rules: [LIMIT] }, greedy))).toEqual(['deny limit']);
  });

  test('rules see what admission adds after a patch', async () => {
    const schema = { properties: { resources: { required: ['requests'] } } };
    const rules = [LIMIT, { id: 'requests', target: 'container', schema, message: 'm', fix: 'f' }];
    expect(actions(await checked({ rules }, deployment('web')))).toEqual([]);
  });

  test('images are asked about at their mirror, with their pull Secret', async () => {
    const mutations = {
      mirrors: [{ from: 'registry.test', to: 'mirror.test' }],
      pullSecrets: [{ registry: '*', secret: 'pull' }],
    };
    const asked = new Set();
    const images = ({ image, pullSecrets }) => void asked.add(`${image} ${pullSecrets?.names}`);
    const raw = statefulSet('web');
    const change = { applied: [{ fact: factsOf(raw)[0], raw }] };
    review(
      await policyOf({ mutations }),
      change,
      viewOf([node('a'), PULL_SECRET]),
      { entryPoint: 'check', now: NOW },
      images,
    );
    expect([...asked]).toEqual(['mirror.test/app:1 pull']);
  });
});

test('every patch applies, and applying it twice changes nothing more', async () => {
  const prefix = fc.constantFrom(
    'a.test',
    'a.test/team',
    'a.test/team/x',
    'b.test',
    'b.test:5000',
    'docker.io',
    'docker.io/library',
  );
  const image = fc.oneof(
    fc.constantFrom('nginx', 'team/app:1', 'Not An Image', ''),
    fc
      .tuple(prefix, fc.constantFrom('/app', '/team/app:1', '/x', `/team/team/app@${DIGEST}`))
      .map((parts) => parts.join('')),
  );
  const optional = (fields) => fc.record(fields, { requiredKeys: [] });
  const containers = (prefix, minLength) =>
    fc
      .array(
        optional({
          image,
          resources: fc.constantFrom(
            {},
            { limits: { cpu: '1' } },
            { requests: { cpu: '1' } },
            { requests: { memory: '128Gi' } },
          ),
          envFrom: fc.constant(NEEDS_SECRET.container.envFrom),
        }),
        { minLength, maxLength: 3 },
      )
      .map((list) => list.map((fields, index) => ({ name: `${prefix}${index}`, ...fields })));
  const texts = fc.dictionary(
    fc.constantFrom('a/b', 'a~b', 'app', 'toJSON', FINDINGS, MUTATIONS),
    fc.constantFrom('', 'x', 'y', 'x\nx'),
  );
  const pods = fc
    .tuple(
      optional({ name: fc.constant('web'), labels: texts, annotations: texts }),
      containers('app', 1),
      optional({
        initContainers: containers('init', 0),
        tolerations: fc.subarray([{ key: 'spot', operator: 'Exists' }, { operator: 'Exists' }]),
        imagePullSecrets: fc.subarray([{ name: 'pull' }, { name: 'own' }, {}]),
        volumes: fc.array(
          image.map((reference) => ({ name: 'v', image: { reference } })),
          { maxLength: 1 },
        ),
      }),
    )
    .map(([metadata, list, spec]) =>
      JSON.parse(
        JSON.stringify({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { namespace: 'shop', ...metadata },
          spec: { containers: list, ...spec },
        }),
      ),
    );
  const match = fc.constantFrom(undefined, { selector: { matchLabels: { 'a/b': 'x' } } });
  const rules = [
    TOLERATE,
    LIMIT,
    labelled('x'),
    labelled('y'),
    patchRule('drop', 'pod', inSpec({ properties: { tolerations: false } }), [
      { op: 'remove', path: '/spec/tolerations' },
    ]),
    patchRule('shift', 'pod', inSpec({ properties: { containers: { maxItems: 2 } } }), [
      { op: 'remove', path: '/spec/containers/0' },
    ]),
    patchRule('image', 'container', { required: ['image'] }, [{ op: 'add', path: '/image', value: 'a.test/app' }]),
    patchRule('note', 'pod', { properties: { metadata: { required: ['annotations'] } } }, [
      { op: 'add', path: '/metadata/annotations/n', value: 'x' },
    ]),
  ];
  const compiled = [...(await policyOf({ rules })).rules.values()];
  const policies = fc.record({
    rules: fc.shuffledSubarray(compiled, { maxLength: 4 }),
    mutations: fc.record({
      annotateFindings: fc.boolean(),
      mirrors: fc.array(fc.record({ from: prefix, to: prefix, match }), { maxLength: 4 }),
      pullSecrets: fc.array(
        fc.record({ registry: fc.constantFrom('*', 'b.test'), secret: fc.constantFrom('pull', 'absent'), match }),
        { maxLength: 2 },
      ),
    }),
  });
  const view = viewOf([node('a'), PULL_SECRET]);
  let changed = 0;
  fc.assert(
    fc.property(policies, fc.array(pods, { minLength: 20, maxLength: 20 }), (fields, list) => {
      const policy = compilePolicy('random', policyDocument({ mutations: fields.mutations }), fields.rules);
      for (const raw of list) {
        const { patch, result } = patched(policy, raw, view);
        if (patch.length > 0) changed++;
        expect(patched(policy, result, view).patch).toEqual([]);
      }
    }),
    { seed: 5, numRuns: 100 },
  );
  expect(changed).toBeGreaterThan(1000);
});
