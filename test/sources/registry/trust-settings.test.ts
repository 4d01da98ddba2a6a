import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadTrust, trustFromCaFiles } from '../../../src/sources/registry/trust-settings.js';
import { folderWith } from '../../support/cli.js';
import { evaluated, verdicts } from '../../support/cluster.js';
import { node, object, pod } from '../../support/objects.js';
import { answer, CA, loopbackProber, makeCa, readerOf, startRegistry, startServer } from '../../support/registry.js';

const stranger = await makeCa('Stranger CA');

/** Evaluates a pod against real servers, under trust as a policy writes it. */
function evaluateUnder(settings, image, { files = {}, cluster = [node('a')], spec = {} } = {}) {
  const declared = { registries: loadTrust(settings, folderWith(files)) };
  const work = (images) => evaluated(pod('web', { container: { image }, ...spec }), cluster, { declared, images });
  return loopbackProber().withImages(work, { deadlineMs: 30_000, readObject: readerOf(cluster) });
}
const verdictsUnder = async (...args) => verdicts(await evaluateUnder(...args));

describe('declared trust', () => {
  test('holds for the registries that it names', async () => {
    const image = `${(await startRegistry()).host}/app:1`;
    const files = { 'ca.pem': `# a comment\n${stranger.cert}\n${CA.cert}` };
    expect(await verdictsUnder([{ host: '*.test', caFile: 'ca.pem' }], image, { files })).toEqual([]);
    expect(await verdictsUnder([{ host: '*.test', insecure: true }], image)).toEqual([]);
    expect(await verdictsUnder([{ host: '*.test' }], image)).toEqual(['certain untrusted-registry']);
    expect(await verdictsUnder([{ host: 'a.test', ca: CA.cert }], image)).toEqual(['possible untrusted-registry']);
  });

  test('and for the nodes that it selects', async () => {
    const image = `${(await startRegistry()).host}/app:1`;
    const settings = [{}, { nodeSelector: { pool: 'new' }, ca: CA.cert }];
    const cluster = ['old', 'new'].map((pool) => node(pool, { labels: { pool } }));
    const on = (nodeSelector) => verdictsUnder(settings, image, { cluster, spec: { nodeSelector } });
    expect(await on({ pool: 'new' })).toEqual([]);
    expect(await on({ pool: 'old' })).toEqual(['certain untrusted-registry']);
    expect(await on({})).toEqual(['possible untrusted-registry']);
  });

  test('a mirror may have what the registry lacks', async () => {
    const [origin, mirror] = [await startRegistry({}), await startRegistry()];
    const broken = await startServer((_, response) => answer(response, 500));
    const through = (mirrors, tag) => verdictsUnder([{ ca: CA.cert, mirrors }], `${origin.host}/app:${tag}`);
    expect(await through([broken.host, mirror.host], 1)).toEqual([]);
    expect(mirror.requests[0].url).toBe(`/v2/app/manifests/1?ns=${encodeURIComponent(origin.host)}`);
    expect(await through([mirror.host], 2)).toEqual(['certain image-not-found']);
    expect(await through([broken.host], 2)).toEqual(['possible image-not-found']);
    expect(await through([`https://localhost:${mirror.port}`], 1)).toEqual(['possible image-not-found']);
  });

  test("OpenShift's ConfigMap gives each registry its own CA", async () => {
    const { host, port } = await startRegistry();
    const settings = [{ caConfigMap: { namespace: 'shop', name: 'cas' } }];
    const holding = (key) => ({ cluster: [object('v1', 'ConfigMap', 'cas', { data: { [key]: CA.cert } })] });
    const image = `${host}/app:1`;
    expect(await verdictsUnder(settings, image, holding(`registry.test..${port}`))).toEqual([]);
    expect(await verdictsUnder(settings, image, holding('registry.test'))).toEqual(['certain untrusted-registry']);
    const unread = await evaluateUnder(settings, image);
    expect([unread.findings, unread.notChecked[0].reason]).toEqual([[], expect.stringContaining('shop/cas')]);
  });
});

