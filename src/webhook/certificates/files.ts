import { readFile } from 'node:fs/promises';
import { fileError } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import { faultOf, type KeyPair } from './key-pair.js';
import { type CertificateSource, type Polling, pollingSource } from './serving.js';

export interface CertificateFiles {
  certFile: string;
  keyFile: string;
}

function read(file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: unknown) => {
    throw fileError(error, file);
  });
}

async function readPair({ certFile, keyFile }: CertificateFiles): Promise<KeyPair> {
  const pair = { cert: await read(certFile), key: await read(keyFile) };
  const fault = faultOf(pair);
  if (fault) throw new InputError(`cannot serve TLS with ${certFile} and ${keyFile}: ${fault}`);
  return pair;
}

/** The files are polled. The kubelet updates a mounted Secret by swapping symbolic links, which file watches miss. */
export async function openFiles(files: CertificateFiles, polling: Polling): Promise<CertificateSource> {
  return pollingSource(await readPair(files), () => readPair(files), polling);
}
