import { resolve } from 'node:path';
import type { ConfigMapName, RegistryTrust } from '../../checks/images/registry-trust.js';
import type { Labels } from '../../kube/types.js';
import { caBundle, readCaFile } from './ca-bundle.js';
import { apiRoot, readCertsFolder } from './certs-folder.js';

/** What nodes trust, as it is written in a policy. */
export interface TrustSetting {
  /** By default, every registry. */
  host?: string;
  nodeSelector?: Labels;
  /** PEM text. */
  ca?: string;
  caFile?: string;
  /** A copy of containerd's `certs.d`, which names its own hosts. */
  certsDir?: string;
  caConfigMap?: ConfigMapName;
  insecure?: boolean;
  mirrors?: readonly string[];
  nodeCredentials?: boolean;
}

/** Reads the files that the settings name, relative to `folder`. Throws an error that names the cause. */
export function loadTrust(settings: readonly TrustSetting[], folder: string): RegistryTrust[] {
  return settings.flatMap(({ host, ca, caFile, certsDir, mirrors, ...rest }) => {
    if (host && certsDir) throw new Error('certsDir names its own hosts, so it cannot have a host');
    const bundles = [
      ...(ca ? [caBundle(ca, `the ca for ${host ?? 'every registry'}`)] : []),
      ...(caFile ? [readCaFile(resolve(folder, caFile))] : []),
    ];
    const stated: RegistryTrust = {
      ...rest,
      host: host ?? '*',
      ca: bundles,
      mirrors: mirrors?.map((address) => ({ url: apiRoot(address), ca: bundles, insecure: rest.insecure })),
    };
    const copied = certsDir ? readCertsFolder(resolve(folder, certsDir)) : [];
    return [stated, ...copied.map((entry) => ({ ...entry, nodeSelector: rest.nodeSelector }))];
  });
}

/** What `--registry-ca` declares: every node trusts the public roots and these CAs, for every registry. */
export function trustFromCaFiles(paths: readonly string[]): RegistryTrust[] {
  return paths.length ? [{ host: '*', ca: paths.map(readCaFile) }] : [];
}
