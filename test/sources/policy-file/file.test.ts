import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { Ajv } from 'ajv';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CHECKS } from '../../../src/checks/list.js';
import { loadPolicy } from '../../../src/sources/policy-file/load.js';
import { parsePolicy } from '../../../src/sources/policy-file/parse.js';
import { watchPolicy } from '../../../src/sources/policy-file/watch.js';
import { folderWith, ROOT, run } from '../../support/cli.js';
import { deployment, node } from '../../support/objects.js';
import { actions, checked, POLICY_HEAD } from '../../support/policy.js';

const shipped = (name) => readFileSync(join(ROOT, 'policies', name), 'utf8');
const parse = (text) => parsePolicy(POLICY_HEAD + text, 'p.yaml');
const rule = (lines) => `rules:\n- id: mine\n  message: m\n  fix: f\n  ${lines.replaceAll('\n', '\n  ')}`;

describe('the schemas', () => {
  test.each(['policy.schema.json', 'policy-test.schema.json'])('%s is valid, and describes every field', (name) => {
    const schema = JSON.parse(shipped(name));
    new Ajv({ strictTypes: false }).compile(schema);
    const isDescribed = (field) => field.description ?? schema.definitions[field.$ref?.split('/').at(-1)]?.description;
    const undescribed = [];
    JSON.stringify(schema, (_, value) => {
      if (value?.additionalProperties === false) {
        undescribed.push(...Object.keys(value.properties).filter((key) => !isDescribed(value.properties[key])));
      }
      return value;
    });
    expect(undescribed).toEqual([]);
  });

  test('editors are offered exactly the checks and families that exist', () => {
    const offered = Object.keys(JSON.parse(shipped('policy.schema.json')).definitions.checks.properties);
    expect(new Set(offered)).toEqual(new Set([...CHECKS.flatMap(({ id, family }) => [id, family]), 'rules', '*']));
  });

  test.each(['default', 'observe', 'strict'])('the shipped policy %s is valid', async (name) => {
    await expect(parsePolicy(shipped(`${name}.json`), name)).resolves.toMatchObject({ name });
  });
});

