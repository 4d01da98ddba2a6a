import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

// npm leaves the build tools out of a global install from a git URL, which is how pre-commit installs its hooks.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execSync(`npm ci ${flags.join(' ')}`, { stdio: ['ignore', process.stderr, process.stderr] });
}
const { build } = await import('esbuild');

// `check` needs these, and they load fastest from inside the bundle. p-limit brings yocto-queue with it.
const BUNDLED = ['@exodus/bytes', 'commander', 'js-yaml', 'p-limit', 'yocto-queue'];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const shared = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const runNode = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });

function licenceOf(name) {
  const file = readdirSync(`node_modules/${name}`).find((entry) => /^license$/i.test(entry));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, 'utf8')}`;
}

// CommonJS, which starts sooner. A module behind `import()` still runs only when it is asked for.
async function buildCommand() {
  await build({
    ...shared,
    entryPoints: { podflight: 'src/cli/main.ts' },
    outdir: 'dist',
    format: 'cjs',
    // Comments in the bundled libraries have characters that make Node hold the whole text at two bytes each.
    minifyWhitespace: true,
    lineLimit: 120,
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMeta.url' },
    banner: {
      js: `'use strict';const importMeta={get url(){return require('node:url').pathToFileURL(__filename).href}};`,
    },
  });
  writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
  writeFileSync('dist/THIRD-PARTY-LICENSES', BUNDLED.map(licenceOf).join('\n\n'));
  chmodSync('dist/podflight.js', 0o755);
}

async function buildLibrary() {
  const outdir = 'dist/library';
  await build({
    ...shared,
    entryPoints: ['src/index.ts'],
    outdir,
    format: 'esm',
    splitting: true,
    packages: 'external',
  });
  writeFileSync(`${outdir}/package.json`, '{ "type": "module" }\n');
  runNode(
    'node_modules/typescript/bin/tsc',
    '--declaration',
    '--emitDeclarationOnly',
    '--noCheck',
    '--outDir',
    `${outdir}/types`,
  );
}

rmSync('dist', { recursive: true, force: true });
await buildCommand();
await buildLibrary();
