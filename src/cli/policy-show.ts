import { dump } from 'js-yaml';
import { namespaceLabelsOf } from '../cluster/admission-match.js';
import { toFact } from '../cluster/facts/fact.js';
import { BUILT_IN_KINDS } from '../cluster/kinds.js';
import { selects } from '../kube/selectors.js';
import type { Labels } from '../kube/types.js';
import { effectivePolicy } from '../policy/effective.js';
import { asksForInstalledPolicy } from '../run/installed-policy.js';
import { openRuntime } from '../run/runtime.js';
import { print } from './output.js';

export interface ShowFlags {
  policy: string;
  namespace: string;
  namespaceLabel?: Labels;
  cluster?: string[];
  live?: boolean;
  kubeconfig?: string;
  context?: string;
  output: 'yaml' | 'json';
}

export async function runShow(flags: ShowFlags): Promise<void> {
  const { namespace, cluster = [] } = flags;
  const isLive = flags.live || (asksForInstalledPolicy(flags) && cluster.length === 0);
  const {
    policy: current,
    cluster: { view, client },
    origin,
    close,
  } = await openRuntime({ ...flags, live: isLive });
  const policy = current();
  // Only one Namespace is needed, so the rest of a live cluster is not read.
  const live = await client?.get(BUILT_IN_KINDS.Namespace, '', namespace).finally(close);
  if (live) view.put(toFact(live));
  if ((isLive || cluster.length > 0) && !view.getCached('Namespace', '', namespace)) {
    throw new Error(`the cluster view has no namespace ${namespace}`);
  }
  const labels = namespaceLabelsOf(view, namespace, flags.namespaceLabel);
  const json = JSON.stringify(
    {
      cluster: isLive || cluster.length > 0 ? origin.cluster : undefined,
      webhookReviewsNamespace: policy.webhookNamespaces && selects(policy.webhookNamespaces, labels),
      ...effectivePolicy(policy, namespace, labels, Date.now()),
      probes: policy.probes,
    },
    null,
    2,
  );
  print(flags.output === 'json' ? `${json}\n` : dump(JSON.parse(json), { flowLevel: 2, lineWidth: -1 }));
}
