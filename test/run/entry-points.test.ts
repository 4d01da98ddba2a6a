// One table of cases through the engine, the running webhook and the `check` command.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import jsonPatch from 'fast-json-patch';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { reviewOf, startWebhook } from '../../demo/webhook.mjs';
import { podflight } from '../support/cli.js';
import { ownedBy, replicaSet } from '../support/objects.js';
import { admitted, checked, policyDocument } from '../support/policy.js';
import { CASES, CLUSTER, POLICY } from './entry-point-cases.js';

const folder = mkdtempSync(join(tmpdir(), 'podflight-'));
let webhook: Awaited<ReturnType<typeof startWebhook>>;
let reported = [];

function saved(name, content) {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

beforeAll(async () => {
  const flags = [
    ...['--policy', saved('policy.json', policyDocument(POLICY))],
    ...['--cluster', saved('cluster.json', { apiVersion: 'v1', kind: 'List', items: CLUSTER }), '--assume-complete'],
  ];
  webhook = await startWebhook([...flags, '--no-probe-registries']);
  const files = CASES.map(([, object]) => saved(`${object.metadata.name}.json`, object));
  const result = await podflight(['check', ...files, '--separately', '--show-excused', '-o', 'json', ...flags]);
  expect(result).toMatchObject({ status: 1, stderr: '' });
  reported = result.json.findings;
}, 120_000);

afterAll(async () => {
  await webhook?.stop();
  rmSync(folder, { recursive: true });
});

const facts = ({ check, certainty, field }) => ({ check, certainty, field });
const worded = (finding) => ({ ...facts(finding), message: finding.message, fix: finding.fix, action: finding.action });
const heardIn = (response) => JSON.parse(response.auditAnnotations?.findings ?? '[]');

describe.each(CASES)('%s', (_, object, expected, inCheck?, atAdmission = inCheck) => {
  const outcomes = (findings) => findings.map(({ certainty, check, action }) => `${certainty} ${check}: ${action}`);
  const wanted = (action) => (expected ? [`${expected}: ${action}`] : []);

  test('the engine and check agree', async () => {
    const { findings } = await checked(POLICY, object, CLUSTER);
    expect(outcomes(findings)).toEqual(wanted(inCheck));
    expect(reported.filter((each) => each.object.name === object.metadata.name).map(worded)).toEqual(
      findings.map(worded),
    );
  });

  test('the webhook finds the same', async () => {
    const response = await webhook.review(reviewOf(object));
    const { findings } = await checked(POLICY, object, CLUSTER);
    expect(outcomes((await admitted(POLICY, object, CLUSTER)).findings)).toEqual(wanted(atAdmission));
    expect(outcomes(heardIn(response))).toEqual(wanted(atAdmission));
    expect(heardIn(response).map(facts)).toEqual(findings.map(facts));
    expect(response.allowed).toBe(atAdmission !== 'deny');
    if (!response.allowed) expect(response.status.message).toContain(findings[0].message);
  });
});

test.each(CASES.filter(([, { metadata }]) => metadata.labels?.mutated))(
  '%s: its pod, once mutated, has the findings of the template',
  async (_, { metadata, spec: { template } }, expected) => {
    const { name, namespace } = metadata;
    const owned = { name: `${name}-1`, namespace, ...template.metadata, ...ownedBy(replicaSet(name)) };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: owned, spec: template.spec };
    const { patch } = await webhook.review(reviewOf(pod), '/mutate');
    const { newDocument } = jsonPatch.applyPatch(pod, JSON.parse(atob(patch)), true, false);
    expect(newDocument.spec).not.toEqual(pod.spec);
    const heard = heardIn(await webhook.review(reviewOf(newDocument)));
    expect(heard.map(({ certainty, check }) => `${certainty} ${check}`)).toEqual(expected ? [expected] : []);
  },
);
