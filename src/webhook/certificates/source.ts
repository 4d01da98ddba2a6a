import { writeFile } from 'node:fs/promises';
import type { ApiClient } from '../../sources/api/client.js';
import { fileError } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import { openFiles } from './files.js';
import { makeCertificates } from './issue.js';
import { openManaged } from './managed.js';
import type { CertificateSource, Polling } from './serving.js';

export interface CertificateOptions {
  tlsCert?: string;
  tlsKey?: string;
  managedTls?: string;
  writeCa?: string;
}

export type { CertificateSource } from './serving.js';

type Options = CertificateOptions & { host?: string };

async function openThrowaway({ host = 'localhost', writeCa }: Options): Promise<CertificateSource> {
  const { ca, ...pair } = await makeCertificates([...new Set(['localhost', '127.0.0.1', '::1', host])]);
  if (writeCa) {
    await writeFile(writeCa, ca).catch((error: unknown) => {
      throw fileError(error, writeCa);
    });
  }
  return { current: () => pair, onChange: () => {}, stop: () => {} };
}

/** Resolves once there is a certificate to serve. */
export async function openCertificates(
  options: Options,
  deps: Polling & { client?: ApiClient },
): Promise<CertificateSource> {
  const { tlsCert: certFile, tlsKey: keyFile } = options;
  if (certFile && keyFile) return openFiles({ certFile, keyFile }, deps);
  if (certFile || keyFile) throw new InputError('--tls-cert and --tls-key must be given together');
  if (options.managedTls === undefined) return openThrowaway(options);

  const { client } = deps;
  if (!client?.namespace) {
    throw new InputError('--managed-tls needs a cluster and a namespace: run in a pod, or name both in --kubeconfig');
  }
  return openManaged({ client, namespace: client.namespace, name: options.managedTls }, deps);
}
