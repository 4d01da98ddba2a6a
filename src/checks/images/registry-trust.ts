import type { Labels } from '../../kube/types.js';

/** How a node verifies one server. */
export interface ServerTrust {
  /** PEM bundles trusted besides the public roots. */
  ca?: readonly string[];
  /** The certificate is not verified, and plain HTTP is accepted. */
  insecure?: boolean;
}

export interface RegistryServer extends ServerTrust {
  /** The root of its API, such as `https://mirror.example/v2`. */
  url: string;
  /** The mirror lacks the capability `resolve`, so it is asked only for digests. */
  servesOnlyDigests?: true;
}

export interface ConfigMapName {
  namespace: string;
  name: string;
}

/**
 * The settings that nodes have for a registry. All entries that match a registry and a node are combined, and the node
 * is assumed to have no other settings.
 */
export interface RegistryTrust extends ServerTrust {
  /** A host with an optional port, or a pattern with `*`. */
  host: string;
  /** Hosts that are excluded from the pattern. */
  exceptHosts?: readonly string[];
  nodeSelector?: Labels;
  /**
   * A ConfigMap in OpenShift's format: each key is a registry's name, with `..` before a port, and holds a PEM bundle.
   */
  caConfigMap?: ConfigMapName;
  /** Tried in order, before the registry itself. */
  mirrors?: readonly RegistryServer[];
  /** A server that nodes use instead of the registry itself. */
  server?: RegistryServer;
  /** Nodes have their own credentials, so they may be able to pull even if the registry refuses podflight. */
  nodeCredentials?: boolean;
}
