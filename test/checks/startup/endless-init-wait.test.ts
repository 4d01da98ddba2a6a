import { describe, expect, it } from 'vitest';
import { evaluated, verdicts } from '../../support/cluster.js';
import { container, deployment, job, object, ownedBy, pod, runningPod, statefulSet } from '../../support/objects.js';
import { custom, findingOf, reasonsOf, service, verdictsOf } from '../references/support.js';

const CERTAIN = ['certain endless-init-wait'];
const POSSIBLE = ['possible endless-init-wait'];

const init = (script, fields = {}) => container({ name: 'wait', command: ['sh', '-c', script], ...fields });
const awaiting = (...probes) => ({
  initContainers: [init(probes.map((probe) => `until ${probe}; do sleep 1; done`).join('\n'))],
});
const web = (probe, spec = {}) => deployment('web', { ...awaiting(probe), ...spec });
const headless = (spec = {}, metadata?) => service('db', { clusterIP: 'None', ...spec }, metadata);
const published = headless({ publishNotReadyAddresses: true });
const set = (spec, fields = {}) => statefulSet('db', spec, { serviceName: 'db', replicas: 3, ...fields });
const full = (pod) => `${pod}.db.shop.svc.cluster.local`;

describe("the pod's own name", () => {
  it.each([
    'nslookup $(hostname).db',
    'nslookup $HOSTNAME.db.shop',
    `nslookup ${full('$HOSTNAME')}`,
    'nslookup $(hostname -f)',
    'nslookup db-0.db',
    'getent hosts $HOSTNAME.db.shop.svc',
    'nslookup db',
  ])('is there only if unready addresses are published: %s', (probe) => {
    expect(verdictsOf([set(awaiting(probe)), headless()])).toEqual(CERTAIN);
    expect(verdictsOf([set(awaiting(probe)), published])).toEqual([]);
  });

  it('gets the field, the symptom and the fix', () => {
    expect(findingOf(set(awaiting('nslookup $(hostname).db')), headless())).toMatchObject({
      field: 'spec.template.spec.initContainers[0]',
      message: expect.stringContaining("db-0.db, the pod's own name"),
      symptom: expect.stringContaining('Init:0/1'),
      fix: expect.stringContaining('publishNotReadyAddresses: true'),
      curable: false,
    });
  });

  it('is not published by the old annotation', () => {
    const annotations = { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': 'true' };
    expect(verdictsOf([set(awaiting('nslookup $(hostname).db')), headless({}, { annotations })])).toEqual(CERTAIN);
  });

  it.each([`getent hosts ${full('$HOSTNAME')}`, 'ping -c1 $(hostname -f)', 'getent hosts $HOSTNAME'])(
    'is in /etc/hosts: %s',
    (probe) => expect(verdictsOf([set(awaiting(probe)), headless()])).toEqual([]),
  );

  it.each([
    ['nothing listens', set(awaiting('nc -z $HOSTNAME.db 5432')), published],
    ['gets no DNS record', set(awaiting('nslookup $HOSTNAME.db'), { serviceName: 'other' }), published],
    ['gets no DNS record', deployment('db', { ...awaiting('nslookup $HOSTNAME.db'), subdomain: 'db' }), published],
    [
      'does not select',
      set(awaiting('nslookup $HOSTNAME.db')),
      headless({ publishNotReadyAddresses: true, selector: { a: 'b' } }),
    ],
  ])('stalls even when published: %s (%#)', (words, workload, governing) => {
    expect(findingOf([workload, governing]).message).toContain(words);
  });

  it.each([
    pod('db', { ...awaiting('nslookup $HOSTNAME.db'), hostname: 'one', subdomain: 'db' }),
    job('db', { ...awaiting('nslookup $HOSTNAME.db'), subdomain: 'db' }, { completionMode: 'Indexed', completions: 2 }),
  ])('of a $kind with a subdomain works the same way', (workload) => {
    expect(verdictsOf([workload, headless()])).toEqual(CERTAIN);
    expect(verdictsOf([workload, published])).toEqual([]);
  });
});

describe("a peer's name", () => {
  const parallel = { podManagementPolicy: 'Parallel' };
  const member = (name, spec) =>
    pod(name, { ...spec, hostname: name, subdomain: 'db' }, { labels: { app: 'db' }, ...ownedBy(set({})) });

  it('needs Parallel and unready addresses, if the peer is a later one', () => {
    const spec = awaiting('nslookup db-2.db');
    expect(findingOf([set(spec), published]).message).toContain('db-2 is created only after');
    expect(verdictsOf([set(spec, parallel), headless()])).toEqual(CERTAIN);
    expect(verdictsOf([set(spec, parallel), published])).toEqual([]);
  });

  it('must be within the replicas', () => {
    expect(findingOf([set(awaiting('nslookup db-3.db'), parallel), published]).message).toContain('has no pod db-3');
    expect(verdictsOf([set(awaiting('nslookup db-3.db'), { ...parallel, ordinals: { start: 1 } }), published])).toEqual(
      [],
    );
  });

  it('can be awaited through the resolver by all, but not by each for the others', () => {
    const [first, second] = ['db-0', 'db-1'].map((name) => `getent hosts ${full(name)}`);
    expect(verdictsOf([set(awaiting(second), parallel), headless()])).toEqual([]);
    expect(verdictsOf([set(awaiting(first, second), parallel), headless()])).toEqual(CERTAIN);
    expect(verdictsOf([set(awaiting(first, second), parallel), published])).toEqual([]);
  });

  it('is fine when the first pod skips the wait', () => {
    const script = '[ "$HOSTNAME" = db-0 ] || until nc -z db-0.db 5432; do sleep 1; done';
    expect(verdictsOf([set({ initContainers: [init(script)] }), headless()])).toEqual([]);
  });

  it("is evaluated for one of the set's Pods by its ordinal", () => {
    const [later, earlier] = [awaiting('nslookup db-2.db'), awaiting(`getent hosts ${full('db-0')}`)];
    expect(verdictsOf(member('db-0', later), [set(later), published])).toEqual(CERTAIN);
    const starting = [set(earlier, parallel), member('db-0', earlier), headless()];
    expect(verdictsOf(member('db-1', earlier), starting)).toEqual([]);
  });
});

describe('a Service that is absent', () => {
  const payments = object('v1', 'Namespace', 'payments');

  it.each(['db', 'db.shop', 'db.payments', 'db.elsewhere.svc', 'db.shop.svc.cluster.local.', full('db-0')])(
    '%s',
    (host) => {
      expect(findingOf(web(`nslookup ${host}`), payments)).toMatchObject({ certainty: 'certain', curable: true });
    },
  );

  it.each([
    ['a host outside the cluster', web('nc -z db.example.com 5432')],
    ['a name in no known namespace', web('nc -z example.com 443')],
    ['localhost', web('nc -z localhost 15021')],
    ['the API server', web('nc -z kubernetes.default.svc 443')],
    ['a host alias', web('nc -z db 5432', { hostAliases: [{ ip: '10.0.0.9', hostnames: ['db'] }] })],
    ["the node's resolver", web('nc -z db 5432', { hostNetwork: true })],
    ['another search domain', web('nc -z db 5432', { dnsConfig: { searches: ['corp.example'] } })],
    [
      'a wait that gives up',
      deployment('web', { initContainers: [init('for i in 1 2; do nc -z db 1 && break; sleep 1; done')] }),
    ],
    ['a wait in the main container', deployment('web', { container: awaiting('nc -z db 1').initContainers[0] })],
  ])('is not what %s means', (_, workload) => {
    expect(verdictsOf(workload)).toEqual([]);
  });

  it('may be named by a literal env value', () => {
    const env = [{ name: 'HOST', value: 'postgres' }];
    const workload = deployment('web', { initContainers: [init('until pg_isready -h $HOST; do :; done', { env })] });
    expect(findingOf(workload, service('postgress')).fix).toContain('wait for postgress');
  });

  it("may be an operator's to make", () => {
    expect(verdictsOf([web('nc -z db-rw 5432'), custom('postgresql.cnpg.io/v1', 'Cluster', 'db', {})])).toEqual(
      POSSIBLE,
    );
  });

  it('is not checked without a cluster, unless the change has a near miss', () => {
    const evaluation = evaluated(web('nc -z db 5432'), [], { complete: false });
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('endless-init-wait', evaluation)).toHaveLength(1);
    expect(verdictsOf([web('nc -z postgres 1'), service('postgresql')], [], { complete: false })).toEqual(POSSIBLE);
    expect(verdictsOf([web('nc -z api 1'), service('app')], [], { complete: false })).toEqual([]);
  });
});

