import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { makeCertificates } from '../../../src/webhook/certificates/issue.js';
import { openCertificates } from '../../../src/webhook/certificates/source.js';
import { folderWith, run } from '../../support/cli.js';
import { HOST, handshakeFault, recordingLog } from './support.js';

const [first, second] = await Promise.all([makeCertificates([HOST]), makeCertificates([HOST])]);

function filesOf({ cert, key }) {
  const folder = folderWith({ 'tls.crt': cert, 'tls.key': key });
  return { tlsCert: join(folder, 'tls.crt'), tlsKey: join(folder, 'tls.key') };
}

describe('supplied files', () => {
  it('keeps the last good pair through a half-written change, then serves the new one', async () => {
    const files = filesOf(first);
    const log = recordingLog();
    const source = await openCertificates(files, { log, pollMs: 5 });
    onTestFinished(() => source.stop());
    const seen = [];
    source.onChange(() => seen.push(source.current().cert));

    writeFileSync(files.tlsCert, second.cert);
    await vi.waitUntil(() => log.lines.some(({ cause }) => cause?.includes('does not belong')), 30_000);
    expect(await handshakeFault(source.current(), first.ca)).toBeUndefined();

    writeFileSync(files.tlsKey, second.key);
    await vi.waitUntil(() => seen.length > 0, 30_000);
    expect(seen).toEqual([second.cert]);
    expect(await handshakeFault(source.current(), second.ca)).toBeUndefined();
    expect(await handshakeFault(source.current(), first.ca)).toBe('UNABLE_TO_VERIFY_LEAF_SIGNATURE');
  });

  it.each([
    ['the certificate is not a PEM certificate', () => filesOf({ cert: first.key, key: first.cert })],
    ['the key is not an unencrypted PEM private key', () => filesOf({ cert: first.cert, key: '' })],
    ['the key does not belong to the certificate', () => filesOf({ cert: first.cert, key: second.key })],
    ['absent.key: no such file', () => ({ ...filesOf(first), tlsKey: 'absent.key' })],
    ['must be given together', () => ({ tlsCert: 'tls.crt' })],
    ['--managed-tls needs a cluster', () => ({ managedTls: 'podflight' })],
    ['absent/ca.crt: no such file', () => ({ writeCa: 'absent/ca.crt' })],
  ])('refuses to start: %s', async (message, options) => {
    await expect(openCertificates(options(), { log: recordingLog() })).rejects.toThrow(message);
  });
});

it('makes a throwaway certificate for localhost and the host, and writes its CA', async () => {
  const writeCa = join(folderWith({}), 'ca.crt');
  const source = await openCertificates({ host: 'dev.example', writeCa }, { log: recordingLog() });
  const faultFor = (name) => handshakeFault(source.current(), readFileSync(writeCa), name);
  expect(await faultFor('localhost')).toBeUndefined();
  expect(await faultFor('dev.example')).toBeUndefined();
  expect(await faultFor('other.example')).toBe('ERR_TLS_CERT_ALTNAME_INVALID');
});

it('certs/generate.mjs renews under the CA that it made first', async () => {
  const folder = join(folderWith({}), 'new');
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const generate = (...names) => run(process.execPath, ['certs/generate.mjs', '--folder', folder, ...names]);
  expect(await generate()).toMatchObject({ status: 0 });
  const ca = read('ca.crt');
  expect(await generate(HOST)).toMatchObject({ status: 0 });
  expect(await handshakeFault({ cert: read('tls.crt'), key: read('tls.key') }, ca)).toBeUndefined();
  expect(statSync(join(folder, 'ca.key')).mode & 0o077).toBe(0);
});
