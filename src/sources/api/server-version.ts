// Reads the API server's version. Upstream: k8s.io/apimachinery, pkg/version/types.go.

import { minorOf } from '../../kube/version.js';
import type { ApiClient, CallOptions } from './client.js';

interface VersionInfo {
  gitVersion?: string;
  emulationMinor?: string;
}

/** Such as `v1.34.3`. A server that emulates an older version follows the rules of that version. */
export async function readServerVersion(client: ApiClient, options?: CallOptions): Promise<string | undefined> {
  const { gitVersion, emulationMinor } = (await client.getPath<VersionInfo>('/version', options)) ?? {};
  const minor = minorOf(gitVersion);
  if (minor === undefined) return undefined;
  return emulationMinor && Number(emulationMinor) < minor ? `v1.${emulationMinor}.0` : gitVersion;
}