describe('a Service that exists', () => {
  const client = web('nc -z db 5432');

  it.each([
    ['selects no pod', [service('db'), deployment('other')], CERTAIN],
    ['selects a workload', [service('db'), deployment('db')], []],
    ['selects a running pod', [service('db'), runningPod('db', 'a')], []],
    ['selects a workload that is scaled to zero', [service('db'), deployment('db', {}, { replicas: 0 })], POSSIBLE],
    [
      'selects a label that is set later',
      [service('db', { selector: { app: 'db', role: 'leader' } }), set({})],
      POSSIBLE,
    ],
    ["may select an operator's pods", [service('db'), custom('example.com/v1', 'Database', 'main', {})], POSSIBLE],
    ['has no selector', service('db', { selector: undefined }), []],
    ['is an ExternalName', service('db', { type: 'ExternalName', externalName: 'db.example.com' }), []],
    ['spans clusters', service('db', {}, { annotations: { 'service.cilium.io/global': 'true' } }), []],
  ])('and %s', (_, cluster, expected) => {
    expect(verdictsOf(client, cluster)).toEqual(expected);
  });

  it('is in DNS without pods, unless it is headless', () => {
    expect(verdictsOf(web('nslookup db'), service('db'))).toEqual([]);
    expect(verdictsOf(web('nslookup db'), headless())).toEqual(CERTAIN);
  });

  it('may have pods that the view does not cover', () => {
    expect(verdictsOf(client, service('db'), { complete: false })).toEqual([]);
    expect(verdictsOf(client, [service('db'), runningPod('other', 'a')], { complete: false })).toEqual(POSSIBLE);
  });
});

