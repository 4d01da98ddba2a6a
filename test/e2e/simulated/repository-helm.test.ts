import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { folderWith, podflight, run } from '../../support/cli.js';
import { object } from '../../support/objects.js';
import {
  application,
  commit,
  fluxSource,
  git,
  helmRelease,
  OWN_URL,
  read,
  repository,
  serveFiles,
  write,
  yaml,
} from '../../support/repository.js';

const TEMPLATE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  selector: {matchLabels: {app: {{ .Chart.Name }}}}
  template:
    metadata: {labels: {app: {{ .Chart.Name }}}}
    spec:
      containers:
        - name: app
          image: registry.test/app:{{ required "set a tag" .Values.tag }}
          {{- if .Values.secret }}
          envFrom:
            - secretRef:
                name: {{ .Values.secret }}
          {{- end }}
`;

const chart = (folder, fields = {}, values = { tag: 'default' }) => ({
  [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name: folder.split('/').at(-1), version: '1.0.0', ...fields },
  [`${folder}/values.yaml`]: values,
  [`${folder}/templates/app.yaml`]: TEMPLATE,
});
const tagOf = (result, name) => result.podOf(name).containers[0].image.split(':')[1];

/** A chart repository on loopback that holds `db`. */
async function chartRepository() {
  const folder = folderWith({});
  write(folder, chart('db'));
  vi.stubEnv('HELM_CACHE_HOME', join(folder, 'cache'));
  vi.stubEnv('HELM_CONFIG_HOME', join(folder, 'config'));
  execFileSync('helm', ['package', 'db'], { cwd: folder });
  execFileSync('helm', ['repo', 'index', '.'], { cwd: folder });
  return serveFiles(folder);
}

describe('a local chart', () => {
  it('is rendered with the values, release name and namespace that are given', async () => {
    const cwd = repository({
      ...chart('web'),
      'web/values-live.yaml': { secret: 'absent', kind: 'Pod', metadata: {} },
    });
    const args = ['check', 'web', '--assume-complete', '-o', 'json'];
    expect((await podflight(args, { cwd })).status).toBe(0);
    const flags = ['--values', 'web/values-live.yaml', '--release-name', 'live', '-n', 'shop'];
    expect((await podflight([...args, ...flags], { cwd })).json.findings).toMatchObject([
      {
        check: 'missing-secret',
        object: { name: 'live-web', namespace: 'shop' },
        file: 'web/values-live.yaml',
        line: 1,
      },
    ]);
  });

  it.each(['.', 'web/templates', 'web/templates/app.yaml', 'web/values.yaml', 'web/Chart.yaml'])(
    'is found from %s',
    async (path) => {
      const { names, problems } = await read(repository(chart('web')), [path]);
      expect(names).toEqual({ web: ['Deployment default/release-name-web'] });
      expect(problems).toEqual([]);
    },
  );

  it('is not checked if it needs values, and an error if it is broken', async () => {
    const { gaps, problems } = await read(
      repository({ ...chart('a', {}, {}), ...chart('b'), 'b/templates/x.yaml': '{{ if }}' }),
    );
    expect(gaps).toEqual([expect.stringMatching(/set a tag \[--values\]$/)]);
    expect(problems).toEqual([expect.stringMatching(/^b\/Chart\.yaml: helm cannot render it: .*x\.yaml:1/)]);
  });

  it('takes in vendored and file:// dependencies offline, which are no changes of their own', async () => {
    const dependencies = [
      { name: 'db', version: '1.0.0', repository: 'file://../db' },
      { name: 'cache', version: '1.0.0', repository: 'http://127.0.0.1:9' },
    ];
    const { names, where } = await read(
      repository({ ...chart('web', { dependencies }), ...chart('db'), ...chart('web/charts/cache') }),
    );
    expect(names).toEqual({ web: ['cache', 'db', 'web'].map((name) => `Deployment default/release-name-${name}`) });
    expect(where('Deployment default/release-name-db', 'spec.template.spec.containers[0].image')).toBe(
      'db/templates/app.yaml:12',
    );
  });

  it('fetches dependencies only on request, and never into the repository', async () => {
    const server = await chartRepository();
    const schema = JSON.stringify({ $ref: `${server.url}/schema.json` });
    const dependencies = [{ name: 'db', version: '1.x', repository: server.url }];
    const root = repository({
      ...chart('web', { dependencies }),
      ...chart('plain'),
      'plain/values.schema.json': schema,
    });
    commit(root);
    expect((await read(root)).gaps).toEqual([
      'the chart depends on db, which its charts folder lacks [--allow-remote]',
    ]);
    expect(server.requests).toEqual([]);
    expect((await read(root, ['web'], { allowRemote: true })).names.web).toContain(
      'Deployment default/release-name-db',
    );
    expect(git(root, 'status', '--porcelain', '--ignored')).toBe('');
  });

  it('reads nothing outside the repository', async () => {
    const dependencies = [{ name: 'private', version: '1.0.0', repository: 'file://../../private' }];
    const root = repository({
      ...chart('a'),
      ...chart('b', { dependencies }),
      'argo/c.yaml': application('c', { path: 'c', helm: { valueFiles: ['../../private/values.yaml'] } }),
      ...chart('c'),
    });
    write(dirname(root), chart('private'));
    symlinkSync('../../private/values.yaml', join(root, 'a/leak.txt'));
    expect((await read(root)).problems).toEqual(Array(3).fill(expect.stringContaining('leads outside the repository')));
  });

  it('is compared with the base revision under the values of that revision', async () => {
    const cwd = repository({ ...chart('web'), 'live.yaml': { tag: 'live' } });
    commit(cwd);
    write(cwd, { 'live.yaml': { secret: 'absent' } });
    const args = ['check', 'web', '--values', 'live.yaml', '--base', 'HEAD', '--assume-complete'];
    expect((await podflight(args, { cwd })).status).toBe(1);
    commit(cwd);
    expect((await podflight(args, { cwd })).status).toBe(0);
  });

  it("is rendered for a kustomization's helmCharts", async () => {
    const helmCharts = [{ name: 'web', releaseName: 'live', valuesFile: 'live.yaml', valuesInline: { tag: 'inline' } }];
    const result = await read(
      repository({
        ...chart('x/charts/web'),
        'x/kustomization.yaml': { namespace: 'shop', helmCharts },
        'x/live.yaml': { tag: 'file', secret: 'key' },
      }),
    );
    expect(result.names).toEqual({ x: ['Deployment shop/live-web'] });
    expect(result.podOf('Deployment shop/live-web').containers[0]).toMatchObject({
      image: 'registry.test/app:inline',
      envFrom: [{}],
    });
    expect(result.where('Deployment shop/live-web', 'spec.template.spec.containers[0].image')).toBe(
      'x/charts/web/templates/app.yaml:12',
    );
  });
});

describe('a HelmRelease', () => {
  const readRelease = (spec, template = {}, ...others) =>
    read(
      repository({
        ...chart('web', {}, { tag: 'default', secret: 'default' }),
        'web/live.yaml': { tag: 'file' },
        'release.yaml': [helmRelease('live', { chart: './web', ...template }, spec), ...others],
      }),
    );
  const settings = object('v1', 'ConfigMap', 'settings', { data: { 'values.yaml': 'tag: from', one: 'path' } });
  const from = (fields) => ({ valuesFrom: [{ kind: 'ConfigMap', name: 'settings', ...fields }] });
  const postRenderers = [{ kustomize: { images: [{ name: 'registry.test/app', newTag: 'post' }] } }];

  it.each([
    [{}, {}, 'default'],
    [{}, { valuesFiles: ['web/live.yaml'] }, 'file'],
    [from(), {}, 'from'],
    [{ ...from(), values: { tag: 'inline' } }, {}, 'inline'],
    [from({ valuesKey: 'one', targetPath: 'tag' }), {}, 'path'],
    [{ postRenderers }, {}, 'post'],
    [{ values: { tag: '${TAG}' } }, {}, '${TAG}'],
  ])('renders its chart with %j %j', async (spec, template, tag) => {
    const result = await readRelease(spec, template, settings);
    expect(tagOf(result, 'Deployment shop/live-web')).toBe(tag);
    expect(result.changes).toHaveLength(1);
  });

  it('shortens a long release name as Flux does', async () => {
    const targetNamespace = 'n'.repeat(50);
    const digest = createHash('sha256').update(`${targetNamespace}-live`).digest('hex').slice(0, 12);
    const { names } = await readRelease({ targetNamespace });
    expect(Object.values(names).flat()).toContain(`Deployment ${targetNamespace}/${'n'.repeat(40)}-${digest}-web`);
  });

  it('names the release after its target namespace, and deletes a default with null', async () => {
    const { podOf } = await readRelease({ targetNamespace: 'east', values: { secret: null } });
    expect(podOf('Deployment east/east-live-web').containers[0].envFrom).toBeUndefined();
  });

  it.each([
    [from(), 'its values come from ConfigMap settings, which cannot be read here'],
    [{ values: { enabled: '${ON}' } }, 'its values depend on the unresolved ${ON} [--var]'],
  ])('is not checked with %j, nor with the defaults instead', async (spec, reason) => {
    const { gaps, names } = await readRelease(spec);
    expect(gaps).toEqual([reason]);
    expect(names).toEqual({ '': ['HelmRelease shop/live'] });
  });

  it('is not checked, and no error, if its chart insists on something that the cluster serves', async () => {
    const guard = '{{ if not (.Capabilities.APIVersions.Has "test/v1") }}{{ fail "install it first" }}{{ end }}';
    const files = {
      ...chart('web'),
      'web/templates/guard.yaml': guard,
      'release.yaml': helmRelease('live', { chart: 'web' }),
    };
    const { gaps, problems } = await read(repository(files));
    expect([gaps, problems]).toEqual([[expect.stringMatching(/only in a cluster.*install it first/)], []]);
  });

  it('is an error under --base too, if its repository fails for both revisions', async () => {
    const { url } = await chartRepository();
    const sourceRef = { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' };
    const source = fluxSource('HelmRepository', 'charts', { url: `${url}/gone` });
    const cwd = repository({ 'db.yaml': [source, helmRelease('live', { chart: 'db', sourceRef })] });
    commit(cwd);
    const { status, stderr } = await podflight(['check', '--base=main', '--allow-remote', '--allow-empty'], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining('db.yaml')]);
  });

  it('fetches a remote chart only on request', async () => {
    const server = await chartRepository();
    const sourceRef = { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' };
    const root = repository({
      'db.yaml': [
        fluxSource('HelmRepository', 'charts', { url: server.url }),
        helmRelease('live', { chart: 'db', sourceRef }),
      ],
    });
    await read(root);
    expect(server.requests).toEqual([]);
    expect((await read(root, ['.'], { allowRemote: true })).where('Deployment shop/live-db', 'spec')).toMatch(
      /^db\.yaml:/,
    );
  });
});

describe('an Application of a chart', () => {
  const files = { ...chart('web'), 'web/live.yaml': { tag: 'file' }, 'values/live.yaml': { tag: 'lent' } };

  it.each([
    [{ valueFiles: ['live.yaml'] }, 'file'],
    [{ valueFiles: ['$values/values/live.yaml'] }, 'lent'],
    [{ valueFiles: ['/values/live.yaml', 'gone.yaml'], ignoreMissingValueFiles: true }, 'lent'],
    [{ valueFiles: ['live.yaml'], values: 'tag: text' }, 'text'],
    [{ values: 'tag: text', valuesObject: { tag: 'object' } }, 'object'],
    [{ valuesObject: { tag: 'object' }, parameters: [{ name: 'tag', value: 'a,b' }] }, 'a,b'],
  ])('renders it with %j', async (helm, tag) => {
    const sources = [
      { repoURL: OWN_URL, path: 'web', helm },
      { repoURL: OWN_URL, ref: 'values' },
    ];
    const result = await read(repository({ ...files, 'argo/web.yaml': application('live', undefined, { sources }) }));
    expect(tagOf(result, 'Deployment shop/live-web')).toBe(tag);
    expect(Object.keys(result.names)).toEqual(['argo']);
  });

  it('may itself come from a chart', async () => {
    const apps = { ...chart('zz'), 'zz/templates/app.yaml': yaml(application('live', { path: 'web' })) };
    expect((await read(repository({ ...files, ...apps }))).names).toEqual({
      zz: ['Application argocd/live', 'Deployment shop/live-web'],
    });
  });

  it('gives helm no option through a release name', async () => {
    const root = repository({
      ...files,
      'argo/web.yaml': application('x', { path: 'web', helm: { releaseName: '--output-dir=out' } }),
    });
    expect((await read(root)).problems).toEqual([expect.stringMatching(/release name "--output-dir=out"/)]);
  });
});

describe('the chart cache', () => {
  const sourceRef = { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' };
  const releasing = (url, version) =>
    repository({
      'db.yaml': [
        fluxSource('HelmRepository', 'charts', { url }),
        ...['a', 'b'].map((name) => helmRelease(name, { chart: 'db', version, sourceRef })),
      ],
    });

  it('fetches a chart once, and then needs no network', async () => {
    const { url, requests, stop } = await chartRepository();
    const [root, chartCache] = [releasing(url, '1.x'), folderWith({})];
    expect((await read(root, ['.'], { chartCache })).gaps).toContain(
      'the chart db is remote, and not in the chart cache [--allow-remote]',
    );
    await read(root, ['.'], { chartCache, allowRemote: true });
    expect(requests.splice(0).filter((path) => path.endsWith('.tgz'))).toHaveLength(1);
    stop();
    const offline = await read(root, ['.'], { chartCache });
    expect([!!offline.find('Deployment shop/b-db'), requests]).toEqual([true, []]);
    expect(offline.gaps).toContain('other versions of the chart db: 1.0.0 stood in for 1.x');
  });

  it('names a damaged entry, and replaces it when it may fetch', async () => {
    const [root, chartCache] = [releasing((await chartRepository()).url, '1.0.0'), folderWith({})];
    await read(root, ['.'], { chartCache, allowRemote: true });
    const [entry] = readdirSync(chartCache);
    writeFileSync(join(chartCache, entry), JSON.stringify({ version: '1.0.0', checksum: 'other', archive: '' }));
    expect((await read(root, ['.'], { chartCache })).problems).toEqual([expect.stringMatching(`${entry}.*damaged`)]);
    await read(root, ['.'], { chartCache, allowRemote: true });
    expect((await read(root, ['.'], { chartCache })).problems).toEqual([]);
  });

  it('fetches from a mirror', async () => {
    const chartMirror = { 'http://127.0.0.1:9': (await chartRepository()).url };
    const result = await read(releasing('http://127.0.0.1:9', '1.0.0'), ['.'], { allowRemote: true, chartMirror });
    expect([result.problems, !!result.find('Deployment shop/a-db')]).toEqual([[], true]);
  });
});

describe("Argo CD's own inputs", () => {
  const imageOf = async (helm, files) => {
    const root = repository({ ...chart('web'), ...files, 'root.yaml': application('live', { path: 'web', helm }) });
    return (await read(root, ['root.yaml'])).podOf('Deployment shop/live-web').containers[0].image;
  };

  it('reads the files of a pattern in order of their names', async () => {
    expect(
      await imageOf({ valueFiles: ['env/*.yaml'] }, { 'web/env/a.yaml': { tag: 'a' }, 'web/env/b.yaml': { tag: 'b' } }),
    ).toMatch(/:b$/);
  });

  it('applies the override file of the Application', async () => {
    const override = { helm: { parameters: [{ name: 'tag', value: 'updated' }] } };
    expect(await imageOf({}, { 'web/.argocd-source-live.yaml': override })).toMatch(/:updated$/);
  });

  it('gives a chart the versions of the Application, or else those of the flags', async () => {
    const tag = '{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "a.test/v1" }}';
    const files = { 'web/templates/version.yaml': `apiVersion: v1\nkind: Secret\nmetadata:\n  name: v${tag}\n` };
    const secretOf = async (helm) => {
      const root = repository({ ...chart('web'), ...files, 'root.yaml': application('live', { path: 'web', helm }) });
      const { names } = await read(root, ['root.yaml'], { kubeVersion: '1.30', apiVersions: ['a.test/v1'] });
      return Object.values(names)
        .flat()
        .find((name) => name.startsWith('Secret shop/v'));
    };
    expect([await secretOf({}), await secretOf({ kubeVersion: '1.31', apiVersions: ['b.test/v1'] })]).toEqual([
      'Secret shop/v30-true',
      'Secret shop/v31-false',
    ]);
  });
});

const checked = (cwd, ...flags) => podflight(['check', '--assume-complete', '-o', 'json', ...flags], { cwd });
const template = (text) => ({ 'web/templates/more.yaml': text });

describe('a finding in a chart', () => {
  it.each([
    ['a HelmRelease', helmRelease('live', { chart: './web' }, { values: { tag: 'a', secret: 'absent' } })],
    ['an Application', application('live', { path: 'web', helm: { valuesObject: { tag: 'a', secret: 'absent' } } })],
  ])('points at the value in %s', async (_, deployer) => {
    const { findings } = (await checked(repository({ ...chart('web'), 'live.yaml': deployer }), 'live.yaml')).json;
    const line =
      yaml(deployer)
        .split('\n')
        .findIndex((text) => text.includes('secret: absent')) + 1;
    expect(findings).toMatchObject([{ check: 'missing-secret', file: 'live.yaml', line }]);
  });

  it('points at the template if two values have its text', async () => {
    const cwd = repository(chart('web', {}, { tag: 'a', secret: 'absent', other: 'absent' }));
    expect((await checked(cwd)).json.findings).toMatchObject([{ file: 'web/templates/app.yaml', line: 15 }]);
  });
});

describe("a chart that asks for the cluster's API versions", () => {
  const ifServed = (version, text) => `{{- if .Capabilities.APIVersions.Has "${version}" }}\n${text}{{- end }}\n`;
  const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n';
  const certainties = async (files, ...flags) =>
    (
      await checked(repository({ ...chart('web', {}, { tag: 'a', secret: 'db' }), ...files }), ...flags)
    ).json.findings.map(({ certainty }) => certainty);

  it('is doubted where the answer would matter, and only there', async () => {
    const making = template(ifServed('vault.test/v1', SECRET));
    expect(await certainties(making)).toEqual(['possible']);
    expect(await certainties(making, '--api-versions', 'other.test/v1')).toEqual(['certain']);
    expect(await certainties(template(ifServed('vault.test/v1', SECRET.replace('db', 'other'))))).toEqual(['certain']);
    const asking = TEMPLATE.replace('if .Values.secret', 'if not (.Capabilities.APIVersions.Has "vault.test/v1")');
    expect(await certainties({ 'web/templates/app.yaml': asking })).toEqual(['possible']);
  });

  it('gets them from the live cluster, and from its snapshot', async () => {
    const files = template(ifServed('apps/v1/Deployment', SECRET));
    const cwd = repository({ ...chart('web', {}, { tag: 'a', secret: 'db' }), ...files });
    const file = join(folderWith({}), 'cluster.json');
    await podflight(['snapshot', '--file', file]);
    const isMissing = async (...flags) =>
      (await checked(cwd, ...flags)).json.findings.some(({ check }) => check === 'missing-secret');
    expect([await isMissing(), await isMissing('--live'), await isMissing('--cluster', file)]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

it("leaves a release's hooks unpatched under postRenderStrategy: nohooks", async () => {
  const hook = template(
    'apiVersion: v1\nkind: Secret\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}\n',
  );
  const patches = [{ target: { kind: 'Secret' }, patch: '[{"op": "add", "path": "/type", "value": "patched"}]' }];
  const typeUnder = async (postRenderStrategy) => {
    const release = helmRelease(
      'live',
      { chart: './web' },
      { postRenderStrategy, postRenderers: [{ kustomize: { patches } }] },
    );
    return (await read(repository({ ...chart('web'), ...hook, 'live.yaml': release }), ['live.yaml'])).find(
      'Secret shop/hook',
    ).raw.type;
  };
  expect([await typeUnder('combined'), await typeUnder('nohooks')]).toEqual(['patched', undefined]);
});

it('fetches from a real OCI registry by tag and by digest, and needs it no more afterwards', async () => {
  const folder = folderWith({
    'registry.yaml': '{version: 0.1, http: {addr: "127.0.0.1:15123"}, storage: {inmemory: {}}}',
  });
  const registry = spawn('docker-registry', ['serve', 'registry.yaml'], { cwd: folder, stdio: 'ignore' });
  onTestFinished(() => void registry.kill());
  await vi.waitFor(() => fetch('http://127.0.0.1:15123/v2/'), 20_000);
  const digests = [];
  for (const tag of ['first', 'second']) {
    const version = `${digests.length + 1}.0.0`;
    write(folder, chart('db', { version }, { tag }));
    execFileSync('helm', ['package', 'db'], { cwd: folder });
    const { stdout, stderr } = await run(
      'helm',
      ['push', `db-${version}.tgz`, 'oci://127.0.0.1:15123/charts', '--plain-http'],
      { cwd: folder },
    );
    digests.push(/sha256:\w+/.exec(stdout + stderr)[0]);
  }
  const root = repository({
    'db.yaml': Object.entries({ a: { tag: '2.0.0' }, b: { tag: '2.0.0', digest: digests[0] } }).flatMap(
      ([name, ref]) => [
        fluxSource('OCIRepository', name, { url: 'oci://127.0.0.1:15123/charts/db', insecure: true, ref }),
        helmRelease(
          name,
          {},
          { chart: undefined, chartRef: { kind: 'OCIRepository', name, namespace: 'flux-system' } },
        ),
      ],
    ),
  });
  const chartCache = folderWith({});
  const tags = async (options) => {
    const result = await read(root, ['.'], { chartCache, ...options });
    expect(result.problems).toEqual([]);
    return ['a', 'b'].map((name) => tagOf(result, `Deployment shop/${name}-db`));
  };
  expect(await tags({ allowRemote: true })).toEqual(['second', 'first']);
  registry.kill();
  await once(registry, 'exit');
  expect(await tags({})).toEqual(['second', 'first']);
});
