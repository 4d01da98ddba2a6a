// Rewrites every file that is derived from the source: npm run generate. The last step needs helm.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const runNode = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
const format = (file) => runNode('node_modules/@biomejs/biome/bin/biome', 'format', '--write', file);

async function importSource(files) {
  const outfile = 'node_modules/.cache/podflight/generate.mjs';
  const contents = files.map((file) => `export * from './src/${file}.ts';`).join('\n');
  await build({ stdin: { contents, resolveDir: '.' }, bundle: true, format: 'esm', packages: 'external', outfile });
  return import(pathToFileURL(outfile));
}

/** Editors offer these ids in a policy's `checks`. */
function writeCheckIds({ CHECKS }) {
  const file = 'policies/policy.schema.json';
  const schema = JSON.parse(readFileSync(file, 'utf8'));
  const names = new Set(['*', ...CHECKS.map(({ family }) => family), 'rules', ...CHECKS.map(({ id }) => id)]);
  const setting = { $ref: '#/definitions/checkSetting' };
  schema.definitions.checks.properties = Object.fromEntries([...names].map((name) => [name, setting]));
  writeFileSync(file, JSON.stringify(schema, null, 2).replace(/\{\s+("\$ref": "[^"]+")\s+\}/g, '{ $1 }'));
  format(file);
}

function writeReadKinds({ BUILT_IN_KINDS, FOLLOWED_CUSTOM_KINDS }) {
  const resources = [
    ...Object.values(BUILT_IN_KINDS).map(({ apiVersion, plural }) => [apiVersion.split('/').at(-2) ?? '', plural]),
    ...[...FOLLOWED_CUSTOM_KINDS].map(([kind, plural]) => [kind.slice(kind.indexOf('.') + 1), plural]),
  ];
  const lines = [...new Set(resources.map(([group]) => group))].sort().map((group) => {
    const plurals = resources.filter(([other]) => other === group).map(([, plural]) => plural);
    return `- { apiGroup: "${group}", resources: [${plurals.sort().join(', ')}] }\n`;
  });
  const notice = '# The kinds that podflight follows. `npm run generate` writes this file.\n';
  const file = 'manifests/chart/files/read-kinds.yaml';
  writeFileSync(file, notice + lines.join(''));
  format(file);
}

function writeWorkloadKinds({ BUILT_IN_WORKLOADS }) {
  const lines = BUILT_IN_WORKLOADS.map(
    ({ kind, resource, scalable = false }) => `- { kind: ${kind}, resource: ${resource}, scalable: ${scalable} }\n`,
  );
  const notice = '# The custom kinds that podflight reviews. `npm run generate` writes this file.\n';
  writeFileSync('manifests/chart/files/workload-kinds.yaml', notice + lines.join(''));
}

const source = await importSource(['checks/list', 'cluster/kinds', 'knowledge/workloads']);
writeFileSync('docs/checks.md', runNode('dist/podflight.js', 'explain', '-o', 'markdown'));
writeCheckIds(source);
writeReadKinds(source);
writeWorkloadKinds(source);
runNode('manifests/write-plain.mjs');