describe('a cycle', () => {
  const link = (name, next) => [deployment(name, next ? awaiting(`nc -z ${next} 80`) : {}), service(name)];

  it('is reported for each workload on it, and not for one that only leads to it', () => {
    const { findings } = evaluated([link('a', 'b'), link('b', 'c'), link('c', 'a'), link('outside', 'a')]);
    expect(findings.map(({ object, certainty }) => `${certainty} ${object.name}`).sort()).toEqual([
      'certain a',
      'certain b',
      'certain c',
    ]);
    expect(findings.find(({ object }) => object.name === 'a').message).toContain(
      'Deployment shop/b, which waits for Deployment shop/c',
    );
  });

  it('may be closed by one workload, or be one workload', () => {
    expect(verdictsOf(link('a', 'b'), link('b', 'a'))).toEqual(CERTAIN);
    expect(verdictsOf(link('a', 'a'))).toEqual(CERTAIN);
  });

  it('is not a chain, nor a ring that a ready pod or a second workload breaks', () => {
    expect(verdictsOf([link('a', 'b'), link('b', 'c'), link('c')])).toEqual([]);
    const ring = [link('a', 'b'), link('b', 'a')];
    expect(verdictsOf(ring, runningPod('a', 'node'))).toEqual([]);
    expect(verdictsOf([ring, pod('spare', {}, { labels: { app: 'b' } })])).toEqual([]);
  });
});

it('a plain init container must exit, and a sidecar need not', () => {
  const running = (fields) => deployment('web', { initContainers: [init('tail -F /var/log/app.log', fields)] });
  expect(findingOf(running())).toMatchObject({
    certainty: 'certain',
    fix: expect.stringContaining('restartPolicy: Always'),
  });
  expect(verdictsOf(running({ restartPolicy: 'Always' }))).toEqual([]);
});