describe('a certs.d folder', () => {
  const UNTRUSTED = ['certain untrusted-registry'];

  test.each([
    ['a loose CA', (host) => ({ [`${host}/ca.crt`]: CA.cert }), []],
    ['the other spelling of a port', (host) => ({ [`${host.replace(':', '_')}_/ca.crt`]: CA.cert }), []],
    ['a folder without the port', () => ({ 'registry.test/ca.crt': CA.cert }), UNTRUSTED],
    ['the default folder', () => ({ '_default/ca.crt': CA.cert }), []],
    [
      'a folder over the default',
      (host) => ({ '_default/ca.crt': CA.cert, [`${host}/a.crt`]: stranger.cert }),
      UNTRUSTED,
    ],
    [
      'hosts.toml over loose files',
      (host) => ({ [`${host}/a.crt`]: CA.cert, [`${host}/hosts.toml`]: 'ca = []' }),
      UNTRUSTED,
    ],
    ['skip_verify', (host) => ({ [`${host}/hosts.toml`]: `[host."https://${host}"]\nskip_verify = true` }), []],
    [
      "a CA by the node's path",
      (host) => ({
        [`${host}/hosts.toml`]: `server = "https://${host}"\nca = "/etc/containerd/certs.d/${host}/corp.pem"`,
        [`${host}/corp.pem`]: CA.cert,
      }),
      [],
    ],
  ])('with %s', async (_, layout, expected) => {
    const { host } = await startRegistry();
    const files = Object.fromEntries(Object.entries(layout(host)).map(([path, text]) => [`certs.d/${path}`, text]));
    expect(await verdictsUnder([{ certsDir: 'certs.d' }], `${host}/app:1`, { files })).toEqual(expected);
  });

  test.each([
    ['["pull", "resolve"]', []],
    ['["pull"]', UNTRUSTED],
  ])('with a mirror that has the capabilities %s', async (capabilities, expected) => {
    const [origin, mirror] = [await startRegistry(), await startRegistry(undefined, { tls: null })];
    const files = {
      [`certs.d/${origin.host}/hosts.toml`]: `[host."http://${mirror.host}"]\ncapabilities = ${capabilities}`,
    };
    expect(await verdictsUnder([{ certsDir: 'certs.d' }], `${origin.host}/app:1`, { files })).toEqual(expected);
  });

  test('with a server in place of the registry', async () => {
    const { host } = await startRegistry(undefined, { tls: null });
    const files = { 'certs.d/alias.test/hosts.toml': `server = "http://${host}"` };
    const evaluate = (tag) => verdictsUnder([{ certsDir: 'certs.d' }], `alias.test/app:${tag}`, { files });
    expect([await evaluate(1), await evaluate(2)]).toEqual([[], ['certain image-not-found']]);
  });
});

test.each([
  [{ caFile: 'none.pem' }, /none.pem does not exist/],
  [{ caFile: 'text.pem' }, /text.pem holds no PEM certificate/],
  [{ ca: '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----' }, /certificate 1 is malformed/],
  [{ mirrors: ['ftp://a.test'] }, /is not an http or https URL/],
  [{ certsDir: 'none' }, /none does not exist/],
  [{ certsDir: 'certs.d' }, /a.test\/hosts.toml: .*TOML/],
  [{ certsDir: 'certs.d', host: 'a.test' }, /cannot have a host/],
])('the setting %j is an error', (setting, message) => {
  const folder = folderWith({ 'text.pem': 'text', 'certs.d/a.test/hosts.toml': 'server = ' });
  expect(() => loadTrust([setting], folder)).toThrow(message);
});

test('--registry-ca declares trust only when it is given', () => {
  expect(trustFromCaFiles([])).toEqual([]);
  const [trust] = trustFromCaFiles([join(folderWith({ 'ca.pem': CA.cert + CA.key }), 'ca.pem')]);
  expect(trust).toEqual({ host: '*', ca: [expect.not.stringContaining('PRIVATE')] });
});
