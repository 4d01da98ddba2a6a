import type { ImageQuery, SecretNote, SecretProblem } from '../../checks/images/image-facts.js';
import {
  credentialKeyFit,
  type KeyFit,
  normaliseCredentialKey,
  PULL_SECRET_KEYS,
} from '../../kube/image-credentials.js';
import type { KubeObject } from '../../kube/types.js';
import { isMap } from '../../util/json.js';
import type { ObjectReader } from '../object-reader.js';
import type { Credential } from './authorization.js';

export interface Keyring {
  /** The credentials in the order in which the kubelet tries them. With none, it pulls anonymously. */
  credentials: Credential[];
  /** For each Secret, why it did not help if the pull is refused. */
  notes: SecretNote[];
}

interface Entry {
  key: string;
  credential: Credential;
}

const NEAREST_MISSES = ['other-path', 'other-port'] as const;
// Matches a value that SOPS encrypted, or that a tool has still to fill in.
const NOT_YET_A_VALUE = /^ENC\[|\$\{|\{\{ *\.|^<[\w:]/;

/** Reads the pod's pull Secrets and chooses from them as the kubelet does. */
export async function readKeyring({ reference, pullSecrets }: ImageQuery, read?: ObjectReader): Promise<Keyring> {
  if (!pullSecrets) return { credentials: [], notes: [] };
  const secrets = await Promise.all(
    pullSecrets.names.map(async (name) => {
      const secret = await read?.('Secret', pullSecrets.namespace, name).catch(() => undefined);
      return { name, entries: secret ? entriesOf(secret) : ('unread' as const) };
    }),
  );
  const fitOf = ({ key }: Entry): KeyFit => credentialKeyFit(key, reference);
  const all = secrets.flatMap(({ entries }) => (typeof entries === 'string' ? [] : entries));
  const wanted = all.some((entry) => fitOf(entry) === 'match') ? 'match' : 'hub-default';
  const chosen = all.filter((entry) => fitOf(entry) === wanted);
  chosen.sort((a, b) => Number(a.key < b.key) - Number(a.key > b.key));
  const problemOf = (entries: Entry[]): SecretProblem =>
    entries.some((entry) => chosen.includes(entry))
      ? 'refused'
      : (NEAREST_MISSES.find((miss) => entries.map(fitOf).includes(miss)) ?? 'other-host');
  return {
    credentials: chosen.map(({ credential }) => credential),
    notes: secrets.map(({ name, entries }) => ({
      name,
      problem: typeof entries === 'string' ? entries : problemOf(entries),
    })),
  };
}

function entriesOf(secret: KubeObject): Entry[] | SecretProblem {
  if (secret.sops) return 'unread';
  const key = PULL_SECRET_KEYS.get(String(secret.type));
  if (!key) return 'wrong-type';
  const [plain, encoded] = [secret.stringData, secret.data].map((data) => (isMap(data) ? data[key] : undefined));
  const written = plain ?? encoded;
  if (typeof written !== 'string' || written === '') return 'missing-key';
  if (NOT_YET_A_VALUE.test(written)) return 'unread';
  return decodeConfig(plain ? written : Buffer.from(written, 'base64').toString(), key === '.dockerconfigjson');
}

function decodeConfig(text: string, isNested: boolean): Entry[] | 'undecodable' {
  let config: unknown;
  try {
    config = JSON.parse(text);
  } catch {
    return 'undecodable';
  }
  const auths = isNested && isMap(config) ? (field(config, 'auths') ?? {}) : config;
  if (!isMap(auths)) return 'undecodable';
  const entries: Entry[] = [];
  for (const [key, value] of Object.entries(auths)) {
    const credential = credentialOf(value ?? {});
    if (!credential) return 'undecodable';
    entries.push({ key: normaliseCredentialKey(key), credential });
  }
  return entries;
}

// Go matches JSON field names in any case.
function field(object: Record<string, unknown>, name: string): unknown {
  return Object.entries(object).findLast(([key]) => key.toLowerCase() === name)?.[1];
}

function credentialOf(entry: unknown): Credential | undefined {
  if (!isMap(entry)) return undefined;
  const [auth, username, password] = ['auth', 'username', 'password'].map((name) => field(entry, name) ?? '');
  if (typeof auth !== 'string' || typeof username !== 'string' || typeof password !== 'string') return undefined;
  if (!auth) return { username, password };
  const login = Buffer.from(auth, 'base64').toString();
  const colon = login.indexOf(':');
  return colon < 0 ? undefined : { username: login.slice(0, colon), password: login.slice(colon + 1) };
}
