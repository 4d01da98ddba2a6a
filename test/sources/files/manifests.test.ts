import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { toFact } from '../../../src/cluster/facts/fact.js';
import { toApplied } from '../../../src/sources/files/change.js';
import { readManifests } from '../../../src/sources/files/manifests.js';
import { deployment, job, object, pod } from '../../support/objects.js';

const objectsIn = (content) => {
  const { manifests, errors } = readManifests(content, 'app.yaml');
  expect(errors).toEqual([]);
  return manifests.map((manifest) => manifest.object);
};
const errorsIn = (content) => readManifests(content, 'app.yaml').errors.map(({ message }) => message);

const OBJECTS = [deployment('café'), object('v1', 'ConfigMap', 'scripts', { data: { run: 'one\n---\ntwo\n' } })];
const [FIRST, SECOND] = OBJECTS.map((item) => dump(item));
const CLEAN = `${FIRST}---\n${SECOND}`;
const LIST = { apiVersion: 'v1', kind: 'List', items: OBJECTS };

describe('files as people save them', () => {
  test.each(
    Object.entries({
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      'CR alone': CLEAN.replaceAll('\n', '\r'),
      'a BOM': Buffer.from(`\ufeff${CLEAN}`),
      'a BOM in each joined file': `\ufeff${FIRST}---\n\ufeff${SECOND}`,
      'UTF-16 from PowerShell': Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'big-endian UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
      'empty and comment-only documents': `---\n---\n# nothing\n--- # here\n${FIRST}---\n\n---  \n${SECOND}---`,
      'document end marks': `%YAML 1.1\n---\n${FIRST}...\n---\n${SECOND}...\n`,
      'other YAML between': `${FIRST}---\nreplicaCount: 2\n---\n- op: add\n---\nkind: Config\napiVersion: v1\n---\n${SECOND}`,
      'a List': dump(LIST),
      'Lists in a List': dump({ ...LIST, items: [{ kind: 'List', items: null }, LIST] }),
      'JSON with tabs and a BOM': `\ufeff${JSON.stringify(LIST, null, '\t')}`,
      'JSON objects in a row': OBJECTS.map((item) => JSON.stringify(item)).join('\n'),
      'JSON between separators': OBJECTS.map((item) => JSON.stringify(item)).join('\n---\n'),
      'flow style': dump(LIST, { flowLevel: 0 }),
    }),
  )('%s', (_name, content) => {
    expect(objectsIn(content)).toEqual(OBJECTS);
  });

  test('the items of a PodList take their kind from it', () => {
    const { apiVersion, kind, ...item } = pod('web');
    expect(objectsIn(dump({ apiVersion, kind: 'PodList', items: [item] }))).toEqual([pod('web')]);
  });

  test('nulls count as absent, but a null value still makes a ConfigMap key', () => {
    const withNulls = pod(
      'web',
      { volumes: null, affinity: { nodeAffinity: null }, container: { env: null } },
      { annotations: null },
    );
    expect(objectsIn(dump(withNulls))).toEqual([pod('web', { affinity: {} })]);
    expect(toFact(objectsIn(dump(object('v1', 'ConfigMap', 'c', { data: { empty: null } })))[0]).keys).toEqual([
      'empty',
    ]);
  });

  test('nulls stay in Helm values, where they delete a default', () => {
    const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'web', { spec: { values: { probe: null } } });
    expect(objectsIn(dump(release))).toEqual([release]);
  });

  test('an empty list item keeps the later ones in their places', () => {
    const [read] = objectsIn(dump(pod('web', { container: { env: [null, { name: 'A' }] } })));
    expect(read.spec.containers[0].env).toEqual([{ name: '' }, { name: 'A' }]);
  });

  test.each(['apps/v1beta1', 'apps/v1beta2', 'extensions/v1beta1'])('%s is read as a Deployment', (apiVersion) => {
    expect(toFact(objectsIn(dump({ ...deployment('web'), apiVersion }))[0])).toEqual(toFact(deployment('web')));
  });

  test('objects that share a generateName stay apart, at the length that the API server gives', () => {
    const generated = (generateName) => job('', {}, {}, { generateName });
    const applied = toApplied([generated('migrate-'), generated('migrate-'), generated('a'.repeat(70))], undefined);
    expect(applied.map(({ fact }) => fact.name)).toEqual(['migrate-xxxxx', 'migrate-xxxx2', `${'a'.repeat(58)}xxxxx`]);
  });
});

