import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reviewOf } from '../../demo/webhook.mjs';
import { deployment, pod } from '../support/objects.js';
import { appOn, needing, secret, stuckPod } from './support.js';

const good = reviewOf(pod('web'));
const withRequest = (fields) => ({ ...good, request: { ...good.request, ...fields } });
const withSpec = (spec) => withRequest({ object: { ...pod('web'), spec } });

test.each([
  ['no body', '', 'the body is not an AdmissionReview'],
  ['cut short', JSON.stringify(good).slice(0, 90), 'the body is not a valid JSON object'],
  ['YAML', 'kind: AdmissionReview', 'the body is not a valid JSON object'],
  ['a list', [good], 'the body is not an AdmissionReview'],
  ['a bare Pod', pod('web'), 'the body is not an AdmissionReview'],
  ['v1beta1', { ...good, apiVersion: 'admission.k8s.io/v1beta1' }, 'apiVersion must be admission.k8s.io/v1'],
  ['no request', { ...good, request: null }, 'the AdmissionReview has no request'],
  ['no uid', withRequest({ uid: undefined }), 'request.uid must be a non-empty string'],
  ['an unknown operation', withRequest({ operation: 'create' }), 'request.operation must be CREATE, UPDATE'],
  ['no object', withRequest({ object: null }), 'request.object must be a Kubernetes object'],
  ['no old object', withRequest({ operation: 'UPDATE' }), 'request.oldObject must be a Kubernetes object'],
  ['a numeric namespace', withRequest({ namespace: 7 }), 'request.namespace must be a string'],
  ['dryRun as text', withRequest({ dryRun: 'false' }), 'request.dryRun must be true or false'],
  ['groups as text', withRequest({ userInfo: { groups: 'admins' } }), 'request.userInfo must have'],
  ['containers as a map', withSpec({ containers: { name: 'app' } }), 'request.object.spec.containers must be a list'],
])('%s gets a 400 that names the cause, and the next review its verdict', async (_name, body, cause) => {
  const { http, review, metric } = await appOn();
  const response = await http.post('/validate').type('json').send(body);
  expect([response.status, response.body.error]).toEqual([400, expect.stringContaining(cause)]);
  expect(await metric('bad_requests_total', { code: 400 })).toBe(1);
  expect((await review(stuckPod)).allowed).toBe(false);
});

test('refuses other methods, paths, types and encodings', async () => {
  const { http } = await appOn();
  await http.get('/validate').expect(405).expect('Allow', 'POST');
  await http.options('/healthz').expect(200).expect('Allow', 'GET, HEAD');
  await http.post('/').send(good).expect(404);
  await http
    .post('/mutate')
    .type('text')
    .send(JSON.stringify(good))
    .expect(415, /must be application\/json/);
  const zipped = gzipSync(JSON.stringify(good));
  await http
    .post('/validate')
    .type('json')
    .set('Content-Encoding', 'gzip')
    .send(zipped)
    .expect(415, /uncompressed/);
  const sendAs = (type) => http.post('/validate').set('Content-Type', type).send(JSON.stringify(good));
  await sendAs('application/json; charset=utf-16').expect(415, /UTF-8/);
  await sendAs('application/json-patch+json').expect(415, /must be application\/json/);
  await sendAs('Application/JSON; charset="UTF-8"').expect(200);
});

test('takes an update of the largest object, and refuses more than 7 MiB', async () => {
  const { http, review } = await appOn();
  const large = (mib) => deployment('web', {}, {}, { annotations: { note: 'x'.repeat(mib * 1024 * 1024) } });
  expect((await review(large(3), { operation: 'UPDATE', oldObject: large(3) })).allowed).toBe(true);
  await http
    .post('/validate')
    .send(reviewOf(large(7)))
    .expect(413, { error: 'the body is larger than 7 MiB' });
  expect((await review(stuckPod)).allowed).toBe(false);
});

test("neither answers nor logs a Secret's value, in a broken review or a sound one", async () => {
  const marker = btoa('hunter2');
  const db = secret('db', { password: marker });
  const { http, logs, review } = await appOn([db, deployment('web', needing('db'))]);
  const deletion = { operation: 'DELETE', oldObject: db };
  const broken = JSON.stringify(reviewOf(null, deletion)).replace(`${marker}"`, `${marker}"x`);
  const refused = await http.post('/validate').type('json').send(broken).expect(400);
  const answered = await review(null, deletion);
  expect(answered.warnings[0]).toContain('[deleting-in-use]');
  expect(JSON.stringify([refused.text, answered, logs])).not.toContain(marker.slice(-6));
});

function pathsIn(value, path = []) {
  const children = value && typeof value === 'object' ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])]);
}

test('any value in any place gets an answer or a 400', async () => {
  const { http } = await appOn();
  const container = { ...needing('db').container, ports: [{ hostPort: 80 }], resources: { requests: { cpu: '1' } } };
  const web = deployment('web', { container, nodeSelector: { zone: 'a' }, tolerations: [{ operator: 'Exists' }] });
  const sound = reviewOf(web, { operation: 'UPDATE', oldObject: deployment('web') });
  const values = fc.constantFrom(null, undefined, -1, 1e99, '', 'text', true, [], [null], {}, [[]]);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...pathsIn(sound)), values, async (path, value) => {
      const review = structuredClone(sound);
      path.slice(0, -1).reduce((parent, key) => parent[key], review)[path.at(-1)] = value;
      const { status, body } = await http.post('/validate').send(review);
      if (status === 200) expect(body.response.uid).toBe(review.request.uid);
      else expect([status, typeof body.error]).toEqual([400, 'string']);
    }),
    { seed: 1, numRuns: 150 },
  );
});
