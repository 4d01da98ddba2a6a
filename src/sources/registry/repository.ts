import type { ImageReference } from '../../kube/image-reference.js';
import { answerChallenge, type Credential } from './authorization.js';
import { ProbeFailure } from './failure.js';
import { jsonOf, type Reply, type Transport } from './transport.js';

/** How a repository was reached. A later probe of the same image can reuse it. */
export interface Access {
  /** The root of the server's API, without a final slash. */
  apiRoot: string;
  isMirror: boolean;
  credential?: Credential;
  authorization?: string;
}

export interface Resolved {
  /** The digest of the content. Some servers do not send it. */
  digest?: string;
  /** Undefined if the server's Content-Type does not show it. */
  isIndex?: boolean;
}

const INDEX_TYPES = [
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.oci.image.index.v1+json',
];
const MANIFEST_TYPES = [
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.oci.image.manifest.v1+json',
];
const HEADERS = { accept: [...MANIFEST_TYPES, ...INDEX_TYPES, '*/*'].join(', ') };
const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && /^sha\d{3}:[a-f0-9]{64,128}$/.test(value);
}

/** Sends the same requests as containerd to one repository on one server. */
export class Repository {
  constructor(
    private readonly transport: Transport,
    readonly reference: ImageReference,
    private readonly access: Access,
  ) {}

  /** The tag or digest that a pull asks for. */
  get version(): string {
    return this.reference.digest ?? this.reference.tag ?? 'latest';
  }

  async resolve(): Promise<Resolved | 'not-found' | 'denied'> {
    const { digest } = this.reference;
    let reply = await this.request('HEAD', `manifests/${this.version}`);
    if (reply.status === 405) reply = await this.request('GET', `manifests/${this.version}`);
    if (reply.status === 404 && digest && (await this.request('HEAD', `blobs/${digest}`)).status === 200) {
      return { digest };
    }
    if (reply.status === 404) return 'not-found';
    if (reply.status === 401 || reply.status === 403) return 'denied';
    if (reply.status !== 200) throw new ProbeFailure(`${reply.host} answered ${reply.status}`);
    const told = reply.headers['docker-content-digest'];
    const [type = ''] = (reply.headers['content-type'] ?? '').split(';');
    const isIndex = INDEX_TYPES.includes(type) || (MANIFEST_TYPES.includes(type) ? false : undefined);
    return { digest: digest ?? (isDigest(told) ? told : undefined), isIndex };
  }

  async read(kind: 'manifests' | 'blobs', version: string): Promise<Record<string, unknown>> {
    const reply = await this.request('GET', `${kind}/${version}`);
    if (reply.status !== 200) throw new ProbeFailure(`${reply.host} answered ${reply.status} for the image's details`);
    return jsonOf(reply);
  }

  private async request(method: 'HEAD' | 'GET', path: string): Promise<Reply> {
    const { access, reference, transport } = this;
    const url = new URL(`${access.apiRoot}/${reference.repository}/${path}`);
    if (access.isMirror) url.searchParams.set('ns', reference.registry);
    const call = { method, url, headers: HEADERS, maxBytes: MAX_DOCUMENT_BYTES };
    const send = async (): Promise<Reply> => {
      const reply = await transport.send({ ...call, authorization: access.authorization });
      if (reply.status !== 401 || reply.host === url.host) return reply;
      // A redirect's target must not choose the token service, because that service receives the credential.
      throw new ProbeFailure(`${url.host} redirected to ${reply.host}, which wants a login`);
    };
    const reply = await send();
    if (reply.status !== 401) return reply;
    access.authorization = await answerChallenge(transport, reply, reference.repository, access.credential);
    return access.authorization ? send() : reply;
  }
}