describe('a wrong field gets its file, line and cause', () => {
  const POD = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: app\n';

  test.each([
    [
      '    ports:\n    - hostPort: "80"',
      '9: Pod web: spec.containers[0].ports[0].hostPort must be a whole number, not a string: remove the quotes',
    ],
    [
      '    env:\n    - name: A\n      value: on',
      '10: Pod web: spec.containers[0].env[0].value must be a string, not a boolean: put it in quotes',
    ],
    ['    env:\n      A: b', '8: Pod web: spec.containers[0].env must be a list, not a map'],
    [
      '    resources:\n      limits:\n        memory: 1GB',
      '10: Pod web: spec.containers[0].resources.limits.memory must be a quantity such as 500m, 2 or 128Mi, not "1GB"',
    ],
    [
      '  nodeSelector:\n    example.com/gpu: 1',
      '9: Pod web: spec.nodeSelector["example.com/gpu"] must be a string, not a number: put it in quotes',
    ],
    ['  priority: 1.5', '8: Pod web: spec.priority must be a whole number, not a fraction'],
    ['  - nginx', '8: Pod web: spec.containers[1] must be a map, not a string'],
  ])('%j', (tail, message) => {
    expect(errorsIn(POD + tail)).toEqual([`app.yaml:${message}`]);
  });

  test.each([
    ['apiVersion: v1\nmetadata: {name: web}', '1: the object has an apiVersion but no kind'],
    ['# web\nkind: Pod\nmetadata: {name: web}', '2: the Pod has no apiVersion'],
    ['apiVersion: v1\nkind: Pod\nmetadata: {}', '3: the Pod has no metadata.name'],
    ['apiVersion: v1\nkind: List\nitems: {}', '3: items must be a list'],
    [JSON.stringify([pod('web')]), '1: kubectl does not accept a bare list: make it the items of a kind: List'],
    [`${POD}...\n${POD}`, '8: kubectl ignores what follows "...": start the next document with "---"'],
    [`\`\`\`yaml\n${POD}\`\`\``, '1: invalid YAML: remove this Markdown fence'],
    [`${POD}<<<<<<< HEAD\n    image: a\n=======\n`, '8: invalid YAML: this is the mark of a merge conflict'],
    [
      POD.replace('kind: ', 'kind:\u00a0'),
      '2: invalid YAML: this line has a no-break space (U+00A0) where a space belongs',
    ],
    [POD.replace('Pod', 'Deployment'), '2: v1 has no kind Deployment: did you mean apps/v1?'],
    [POD.replace('Pod', 'pod'), '2: v1 has no kind pod: did you mean Pod?'],
    [
      'apiVersion: apps/v1\nkind: Deploymnet\nmetadata: {}',
      '2: apps/v1 has no kind Deploymnet: did you mean Deployment?',
    ],
    ['{\n  // web\n  "kind": "Pod"\n  "a": 1}', '2: invalid YAML: kubectl takes no // comments'],
    [
      'a: |\n  // kept\nb: 1\nc: 2\nd: "',
      '5: invalid YAML: unexpected end of the stream within a double quoted scalar',
    ],
    ['{"kind": "Pod",\n"a": 1\n"b": 2}', '3: invalid YAML: missed comma between flow collection entries'],
  ])('%j', (text, message) => {
    expect(errorsIn(text)).toEqual([`app.yaml:${message}`]);
  });

  test.each(['Endpoints', 'Event', 'Binding', 'PodTemplate', 'Config', 'Route'])(
    'the kind %s is not a typo',
    (kind) => {
      expect(objectsIn(dump(object('v1', kind, 'web')))).toHaveLength(1);
    },
  );

  test("Knative's Service is not a typo", () => {
    expect(objectsIn(dump(object('serving.knative.dev/v1', 'Service', 'web')))).toHaveLength(1);
  });

  test('quantities may be numbers', () => {
    expect(
      objectsIn(`${POD}    resources: {limits: {cpu: 0.5, memory: 129e6}}`)[0].spec.containers[0].resources.limits,
    ).toEqual({ cpu: 0.5, memory: 129_000_000 });
  });

  test('a ${VAR} in a typed field is unresolved, not wrong', () => {
    const { manifests, errors } = readManifests(`${POD}  priority: \${PRIORITY}`, 'app.yaml');
    expect(errors).toEqual([]);
    expect(manifests[0].unresolved).toEqual(['spec.priority']);
    expect(manifests[0].object.spec).not.toHaveProperty('priority');
  });

  test('a broken document does not hide the others', () => {
    const { manifests, errors } = readManifests(`${POD}---\na: [\n---\n${FIRST}`, 'app.yaml');
    expect(manifests.map(({ object }) => object.kind)).toEqual(['Pod', 'Deployment']);
    expect(errors.map(({ line }) => line)).toEqual([9]);
  });

  test.each([
    ['a: [', 'it holds no Kubernetes object'],
    [`{{- if .Values.enabled }}\n${POD}{{- end }}`, 'it is a template'],
    [`${POD}    image: {{ image }}`, 'it is a template'],
  ])('%j is an error if named, and skipped if found in a folder', (text, skipped) => {
    expect(errorsIn(text)).toHaveLength(1);
    expect(readManifests(text, 'app.yaml', { strayAllowed: true })).toEqual({ manifests: [], errors: [], skipped });
  });

  test('a broken manifest in a folder is an error, even if it embeds a template', () => {
    const rules =
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: rules}\ndata:\n  text: |\n    {{ .Labels.pod }}\n    a: {{ b }}\n';
    expect(
      readManifests(`${rules}---\n${POD}  priority: high`, 'app.yaml', { strayAllowed: true }).errors,
    ).toHaveLength(1);
    expect(readManifests(`${rules}---\n${POD} bad: [`, 'app.yaml', { strayAllowed: true }).errors).toHaveLength(1);
  });
});

