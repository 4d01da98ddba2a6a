import { LRUCache } from 'lru-cache';
import type { FoundImage, ImageQuery } from '../../checks/images/image-facts.js';
import { type Platform, pickPlatform } from '../../kube/image-platform.js';
import { ProbeFailure } from './failure.js';
import { isDigest, type Repository, type Resolved } from './repository.js';

interface IndexEntry {
  digest: string;
  platform?: Platform;
}

/** What is kept of an index, or of a manifest and its config. */
type Content = { entries: readonly IndexEntry[] } | { platform?: Platform; user?: string };

const REMEMBERED_DIGESTS = 2048;
const MOST_INDEX_ENTRIES = 128;
const LONGEST_USER = 64;
const WORD = /^[\w.-]{1,32}$/;
const IMAGE_CONFIG = /^application\/vnd\.(oci\.image\.config|docker\.container\.image)\.v1\+json$/;

const fieldsOf = (value: unknown): Record<string, unknown> => Object(value) as Record<string, unknown>;
const isWord = (value: unknown): value is string => typeof value === 'string' && WORD.test(value);

/** Reads manifests and configs. A digest's content never changes, so each costs one GET. */
export class ContentReader {
  private readonly known = new LRUCache<string, Content>({ max: REMEMBERED_DIGESTS });

  async describe(
    repository: Repository,
    { digest }: Resolved,
    detail: NonNullable<ImageQuery['detail']>,
  ): Promise<FoundImage> {
    const content = await this.content(repository, digest);
    if (!('entries' in content)) {
      return {
        outcome: 'found',
        isIndex: false,
        platforms: content.platform && [content.platform],
        user: content.user,
      };
    }
    const { entries } = content;
    const stated = entries.flatMap(({ platform }) => platform ?? []);
    // Attestations are listed as unknown/unknown.
    const platforms = stated.length < entries.length ? undefined : stated.filter(({ os }) => os !== 'unknown');
    const entry = detail === 'platforms' ? undefined : pickPlatform(entries, detail.userOn);
    const chosen = entry && (await this.content(repository, entry.digest));
    return { outcome: 'found', isIndex: true, platforms, user: chosen && 'user' in chosen ? chosen.user : undefined };
  }

  private async content(repository: Repository, digest: string | undefined): Promise<Content> {
    if (!digest) return fetchContent(repository, repository.version);
    // The key includes the repository, so that one registry cannot supply the cached content of another's image.
    const key = `${repository.reference.registry}/${repository.reference.repository}@${digest}`;
    const content = this.known.get(key) ?? (await fetchContent(repository, digest));
    this.known.set(key, content);
    return content;
  }
}

async function fetchContent(repository: Repository, version: string): Promise<Content> {
  const { manifests, config } = await repository.read('manifests', version);
  if (Array.isArray(manifests)) return { entries: entriesOf(manifests) };
  const { digest, mediaType } = fieldsOf(config);
  if (!isDigest(digest) || !IMAGE_CONFIG.test(String(mediaType))) return {};
  const image = await repository.read('blobs', digest);
  const user = fieldsOf(image.config).User;
  return { platform: platformOf(image), user: typeof user === 'string' ? user.slice(0, LONGEST_USER) : '' };
}

function entriesOf(manifests: readonly unknown[]): IndexEntry[] {
  if (manifests.length > MOST_INDEX_ENTRIES) {
    throw new ProbeFailure(`the image's index has more than ${MOST_INDEX_ENTRIES} entries`);
  }
  return manifests.map(fieldsOf).map(({ digest, platform }) => {
    if (!isDigest(digest)) throw new ProbeFailure("the image's index is malformed");
    return { digest, platform: platformOf(fieldsOf(platform)) };
  });
}

function platformOf({ os, architecture, variant }: Record<string, unknown>): Platform | undefined {
  if (!isWord(os) || !isWord(architecture)) return undefined;
  return { os, architecture, variant: isWord(variant) ? variant : undefined };
}
