// Builds the real Dockerfile with buildah. The lab has no route out, so the base image is a stand-in.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../../support/cli.js';
import { extra } from '../../support/extra.js';
import { labFile } from './commands.js';

const REPOSITORY = 'registry.lab:5000/podflight';
const BASE = 'registry.lab:5000/node:stand-in';

// buildah's default limits are higher than a container may set.
const LIMITS = ['--ulimit=nofile=4096:4096', '--ulimit=nproc=4096:4096'];

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' });
const isPushed = (image) =>
  spawnSync('skopeo', ['inspect', '--raw', '--tls-verify=false', `docker://${image}`]).status === 0;

/** The Node.js version that the Dockerfile names, its npm and a shell. npm reads only its cache. */
function pushBase() {
  const folder = mkdtempSync(join(tmpdir(), 'podflight-image-'));
  const [root, image] = [join(folder, 'root'), `${join(folder, 'oci')}:base`];
  const copy = (from, to = from) => cpSync(from, join(root, to), { recursive: true, dereference: true });
  try {
    copy(extra('bin/node'), 'usr/local/bin/node');
    copy(extra('lib/node_modules/npm'), 'usr/local/lib/npm');
    for (const library of run('ldd', extra('bin/node')).match(/\/\S+/g)) {
      copy(library, library.startsWith(extra('')) ? `usr/local/lib/${library.split('/').at(-1)}` : library);
    }
    for (const path of ['bin/sh', 'usr/bin/env']) copy('/bin/busybox', path);
    symlinkSync('../lib/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
    mkdirSync(join(root, 'tmp'));
    const registry = run('npm', 'config', 'get', 'registry').trim();
    const settings = [
      'PATH=/usr/local/bin:/bin',
      'npm_config_offline=true',
      'npm_config_cache=/cache',
      `npm_config_registry=${registry}`,
    ];
    run('umoci', 'init', '--layout', join(folder, 'oci'));
    run('umoci', 'new', '--image', image);
    run('umoci', 'insert', '--image', image, root, '/');
    run('umoci', 'config', '--image', image, ...settings.flatMap((setting) => ['--config.env', setting]));
    run('skopeo', 'copy', '-q', '--dest-tls-verify=false', `oci:${image}`, `docker://${BASE}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Builds the Dockerfile in `folder`, once in each lab. */
export function buildImage(tag = 'now', folder = ROOT) {
  const image = `${REPOSITORY}:${tag}`;
  if (!isPushed(image)) {
    if (!isPushed(BASE)) pushBase();
    const storage = ['--root', labFile('buildah'), '--runroot', labFile('buildah-run'), '--storage-driver', 'vfs'];
    const buildah = (command, ...args) => run(extra('bin/buildah'), ...storage, command, '--tls-verify=false', ...args);
    const cache = `${run('npm', 'config', 'get', 'cache').trim()}:/cache`;
    buildah(
      'build',
      '--isolation=chroot',
      ...LIMITS,
      '--volume',
      cache,
      '--build-arg',
      `NODE_IMAGE=${BASE}`,
      '--tag',
      image,
      folder,
    );
    buildah('push', image);
  }
  return { repository: REPOSITORY, tag };
}