describe('a bad policy is refused with its line and cause', () => {
  test.each([
    ['overides: []', 'p.yaml:3: overides is not a known field; did you mean overrides?'],
    ['extends: strcit', 'p.yaml:3: extends cannot be "strcit"; did you mean strict?'],
    [
      'checks:\n  missing-secrets: warn',
      ':4: checks.missing-secrets is not a check, family or rule; did you mean missing-secret?',
    ],
    [
      'checks:\n  missing-secret: block',
      ':4: checks.missing-secret cannot be "block"; use one of deny, warn, audit, off',
    ],
    [
      'checks:\n  missing-secret:\n    certian: warn',
      ':5: checks.missing-secret.certian is not a known field; did you mean certain?',
    ],
    ['checks:\n  missing-secret:', ':4: checks.missing-secret must be a string or a map'],
    ['checks: {}\nchecks: {}', ':4: this key is written twice'],
    ['---\nextends: strict', 'a Policy is one document'],
    ['checks: [', ':3: invalid YAML'],
    ['overrides:\n- mode: strict', ':4: overrides[0].match is required'],
    ['overrides:\n- match: {namespaces: shop}', ':4: overrides[0].match.namespaces must be a list'],
    ['overrides:\n- match: {namespaces: []}', 'namespaces must not be empty'],
    ['overrides:\n- match: {kinds: [deployments]}', 'did you mean Deployment?'],
    ['overrides:\n- match: {selector: {matchLabels: {a: true}}}', 'must be a string: put it in quotes'],
    ['exceptions:\n- match: {}', ':4: exceptions[0].reason is required'],
    [
      'exceptions:\n- match: {}\n  reason: r\n  checks: [mising-key]',
      ':6: exceptions[0].checks[0] (mising-key) is not a check',
    ],
    [
      'exceptions:\n- match: {}\n  reason: r\n  expires: 2030-02-30',
      ':6: exceptions[0].expires (2030-02-30) must be a date',
    ],
    ['exceptions:\n- match: {}\n  reason: r\n  expires: 01/02/2030', 'must be a date such as 2030-01-31'],
    [
      'facts:\n  producers:\n  - {makes: Secret, nameField: spec.name}',
      ':5: facts.producers[0].kind is required with nameField',
    ],
    ['facts:\n  registries:\n  - caFile: absent.pem', /:5: facts.registries\[0\] cannot be used: .*absent\.pem/],
    ['probes: {deny: [10.0.0.0/99]}', ':3: probes cannot be used: "10.0.0.0/99"'],
    ['mutations: {mirrors: [{from: bitnami, to: m.test}]}', 'did you mean docker.io/bitnami?'],
    ['mutations: {mirrors: [{from: a.test, to: "https://m.test"}]}', 'without a scheme'],
    ['mutations: {pullSecrets: [{registry: a.test/team, secret: s}]}', 'must be a host'],
    [
      `${rule('schema: {}')}\n- {id: mine, message: m, fix: f, schema: {}}`,
      ':8: rules[1].id is already the name of rules[0]',
    ],
    [rule('schema: {}').replace('mine', 'missing-key'), 'is already the name of a built-in check'],
    [
      rule('schema: {}\nmatch: {kinds: [Ingress]}'),
      ':8: rules[0].match.kinds[0] (Ingress) is not a kind that rules see',
    ],
    [
      rule('schema:\n  propertes: {}'),
      ':8: rules[0].schema.propertes is not a JSON Schema keyword; did you mean properties?',
    ],
    [rule('schema:\n  spec: {}'), "a field's schema goes under properties"],
    [
      rule('schema:\n  properties:\n    a: {minimum: low}'),
      ':9: rules[0].schema.properties.a.minimum must be a number',
    ],
    [rule('schema:\n  pattern: (?=a)'), /:8: rules\[0\].schema.pattern cannot be used: .*RE2/],
    [rule('schema:\n  maxQuantity: 1GB'), ':8: rules[0].schema.maxQuantity must be a quantity'],
    [rule('schema: {$async: true}'), 'is not supported'],
    [rule('schema: {$ref: "https://schemas.test/a.json"}'), ":7: rules[0].schema cannot be used: can't resolve"],
    [
      rule('schema:\n  properties:\n    facts:\n      properties:\n        zone: {}'),
      /:11: .* is not a fact .* did you mean zones\?/,
    ],
    [
      rule('schema: {properties: {facts: {required: [role]}}}'),
      'is not a fact that a rule with target object can read',
    ],
    [rule('schema: {}\npatch: [{op: remove, path: /spec/a}]'), ':8: rules[0].patch needs target pod or container'],
    [rule('schema: {}\ntarget: pod\npatch: [{op: add, path: /spec/a}]'), 'patch[0].value is required'],
    [rule('schema: {}\ntarget: pod\npatch: [{op: add, path: /metadata/name, value: a}]'), 'may change only'],
    [rule('schema: {}\ntarget: pod\npatch: [{op: add, path: /metadata/labels/a, value: 1}]'), 'does not fit a Pod'],
    [
      rule('schema: {}\ntarget: container\npatch: [{op: add, path: /resources/limits/cpu, value: lots}]'),
      'must be a quantity',
    ],
    [
      rule('schema: {}\ntarget: pod\nmatch: {kinds: [Job]}\npatch: [{op: remove, path: /spec/a}]'),
      'cannot be used with a patch',
    ],
  ])('%j', async (text, message) => {
    await expect(parse(text)).rejects.toThrow(message);
  });

  test.each([
    ['', 'it is empty'],
    ['- a', 'kind: Policy'],
    [
      'kind: Policy\napiVersion: podflight.io/v2',
      'p.yaml:2: this version of podflight needs "apiVersion: podflight.io/v1"',
    ],
  ])('the whole text %j', async (text, message) => {
    await expect(parsePolicy(text, 'p.yaml')).rejects.toThrow(message);
  });

  test('several problems are listed by line', async () => {
    await expect(parse('reveal: {holder: true}\nextends: none')).rejects.toThrow(/^p.yaml:3: .*\np.yaml:4: extends/);
  });

  test('a name that is neither a file nor a shipped policy', async () => {
    await expect(loadPolicy('stict')).rejects.toThrow('did you mean strict?');
  });
});

test('off and on are words, quoted or not, and an empty section is no section', async () => {
  const policy = await parse(
    'checks:\n  images: off\nsituations:\n  partial: false\nfacts:\n  autoscaling: on\nrules:\n',
  );
  expect(policy.settings).toMatchObject({ checks: { images: 'off' }, situations: { partial: 'off' } });
  expect(policy.declared.autoscaling).toBe('on');
});

