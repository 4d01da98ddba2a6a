// Makes tls.crt and tls.key for localhost and the given names or addresses. An existing CA is kept.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const besideThis = (path) => fileURLToPath(new URL(path, import.meta.url));

// The server's own issuing code, which the package does not export.
async function loadIssuer() {
  const compiled = '../node_modules/.cache/podflight/issue.mjs';
  const entryPoints = [besideThis('../src/webhook/certificates/issue.ts')];
  await build({ entryPoints, outfile: besideThis(compiled), format: 'esm' });
  return import(compiled);
}

function save(stem, { cert, key }) {
  writeFileSync(`${stem}.key`, key, { mode: 0o600 });
  writeFileSync(`${stem}.crt`, cert);
  console.log(`wrote ${stem}.crt and ${stem}.key`);
}

async function generate() {
  const options = { folder: { type: 'string', default: besideThis('.') } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const { issueAuthority, issueLeaf } = await loadIssuer();
  mkdirSync(values.folder, { recursive: true });
  const ca = join(values.folder, 'ca');
  if (!existsSync(`${ca}.crt`)) save(ca, await issueAuthority());
  const authority = { cert: readFileSync(`${ca}.crt`, 'utf8'), key: readFileSync(`${ca}.key`, 'utf8') };
  save(join(values.folder, 'tls'), await issueLeaf(authority, ['localhost', '127.0.0.1', '::1', ...positionals]));
}

await generate().catch((error) => {
  console.error(`${error.message}\nusage: node certs/generate.mjs [--folder FOLDER] [NAME|ADDRESS]...`);
  process.exitCode = 2;
});
