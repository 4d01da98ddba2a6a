import { ProbeFailure } from './failure.js';
import { jsonOf, type Reply, type Transport } from './transport.js';

export interface Credential {
  username: string;
  password: string;
}

interface Challenge {
  scheme: string;
  parameters: Map<string, string>;
}

const MAX_TOKEN_BYTES = 64 * 1024;
const CHALLENGE_PART = /([\w-]+)(?:=(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;
const NO_OAUTH = new Set([400, 401, 404, 405]);

function parseChallenges(header: string): Challenge[] {
  const challenges: Challenge[] = [];
  for (const [, name = '', quoted, bare] of header.matchAll(CHALLENGE_PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) challenges.push({ scheme: name.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(name.toLowerCase(), value);
  }
  return challenges;
}

function basic({ username, password }: Credential): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The Authorization header that answers a 401, or undefined if none can be obtained. */
export async function answerChallenge(
  transport: Transport,
  refusal: Reply,
  repository: string,
  credential: Credential | undefined,
): Promise<string | undefined> {
  const challenges = parseChallenges(refusal.headers['www-authenticate'] ?? '');
  const bearer = challenges.find(({ scheme }) => scheme === 'bearer');
  if (!bearer) return credential && challenges.some(({ scheme }) => scheme === 'basic') ? basic(credential) : undefined;
  const realm = bearer.parameters.get('realm') ?? '';
  if (!URL.canParse(realm)) throw new ProbeFailure(`${refusal.host} named no valid token service`);
  const scopes = new Set([`repository:${repository}:pull`, ...(bearer.parameters.get('scope')?.split(' ') ?? [])]);
  const ask = { realm, service: bearer.parameters.get('service'), scopes: [...scopes] };
  const posted = credential && (await postForToken(transport, ask, credential));
  const reply = posted && !NO_OAUTH.has(posted.status) ? posted : await getToken(transport, ask, credential);
  return reply.status === 401 || reply.status === 403 ? undefined : `Bearer ${tokenIn(reply)}`;
}

interface TokenRequest {
  realm: string;
  service: string | undefined;
  scopes: readonly string[];
}

function postForToken(transport: Transport, ask: TokenRequest, { username, password }: Credential): Promise<Reply> {
  const grant: Record<string, string> = username
    ? { grant_type: 'password', username, password }
    : { grant_type: 'refresh_token', refresh_token: password };
  const form = { ...grant, scope: ask.scopes.join(' '), service: ask.service ?? '', client_id: 'podflight' };
  return transport.send({
    method: 'POST',
    url: new URL(ask.realm),
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams(form).toString(),
    maxBytes: MAX_TOKEN_BYTES,
  });
}

function getToken(transport: Transport, ask: TokenRequest, credential: Credential | undefined): Promise<Reply> {
  const url = new URL(ask.realm);
  if (ask.service) url.searchParams.append('service', ask.service);
  for (const scope of ask.scopes) url.searchParams.append('scope', scope);
  const authorization = credential && basic(credential);
  return transport.send({ method: 'GET', url, authorization, maxBytes: MAX_TOKEN_BYTES });
}

function tokenIn(reply: Reply): string {
  if (reply.status !== 200) throw new ProbeFailure(`the token service ${reply.host} answered ${reply.status}`);
  const answer = jsonOf(reply);
  const token = answer.access_token || answer.token;
  if (typeof token === 'string' && /^[!-~]+$/.test(token)) return token;
  throw new ProbeFailure(`the token service ${reply.host} gave no token`);
}
