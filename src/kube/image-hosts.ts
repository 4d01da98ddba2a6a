import { fitsWildcards } from '../util/wildcards.js';

/** Splits `host[:port]`. An IPv6 address keeps its brackets. */
export function splitHostPort(authority: string): { host: string; port?: string } {
  const colon = authority.lastIndexOf(':');
  if (colon <= authority.lastIndexOf(']')) return { host: authority };
  return { host: authority.slice(0, colon), port: authority.slice(colon + 1) };
}

/** Matches a host against a policy's pattern. `*` stands for any text. A pattern without a port matches every port. */
export function hostMatches(pattern: string, authority: string): boolean {
  if (pattern === '*') return true;
  const wanted = splitHostPort(pattern.toLowerCase());
  const { host, port = '443' } = splitHostPort(authority.toLowerCase());
  return fitsWildcards(wanted.host, host) && fitsWildcards(wanted.port ?? '*', port);
}
