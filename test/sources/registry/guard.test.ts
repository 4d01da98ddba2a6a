// Only the decision is tested here: nothing in this file opens a connection.
import { expect, test } from 'vitest';
import { createEgressGuard } from '../../../src/sources/registry/guard.js';
import { proxyFor } from '../../../src/sources/registry/proxy.js';

const decide = (guard, addresses, host = 'registry.test') => createEgressGuard(guard)({ host, port: 443, addresses });

test.each([
  ['127.0.0.1', 'loopback'],
  ['127.200.0.9', 'loopback'],
  ['0.0.0.0', 'loopback'],
  ['::1', 'loopback'],
  ['::', 'loopback'],
  ['::ffff:127.0.0.1', 'loopback'],
  ['169.254.169.254', 'link-local'],
  ['::ffff:a9fe:a9fe', 'link-local'],
  ['64:ff9b::a9fe:a9fe', 'link-local'],
  ['fe80::1%eth0', 'link-local'],
  ['fd00:ec2::254', 'metadata'],
  ['100.100.100.200', 'metadata'],
])('%s is refused by default, even beside a harmless address or under an allowed name', (address, why) => {
  expect(decide({}, [address])).toContain(why);
  expect(decide({}, ['192.0.2.1', address])).toContain(why);
  expect(decide({ allow: ['*'] }, [address])).toContain(why);
});

test('private and public addresses are allowed by default', () => {
  expect(decide({}, ['10.0.0.1', '192.0.2.1', '2001:db8::1'])).toBeUndefined();
});

test('loopback can be opened without opening link-local addresses', () => {
  expect(decide({ allowLoopback: true }, ['127.0.0.1'])).toBeUndefined();
  expect(decide({ allow: ['127.0.0.1'] }, ['127.0.0.1'])).toBeUndefined();
  expect(decide({ allowLoopback: true }, ['169.254.0.1'])).toContain('link-local');
});

test('the deny list wins, and a name is refused before it is resolved', () => {
  expect(decide({ allow: ['*'], deny: ['*.test'] }, undefined)).toContain('deny list');
  expect(decide({ deny: ['registry.test'] }, undefined, 'registry.test.')).toContain('deny list');
  expect(decide({ allow: ['registry.test'], deny: ['10.0.0.0/8'] }, ['10.1.1.1'])).toContain('deny list');
  expect(decide({ deny: ['docker.io'] }, undefined, 'registry-1.docker.io')).toContain('deny list');
});

test('an allow list shuts out everything else', () => {
  expect(decide({ allow: ['other.test'] }, undefined)).toContain('allow list');
  expect(decide({ allow: ['registry.test:443'] }, ['192.0.2.1'])).toBeUndefined();
  const ranges = { allow: ['10.0.0.0/8'] };
  expect(decide(ranges, undefined)).toBeUndefined();
  expect(decide(ranges, ['10.1.1.1'])).toBeUndefined();
  expect(decide(ranges, ['10.1.1.1', '192.0.2.1'])).toContain('allow list');
  expect(decide(ranges, [])).toContain('allow list');
});

test.each(['10.0.0.0/33', 'a.test/path', '10.0.0.0/'])('the entry %s is an error', (entry) => {
  expect(() => createEgressGuard({ deny: [entry] })).toThrow(`"${entry}" is not`);
});

test.each([
  ['', 'a.test', true],
  ['*', 'a.test', false],
  ['b.test, A.test', 'a.test', false],
  ['a.test', 'x.a.test', false],
  ['a.test', 'xa.test', true],
  ['.a.test', 'a.test', true],
  ['.a.test', 'x.a.test', false],
  ['a.test:5000', 'a.test', true],
  ['10.0.0.0/8', '10.1.1.1', false],
  ['10.0.0.0/8,10.0.0.0/99', 'a.test', true],
  ['2001:db8::1', '[2001:db8::1]', false],
])('with NO_PROXY=%s, is %s proxied? %s', (NO_PROXY, host, isProxied) => {
  const proxy = proxyFor({ https_proxy: 'proxy.test:3128', NO_PROXY }, { host, port: 443 }, true);
  expect(proxy?.href).toBe(isProxied ? 'http://proxy.test:3128/' : undefined);
});