test.each([
  [{ autoscaling: 'on' }, { nodeSelector: { pool: 'gpu' } }, ['deny no-matching-node'], ['warn no-matching-node']],
  [{ schedulers: ['batch'] }, { schedulerName: 'batch' }, ['warn unknown-scheduler'], []],
  [{ defaultNodeSelectors: { shop: { pool: 'gpu' } } }, {}, [], ['deny no-matching-node']],
  [
    { allowedSysctls: ['net.core.*'] },
    { securityContext: { sysctls: [{ name: 'net.core.somaxconn', value: '1024' }] } },
    ['warn forbidden-sysctl'],
    [],
  ],
  [
    { producers: [{ makes: 'Secret', name: 'db-*' }] },
    { container: { envFrom: [{ secretRef: { name: 'db-main' } }] } },
    ['deny missing-secret'],
    [],
  ],
])('the facts %j reach the checks', async (facts, spec, without, declared) => {
  expect(actions(await checked({}, deployment('web', spec), node('a')))).toEqual(without);
  expect(actions(await checked({ facts }, deployment('web', spec), node('a')))).toEqual(declared);
});

describe('the watcher', () => {
  const WAIT = { timeout: 30_000 };

  /** Writes the file as the kubelet updates a mounted ConfigMap. */
  function mountedConfigMap(first) {
    const folder = folderWith({});
    let version = 0;
    const update = (text) => {
      mkdirSync(join(folder, `..${++version}`));
      writeFileSync(join(folder, `..${version}`, 'policy.yaml'), POLICY_HEAD + text);
      symlinkSync(`..${version}`, join(folder, '..data_tmp'));
      renameSync(join(folder, '..data_tmp'), join(folder, '..data'));
      rmSync(join(folder, `..${version - 1}`), { recursive: true, force: true });
    };
    update(first);
    symlinkSync('..data/policy.yaml', join(folder, 'policy.yaml'));
    return { file: join(folder, 'policy.yaml'), update };
  }

  async function watching(file) {
    const events = [];
    const watcher = await watchPolicy(file, {
      intervalMs: 10,
      onChange: ({ mode }) => events.push(mode),
      onError: ({ reason }) => events.push(reason),
    });
    onTestFinished(() => watcher.stop());
    return { watcher, events, reaches: (count) => vi.waitFor(() => expect(events).toHaveLength(count), WAIT) };
  }

  test('follows each swap, and keeps the last good policy through a bad one', async () => {
    const { file, update } = mountedConfigMap('extends: observe');
    const { watcher, events, reaches } = await watching(file);
    update('extends: strict');
    await reaches(1);
    update('extends: [');
    await reaches(2);
    expect(watcher.current().mode).toBe('strict');
    update('extends: default');
    await reaches(3);
    expect(events).toEqual(['strict', expect.stringContaining('invalid YAML'), 'default']);
    expect(watcher.current().mode).toBe('default');
  });

  test('outlives a file that goes and comes back', async () => {
    const file = join(folderWith({ 'policy.yaml': `${POLICY_HEAD}extends: strict` }), 'policy.yaml');
    const { watcher, events, reaches } = await watching(file);
    rmSync(file);
    await reaches(1);
    expect(watcher.current().mode).toBe('strict');
    writeFileSync(file, `${POLICY_HEAD}extends: strict`);
    await reaches(2);
    expect(events).toEqual(['no such file or folder', 'strict']);
  });

  test('follows a CA file that the policy names, even one that comes late', async () => {
    const folder = folderWith({ 'policy.yaml': POLICY_HEAD });
    const { watcher, events, reaches } = await watching(join(folder, 'policy.yaml'));
    const replace = (name, text) => {
      writeFileSync(join(folder, 'next'), text);
      renameSync(join(folder, 'next'), join(folder, name));
    };
    replace('policy.yaml', `${POLICY_HEAD}facts: {registries: [{caFile: ca.pem}]}`);
    await reaches(1);
    expect(events[0]).toContain('ca.pem');
    for (const [index, pem] of rootCertificates.slice(0, 2).entries()) {
      replace('ca.pem', pem);
      await reaches(2 + index);
      expect(new X509Certificate(watcher.current().declared.registries[0].ca[0]).serialNumber).toBe(
        new X509Certificate(pem).serialNumber,
      );
    }
  });

  test('reads a pipe once', async () => {
    const pipe = join(folderWith({}), 'policy.yaml');
    await run('mkfifo', [pipe]);
    const writer = spawn('sh', ['-c', 'printf %s "$0" > "$1"', `${POLICY_HEAD}extends: strict`, pipe]);
    onTestFinished(() => writer.kill());
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const { watcher, events } = await watching(pipe);
    expect([watcher.current().mode, events, vi.getTimerCount()]).toEqual(['strict', [], 0]);
    // A file, in contrast, gets the timer that polls it.
    await watching(mountedConfigMap('extends: strict').file);
    expect(vi.getTimerCount()).toBe(1);
  });

  test('rejects a policy that is bad from the start', async () => {
    await expect(watchPolicy(mountedConfigMap('extend: strict').file)).rejects.toThrow('policy.yaml:3: extend is not');
  });
});
