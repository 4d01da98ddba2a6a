import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { credentialKeyFit, normaliseCredentialKey } from '../../src/kube/image-credentials.js';
import { hostMatches } from '../../src/kube/image-hosts.js';
import { pickPlatform } from '../../src/kube/image-platform.js';
import { imageReferenceOf, isLoopbackRegistry, parseImageReference } from '../../src/kube/image-reference.js';
import { unlessItHangs } from '../support/work.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const SEEDED = { seed: 4, numRuns: 2000 };

describe('image references', () => {
  test.each([
    ['nginx', 'docker.io/library/nginx:latest'],
    ['myreg/app:1', 'docker.io/myreg/app:1'],
    ['index.docker.io/nginx', 'docker.io/library/nginx:latest'],
    ['localhost:5000', 'docker.io/library/localhost:5000'],
    ['localhost/app', 'localhost/app:latest'],
    ['Registry/app', 'Registry/app:latest'],
    ['[fd00::1]:5000/a/b:V_1.x-y', '[fd00::1]:5000/a/b:V_1.x-y'],
    ['a.io/a__b/c---d/e.f', 'a.io/a__b/c---d/e.f:latest'],
    [`a.io/app:1@${DIGEST}`, `a.io/app@${DIGEST}`],
  ])('%s is %s', (text, canonical) => {
    expect(parseImageReference(text).canonical).toBe(canonical);
  });

  test.each([
    ['a.io/App', 'lower case'],
    ['Nginx', 'lower case'],
    ['app:', 'tag is empty'],
    ['app:1+2', 'its tag must'],
    ['app:-1', 'its tag must'],
    [`app:${'1'.repeat(129)}`, 'its tag must'],
    ['app:1:2', 'may hold only'],
    ['a.io/a___b', 'may hold only'],
    ['a.io//app', 'is empty'],
    ['/app:1', 'is empty'],
    ['a.io:port/app', 'its registry'],
    ['-a.io/app', 'its registry'],
    ['https://a.io/app', 'URL scheme'],
    ['app:1 ', 'white space'],
    ['app@sha256:abc', 'its digest'],
    [`app@${DIGEST.toUpperCase()}`, 'its digest'],
    ['a'.repeat(64), 'image ID'],
    [`a.io/${'a'.repeat(256)}`, 'longer than 255'],
  ])('%s is refused', (text, problem) => {
    expect(parseImageReference(text).problem).toContain(problem);
  });

  const pieces = fc.constantFrom('a', 'B', '0', '.', '_', '-', '/', ':', '@', '[', ']', ' ', 'localhost', DIGEST);
  const nearMisses = fc.array(pieces, { maxLength: 12 }).map((parts) => parts.join(''));

  test('any text gets an answer, and a canonical name reads as itself', () => {
    const property = fc.property(fc.oneof(nearMisses, fc.string({ unit: 'binary' })), (text) => {
      const parsed = parseImageReference(text);
      if (parsed.problem) expect(parsed.canonical).toBeUndefined();
      else expect(parseImageReference(parsed.canonical).canonical).toBe(parsed.canonical);
    });
    fc.assert(property, SEEDED);
  });

  test('a name that is built by the grammar gives back its parts', () => {
    const parts = fc.record({
      registry: fc.stringMatching(/^[a-z]{1,5}\.test(:[0-9]{1,4})?$/),
      repository: fc.stringMatching(/^[a-z0-9]{1,5}((\.|__|_|--|\/)[a-z0-9]{1,5}){0,4}$/),
      tag: fc.stringMatching(/^\w[\w.-]{0,20}$/),
    });
    const property = fc.property(parts, (made) => {
      expect(parseImageReference(`${made.registry}/${made.repository}:${made.tag}`)).toMatchObject({ ...made });
    });
    fc.assert(property, SEEDED);
  });

  test('answers for text that is too long for quadratic work to end', () => {
    const property = fc.property(nearMisses, nearMisses, (unit, tail) => {
      const text = ''.padEnd(2_000_000, unit || 'a') + tail;
      expect(unlessItHangs(() => parseImageReference(text))).toBeTypeOf('object');
    });
    fc.assert(property, { ...SEEDED, numRuns: 60, endOnFailure: true });
  });

  test('knows a loopback registry', () => {
    const own = ['localhost', 'localhost:5000', 'k3d.localhost:5000', '127.0.0.1:32000', '127.8.8.8', '[::1]:5000'];
    expect(own.filter(isLoopbackRegistry)).toEqual(own);
    expect(['localhost.example', '127.example', '[::11]', 'mylocalhost'].filter(isLoopbackRegistry)).toEqual([]);
  });
});

test.each([
  ['https://a.io/v1/', 'a.io/app', 'match'],
  ['a.io/v2/team', 'a.io/team/app', 'match'],
  ['a.io/team', 'a.io/team2/app', 'match'],
  ['a.io/team', 'a.io/other/app', 'other-path'],
  ['*.a.io', 'x.a.io/app', 'match'],
  ['*.a.io', 'a.io/app', 'other-host'],
  ['*.a.io', 'x.y.a.io/app', 'other-host'],
  ['a.io', 'a.io:5000/app', 'other-port'],
  ['a.io:443', 'a.io/app', 'other-port'],
  ['docker.io', 'nginx', 'match'],
  ['https://index.docker.io/v1/', 'nginx', 'hub-default'],
  ['registry-1.docker.io', 'nginx', 'other-host'],
])('the credential key %s against %s: %s', (key, image, fit) => {
  expect(credentialKeyFit(normaliseCredentialKey(key), imageReferenceOf(image))).toBe(fit);
});

test.each([
  ['*', 'a.io:5000', true],
  ['a.io', 'A.io:5000', true],
  ['a.io:443', 'a.io', true],
  ['a.io:5000', 'a.io', false],
  ['*.a.io', 'x.y.a.io', true],
  ['*.a.io', 'a.io', false],
  ['*.a.io', 'x.a.io.example', false],
  ['a*a', 'a', false],
])('the host pattern %s against %s: %s', (pattern, host, matches) => {
  expect(hostMatches(pattern, host)).toBe(matches);
});

test.each([
  ['amd64', ['arm64', '386', 'x86_64'], 'x86_64'],
  ['amd64', ['arm64', '386'], '386'],
  ['arm64', ['amd64', 'arm'], 'arm'],
  ['arm', ['arm64'], undefined],
])('a node of %s picks from %j: %s', (architecture, built, picked) => {
  const entries = built.map((each) => ({ platform: { os: 'linux', architecture: each } }));
  expect(pickPlatform(entries, { os: 'linux', architecture })?.platform.architecture).toBe(picked);
});
