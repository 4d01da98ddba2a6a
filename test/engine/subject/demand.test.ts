import { describe, expect, it } from 'vitest';
import { daemonSet, job, object } from '../../support/objects.js';
import { asking, nodes, onlyFinding, outcome, updated, ZONE, zoned } from '../../support/scheduling.js';

describe('a Job with the name of a finished Job', () => {
  const migrate = (metadata) => job('migrate', asking({ cpu: '64' }), {}, metadata);
  const finished = (written) => {
    const stored = structuredClone(written);
    Object.assign(stored.spec.template.metadata.labels, {
      'job-name': 'migrate',
      'batch.kubernetes.io/controller-uid': 'u',
    });
    const status = { conditions: [{ type: 'Complete', status: 'True' }] };
    return [nodes(1), { ...stored, metadata: { ...stored.metadata, uid: 'u' }, status }];
  };
  const TOO_LARGE = ['certain insufficient-resources'];

  it('does not run again unchanged', () => expect(outcome(migrate(), finished(migrate()))).toEqual([]));
  it('runs with another template', () => expect(outcome(updated(migrate()), finished(migrate()))).toEqual(TOO_LARGE));
  it('runs as a hook', () => {
    const hook = migrate({ annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    expect(outcome(hook, finished(hook))).toEqual(TOO_LARGE);
  });
});

it("makes a DaemonSet's pods even on nodes that its RuntimeClass rules out", () => {
  const sandbox = object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', {
    scheduling: { nodeSelector: { [ZONE]: 'a' } },
  });
  const agent = (nodeSelector) => daemonSet('agent', { runtimeClassName: 'sandbox', nodeSelector });
  const cluster = [zoned('a', 'b'), sandbox];
  expect(onlyFinding(agent({}), cluster)).toMatchObject({
    check: 'no-matching-node',
    message: `RuntimeClass sandbox makes its pods select ${ZONE}=a, which rules out 1 of the 2 nodes it targets (n2)`,
    certainty: 'certain',
    pods: { stuck: 1, wanted: 2 },
  });
  expect(outcome(agent({ [ZONE]: 'a' }), cluster)).toEqual([]);
});
