// Small repositories of each shape, and short views of what podflight reads from them.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import express from 'express';
import { dump } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { readChanges } from '../../src/gitops/changes.js';
import { folderWith } from './cli.js';
import { deployment, object } from './objects.js';

export const OWN_URL = 'https://git.test/shop/fleet.git';

export const yaml = (...documents) => documents.map((document) => dump(document, { skipInvalid: true })).join('---\n');

export function git(root, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  return execFileSync('git', [...identity, ...args], { cwd: root, encoding: 'utf8', stdio: 'pipe' });
}

/** Strings are written as they are, objects and lists of objects as YAML, and null deletes. */
export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    if (content === null) rmSync(file, { recursive: true });
    else writeFileSync(file, typeof content === 'string' ? content : yaml(...[content].flat()));
  }
}

export function commit(root) {
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--allow-empty', '--message', 'Change');
}

/** A git repository that lasts as long as the test, in a folder of its own so that there is an outside. */
export function repository(files) {
  const root = join(folderWith({}), 'fleet');
  mkdirSync(root);
  write(root, files);
  git(root, 'init', '--quiet', '--initial-branch', 'main');
  git(root, 'remote', 'add', 'origin', OWN_URL);
  return root;
}

export const nameOf = ({ raw: { kind, metadata } }) =>
  `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;

/** Reads paths of a repository. `names` gives each change's objects, and `find` one object by that name. */
export async function read(root, paths = ['.'], options = {}) {
  const result = await readChanges(
    paths.map((path) => join(root, path)),
    options,
  );
  const short = (text) => text.replaceAll(`${root}/`, '').replaceAll(root, '.');
  const find = (name) => result.changes.flatMap(({ objects }) => objects).find((found) => nameOf(found) === name);
  return {
    ...result,
    names: Object.fromEntries(result.changes.map(({ name, objects }) => [short(name), objects.map(nameOf).sort()])),
    problems: result.errors.map(({ message }) => short(message)),
    gaps: result.notChecked.map(({ reason, flag }) => short(flag ? `${reason} [${flag}]` : reason)),
    skips: Object.fromEntries(result.skipped.map(({ file, reason }) => [short(file), short(reason)])),
    find,
    podOf: (name) => find(name).raw.spec.template.spec,
    where(name, field) {
      const { file, line } = find(name).locate(field);
      return `${relative(root, file)}${line ? `:${line}` : ''}`;
    },
  };
}

const NO_NAMESPACE = { namespace: undefined };

export const app = (name, spec = {}, fields = {}) => deployment(name, spec, fields, NO_NAMESPACE);
export const secret = (name, stringData = { key: 'value' }) =>
  object('v1', 'Secret', name, { stringData }, NO_NAMESPACE);
export const needsSecret = (name) => ({ container: { envFrom: [{ secretRef: { name } }] } });

const FLUX = { namespace: 'flux-system' };
const OWN_SOURCE = { kind: 'GitRepository', name: 'flux-system', ...FLUX };

export const fluxKustomization = (name, path, spec = {}) =>
  object(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    name,
    { spec: { path, sourceRef: OWN_SOURCE, ...spec } },
    FLUX,
  );
export const fluxSource = (kind, name, spec) => object('source.toolkit.fluxcd.io/v1', kind, name, { spec }, FLUX);
export const helmRelease = (name, chart, spec = {}) =>
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, {
    spec: { chart: { spec: { sourceRef: OWN_SOURCE, ...chart } }, ...spec },
  });

export const application = (name, source, spec = {}) => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'shop' };
  const fields = { spec: { source: source && { repoURL: OWN_URL, ...source }, destination, ...spec } };
  return object('argoproj.io/v1alpha1', 'Application', name, fields, { namespace: 'argocd' });
};

/** Serves on loopback for as long as the test lasts, and notes each request. */
async function serve(handler) {
  const requests = [];
  const server = express()
    .use((request, _response, next) => {
      requests.push(request.url);
      next();
    })
    .use(handler)
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

export const serveFiles = (folder) => serve(express.static(folder));

/** Serves a repository's commits under any name, by git's smart HTTP protocol. */
export function serveGit(root) {
  const uploadPack = (flags, input?) =>
    execFileSync('git', ['upload-pack', '--stateless-rpc', ...flags, root], { input });
  const routes = express.Router();
  routes.get(/\/info\/refs$/, (_request, response) => {
    const greeting = Buffer.from('001e# service=git-upload-pack\n0000');
    response.type('application/x-git-upload-pack-advertisement');
    response.send(Buffer.concat([greeting, uploadPack(['--advertise-refs'])]));
  });
  routes.post(/\/git-upload-pack$/, express.raw({ type: () => true }), (request, response) => {
    response.type('application/x-git-upload-pack-result').send(uploadPack([], request.body));
  });
  return serve(routes);
}