describe('no Secret value is ever quoted', () => {
  const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: ';

  test.each([
    '*hunter2',
    '!hunter2! x',
    '!!int hunter2',
    '!<hunter2 %> x',
    '"hunter2',
    'hunter2: x',
    '[hunter2]',
    '@hunter2',
    '"\\hunter2"',
    '8675309',
  ])('in the error for %s', (value) => {
    const [message] = errorsIn(SECRET + value);
    expect(message).toMatch(/^app\.yaml:5: /);
    expect(message).not.toMatch(/unter2|8675309/);
  });

  test('in a source line', () => {
    const web = pod('web', { container: { env: [{ name: 'PASSWORD', value: 'hunter2' }] } });
    const secret = object('v1', 'Secret', 'db', { stringData: { password: 'hunter2' } });
    const excerpt = (text, field) => readManifests(text, 'app.yaml').manifests[0].locate(field).excerpt;
    expect(excerpt(dump(web), 'spec.containers[0].image')).toBe('      image: registry.test/app:1');
    expect(excerpt(dump(web, { flowLevel: 4 }), 'spec.containers[0].env[0].name')).toBeUndefined();
    expect(excerpt(dump(secret), 'stringData.password')).toBeUndefined();
    expect(excerpt(dump({ kind: 'List', items: [web, secret] }), 'metadata.name')).toBeUndefined();
  });
});
