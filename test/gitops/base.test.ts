import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderWith, podflight } from '../support/cli.js';
import { daemonSet, deployment, node, object } from '../support/objects.js';
import {
  app,
  application,
  commit,
  fluxKustomization,
  git,
  helmRelease,
  nameOf,
  needsSecret,
  read,
  repository,
  secret,
  write,
  yaml,
} from '../support/repository.js';

function changed(before, after) {
  const root = repository(before);
  commit(root);
  write(root, after);
  return root;
}

async function check(cwd, ...flags) {
  const { status, json } = await podflight(['check', '.', '--base', 'main', '-o', 'json', ...flags], { cwd });
  return { status, found: json.findings.map(({ check, object, file }) => `${check} ${object.name} ${file}`) };
}

const WEB = { 'web.yaml': app('web', needsSecret('key')), 'key.yaml': secret('key') };

describe('--base', () => {
  it('reports what is new, and not what is old', async () => {
    const root = changed({ 'old.yaml': app('old', needsSecret('absent')) }, { 'fine.yaml': app('fine') });
    expect(await check(root, '--assume-complete')).toEqual({ status: 0, found: [] });
    write(root, { 'new.yaml': app('new', needsSecret('absent')) });
    expect(await check(root, '--assume-complete')).toEqual({ status: 1, found: ['missing-secret new new.yaml'] });
  });

  it('reports an old lack of room that the branch makes larger', async () => {
    const web = (replicas) =>
      deployment('web', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }, { replicas });
    const root = changed({ 'web.yaml': web(3) }, { 'web.yaml': web(2) });
    const cluster = ['--cluster', join(folderWith({ 'node.json': node('n1') }), 'node.json'), '--assume-complete'];
    expect(await check(root, ...cluster)).toEqual({ status: 0, found: [] });
    write(root, { 'web.yaml': web(30) });
    expect(await check(root, ...cluster)).toEqual({ status: 1, found: ['host-port-conflict web web.yaml'] });
  });

  it.each([
    ['deleted', { 'key.yaml': null }],
    ['renamed', { 'key.yaml': secret('something-else') }],
  ])('reports an untouched workload whose Secret is %s, with no cluster view', async (_, after) => {
    const { status, found } = await check(changed(WEB, after));
    expect(found).toContain('missing-secret web web.yaml');
    expect(status).toBe(1);
  });

  const external = (name, target) =>
    object('external-secrets.io/v1', 'ExternalSecret', name, { spec: { target } }, { namespace: undefined });
  const sealed = (name, annotations?) =>
    object('bitnami.com/v1alpha1', 'SealedSecret', name, {}, { namespace: undefined, annotations });
  const LOST = ['missing-secret web web.yaml'];

  it.each([
    ['an ExternalSecret that is deleted', external('key', {}), null, LOST],
    ['an ExternalSecret with a new target', external('a', { name: 'key' }), external('a', { name: 'other' }), LOST],
    ['a SealedSecret that is renamed', sealed('key'), sealed('other'), LOST],
    ['a renamed ExternalSecret with the same target', external('key', {}), external('a', { name: 'key' }), []],
    ['a SealedSecret that an ExternalSecret replaces', sealed('key'), external('key', {}), []],
    ['an ExternalSecret that a Secret replaces', external('key', {}), secret('key'), []],
    ['an ExternalSecret that leaves it behind', external('key', { creationPolicy: 'Orphan' }), null, []],
    [
      'a SealedSecret that leaves it behind',
      sealed('key', { 'sealedsecrets.bitnami.com/skip-set-owner-references': 'true' }),
      null,
      [],
    ],
  ])('follows a Secret made by %s', async (_, before, after, found) => {
    const root = changed({ ...WEB, 'key.yaml': before }, { 'key.yaml': after });
    expect(await check(root)).toEqual({ status: found.length, found });
  });

  it.each([
    { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
    { labels: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
    { annotations: { 'argocd.argoproj.io/sync-options': 'Validate=false,Prune=false' } },
    { annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } },
    { annotations: { 'argocd.argoproj.io/sync-options': 'Validate=false, Prune=confirm' } },
    { annotations: { 'helm.sh/resource-policy': 'keep' } },
  ])('does not count as deleted what is marked %j', async (metadata) => {
    const root = changed({ ...WEB, 'key.yaml': object('v1', 'Secret', 'key', {}, metadata) }, { 'key.yaml': null });
    expect((await read(root, ['.'], { base: 'main' })).changes.map(({ deleted }) => deleted)).toEqual([[]]);
  });

  const flux = (spec) => fluxKustomization('apps', './apps', spec);
  const argo = (automated?, spec = {}) => application('apps', { path: 'apps' }, { syncPolicy: { automated }, ...spec });
  const argoWith = (...syncOptions) => {
    const guarded = argo(undefined, { syncPolicy: { automated: { prune: true }, syncOptions } });
    guarded.metadata.finalizers = ['resources-finalizer.argocd.argoproj.io'];
    return guarded;
  };
  const ELSEWHERE = { destination: { name: 'east', namespace: 'shop' } };

  it.each([
    ['Flux prunes', flux({ prune: true }), undefined, LOST],
    ['Flux does not prune', flux({ prune: false }), undefined, []],
    ['the branch turns pruning off', flux({ prune: true }), flux({ prune: false }), []],
    ['the branch turns pruning on', flux({ prune: false }), flux({ prune: true }), LOST],
    ['Argo CD prunes', argo({ prune: true }), undefined, LOST],
    ['Argo CD prunes another cluster', argo({ prune: true }, ELSEWHERE), undefined, LOST],
    ['Argo CD syncs without pruning', argo({}), undefined, []],
    ['Argo CD has automated sync disabled', argo({ prune: true, enabled: false }), undefined, []],
    ['the Application turns pruning off by default', argoWith('Prune=false'), undefined, []],
    ['the Application wants pruning confirmed', argoWith('Prune=confirm'), undefined, []],
    ['the Application only guards its own removal', argoWith('Delete=false'), undefined, LOST],
    ['Argo CD is synced by hand', argo(), undefined, []],
  ])('evaluates a removed Secret where %s', async (_, before, after, lost) => {
    const root = changed(
      { 'cluster/apps.yaml': before, 'apps/web.yaml': WEB['web.yaml'], 'apps/key.yaml': secret('key') },
      { 'cluster/apps.yaml': after ?? before, 'apps/key.yaml': null },
    );
    const found = lost.map(() => 'missing-secret web apps/web.yaml');
    expect(await check(root)).toEqual({ status: found.length, found });
  });

  const applicationSet = (syncPolicy) => {
    const template = { metadata: { name: '{{name}}' }, spec: argo().spec };
    const spec = { generators: [{ list: { elements: [{ name: 'apps' }] } }], template, syncPolicy };
    return object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', { spec });
  };

  it.each([
    ['a Kustomization that prunes', flux({ prune: true }), true, true],
    ['a Kustomization that its parent does not prune', flux({ prune: true }), false, false],
    ['a Kustomization that does not prune', flux({ prune: false }), true, false],
    ['a Kustomization that orphans', flux({ prune: true, deletionPolicy: 'Orphan' }), true, false],
    ['a Kustomization that deletes', flux({ prune: false, deletionPolicy: 'Delete' }), true, true],
    ['an Application without the finalizer', argo({ prune: true }), true, false],
    ['an Application with the finalizer', argoWith(), true, true],
    ['an Application that keeps its objects', argoWith('Delete=false'), true, false],
    ['an Application that only guards against pruning', argoWith('Prune=false'), true, true],
    ['a suspended Kustomization', flux({ prune: true, suspend: true }), true, false],
    ['an ApplicationSet', applicationSet({}), true, true],
    ['an ApplicationSet that preserves', applicationSet({ preserveResourcesOnDeletion: true }), true, false],
  ])('follows the removal of %s', async (_, resource, prune, isDeleted) => {
    const root = changed(
      {
        'cluster/root.yaml': fluxKustomization('root', './gitops', { prune }),
        'gitops/apps.yaml': resource,
        'gitops/web.yaml': app('web'),
        'apps/key.yaml': secret('key'),
      },
      { 'gitops/apps.yaml': null },
    );
    const { changes } = await read(root, ['cluster'], { base: 'main' });
    expect(changes.flatMap(({ deleted }) => deleted).some(({ raw }) => raw.kind === 'Secret')).toBe(isDeleted);
  });

  it.each([
    ['Prune=true', 'Prune=false', 'apps/key.yaml', true],
    ['Delete=false', 'Validate=false', 'gitops/apps.yaml', false],
    ['Prune=false', 'Validate=false', 'gitops/apps.yaml', true],
  ])("heeds an object's %s beside its Application's %s, when %s goes", async (own, general, removed, isDeleted) => {
    const metadata = { annotations: { 'argocd.argoproj.io/sync-options': own } };
    const root = changed(
      {
        'cluster/root.yaml': fluxKustomization('root', './gitops', { prune: true }),
        'gitops/apps.yaml': argoWith(general),
        'gitops/web.yaml': app('web'),
        'apps/db.yaml': app('db'),
        'apps/key.yaml': object('v1', 'Secret', 'key', {}, metadata),
      },
      { [removed]: null },
    );
    const { changes } = await read(root, ['cluster'], { base: 'main' });
    expect(changes.flatMap(({ deleted }) => deleted).some(({ raw }) => raw.kind === 'Secret')).toBe(isDeleted);
  });

  it('does not count as deleted what moves to another change, unless that had its own', async () => {
    const deletedFrom = async (before, after) => {
      const root = changed({ 'a/web.yaml': WEB['web.yaml'], 'a/key.yaml': secret('key'), ...before }, after);
      const { changes } = await read(root, ['a', 'b'], { base: 'main', separately: true });
      return changes.flatMap(({ deleted }) => deleted.map(nameOf));
    };
    const inOther = { 'b/key.yaml': secret('key') };
    expect(await deletedFrom({ 'b/db.yaml': app('db') }, { 'a/key.yaml': null, ...inOther })).toEqual([]);
    expect(await deletedFrom(inOther, { 'a/key.yaml': null })).toEqual(['Secret key']);
  });

  it('reports a deleted Secret beside a remote chart, unless the chart is told something new', async () => {
    const release = (values) => ({
      ...helmRelease('db', { chart: 'db', sourceRef: { kind: 'HelmRepository', name: 'charts' } }, { values }),
      metadata: { name: 'db' },
    });
    const root = changed({ ...WEB, 'db.yaml': release({}) }, { 'key.yaml': null });
    expect((await check(root)).found).toContain('missing-secret web web.yaml');
    write(root, { 'db.yaml': release({ createSecret: true }) });
    expect(await check(root)).toEqual({ status: 0, found: [] });
  });

  it('takes what it deletes out of the cluster view', async () => {
    const ingress = (name) => daemonSet(name, { container: { ports: [{ containerPort: 80, hostPort: 80 }] } });
    const cluster = join(folderWith({ 'cluster.yaml': yaml(node('a'), ingress('old')) }), 'cluster.yaml');
    const flags = ['--cluster', cluster, '--assume-complete'];
    const root = changed({ 'old.yaml': ingress('old') }, { 'new.yaml': ingress('new') });
    expect((await check(root, ...flags)).found).toContain('host-port-conflict new new.yaml');
    write(root, { 'old.yaml': null });
    expect(await check(root, ...flags)).toEqual({ status: 0, found: [] });
  });

  it('does not take what can no longer be read for deleted', async () => {
    const root = changed(WEB, { 'key.yaml': 'apiVersion: v1\nkind: Secret\ndata: [' });
    expect((await read(root, ['.'], { base: 'main' })).changes[0].deleted).toEqual([]);
  });

  it('does not count a moved file as a change', async () => {
    expect(await check(changed(WEB, { 'key.yaml': null, 'keys/key.yaml': secret('key') }))).toEqual({
      status: 0,
      found: [],
    });
  });

  it('follows Flux at both revisions, and pairs a renamed cluster with its old self', async () => {
    const sync = fluxKustomization('apps', './apps', { targetNamespace: 'shop' });
    const root = changed(
      { 'clusters/a/apps.yaml': sync, 'apps/web.yaml': app('web'), 'apps/key.yaml': secret('key') },
      { 'clusters/a': null, 'clusters/b/apps.yaml': sync, 'apps/key.yaml': null },
    );
    const { changes } = await read(root, ['clusters'], { base: 'HEAD' });
    expect(changes.map(({ base, deleted }) => [base.objects.length, deleted.map(nameOf)])).toEqual([
      [3, ['Secret shop/key']],
    ]);
    expect(changes[0].deleted[0].locate('metadata.name')).toMatchObject({ file: join(root, 'apps/key.yaml'), line: 4 });
  });

  it('takes a path that only one of the revisions has', async () => {
    const root = changed(WEB, { 'key.yaml': null, 'new.yaml': app('new') });
    const { changes, problems } = await read(root, ['key.yaml', 'new.yaml', 'never.yaml'], { base: 'HEAD' });
    expect(changes.map(({ objects, deleted }) => [objects.map(nameOf), deleted.map(nameOf)])).toEqual([
      [['Deployment new'], ['Secret key']],
    ]);
    expect(problems).toEqual(['never.yaml: no such file or folder']);
  });

  it('does not blame a branch for what was merged after it began', async () => {
    const root = changed(WEB, {});
    git(root, 'branch', 'work');
    write(root, { 'later.yaml': secret('later') });
    commit(root);
    git(root, 'switch', '--quiet', 'work');
    expect((await read(root, ['.'], { base: 'main' })).changes[0].deleted).toEqual([]);
  });

  it('lets a file that was already broken pass as not checked', async () => {
    const broken = 'apiVersion: v1\nkind: Pod\nspec: [';
    const { problems, gaps } = await read(changed({ 'old.yaml': broken }, { 'new.yaml': broken }), ['.'], {
      base: 'main',
    });
    expect(problems).toEqual([expect.stringMatching(/^new\.yaml/)]);
    expect(gaps).toEqual([expect.stringContaining('already broken at main')]);
  });

  it('reads links, odd names and files that an archive would leave out', async () => {
    const root = repository({
      '.gitattributes': '* export-ignore',
      'common/a key\té.yaml': secret('key'),
      'apps/web.yaml': app('web'),
    });
    symlinkSync('../common', join(root, 'apps/common'));
    commit(root);
    const { changes } = await read(root, ['apps'], { base: 'main' });
    expect(changes[0].base.objects.map(nameOf)).toEqual(['Secret key', 'Deployment web']);
  });

  it('touches neither the work tree nor the index', async () => {
    const root = changed(WEB, { 'key.yaml': null, 'new.yaml': app('new') });
    const status = git(root, 'status', '--porcelain', '--ignored');
    const index = readFileSync(join(root, '.git/index'));
    await read(root, ['.'], { base: 'main' });
    expect(readFileSync(join(root, '.git/index'))).toEqual(index);
    expect(git(root, 'status', '--porcelain', '--ignored')).toBe(status);
  });

  it.each(['nowhere', '--output=written'])('names the revision %s that git does not know', async (base) => {
    await expect(read(changed(WEB, {}), ['.'], { base })).rejects.toThrow(`--base ${base}: git knows no such revision`);
  });

  it('needs a repository', async () => {
    const folder = folderWith({ 'web.yaml': yaml(app('web')) });
    await expect(read(folder, ['.'], { base: 'main' })).rejects.toThrow('git repository');
  });
});
