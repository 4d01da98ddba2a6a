import type { Platform } from '../../kube/image-platform.js';
import type { ImageReference } from '../../kube/image-reference.js';
import type { ConfigMapName, ServerTrust } from './registry-trust.js';

/** One way for a node to reach an image. */
export interface Route extends ServerTrust {
  /** Identifies the route: two routes with the same settings have the same key. */
  key: string;
  /** A mirror's API root. Absent for the registry that the image names. */
  url?: string;
  caConfigMaps?: readonly ConfigMapName[];
}

export interface ImageQuery {
  /** The image exactly as the pod spec writes it. */
  image: string;
  reference: ImageReference;
  route: Route;
  /** `revision` distinguishes Secrets that have the same names but different content. */
  pullSecrets?: { namespace: string; names: readonly string[]; revision?: string };
  /**
   * What to read besides whether the image exists: its platforms, or its user on one platform. Costs a manifest GET.
   */
  detail?: 'platforms' | { userOn: Platform };
}

export type TlsProblem = 'unknown-authority' | 'expired' | 'not-yet-valid' | 'wrong-name' | 'no-ip-name' | 'plain-http';

/** Why a pull Secret did not give access to the image. `unread` means that podflight could not read the Secret. */
export type SecretProblem =
  'unread' | 'wrong-type' | 'missing-key' | 'undecodable' | 'other-host' | 'other-port' | 'other-path' | 'refused';

export interface SecretNote {
  name: string;
  problem: SecretProblem;
}

export interface FoundImage {
  outcome: 'found';
  /** An index lets the node choose a platform. A single manifest is pulled whatever it was built for. */
  isIndex?: boolean;
  /** Absent if the query did not ask for it, or if the image suits any platform. */
  platforms?: readonly Platform[];
  /** The image's `User`, empty for root. Absent if the query did not ask for it, or the image lacks that platform. */
  user?: string;
}

/** A registry's answer about an image. */
export type ImageFacts =
  | FoundImage
  | { outcome: 'not-found'; secrets?: readonly SecretNote[] }
  | { outcome: 'denied'; secrets?: readonly SecretNote[] }
  | { outcome: 'untrusted'; problem: TlsProblem /** The issuer, date or names at fault. */; detail?: string }
  | { outcome: 'unavailable'; reason: string };

export interface ImageLookup {
  /** Answers synchronously, from what is already known. Undefined while the registry has not answered. */
  (query: ImageQuery): ImageFacts | undefined;
  /**
   * Whether answers are missing, and the work will run again once they have been awaited. Its present result is then
   * dropped, so it only has to ask for the images that it needs.
   */
  willRunAgain?(): boolean;
}
