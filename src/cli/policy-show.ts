import { dump } from 'js-yaml';
import { toFact } from '../cluster/facts/fact.js';
import { BUILT_IN_KINDS } from '../cluster/kinds.js';
import { ClusterView } from '../cluster/view.js';
import type { Labels } from '../kube/types.js';
import { effectivePolicy } from '../policy/effective.js';
import { namespaceLabelsOf } from '../policy/scope.js';
import { readClusterFiles } from '../sources/files/cluster-files.js';
import { loadPolicy } from '../sources/policy-file/load.js';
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

async function readLiveNamespace(flags: ShowFlags, view: ClusterView): Promise<void> {
  const { connect } = await import('../sources/api/connect.js');
  const client = await connect(flags);
  try {
    const found = await client.get(BUILT_IN_KINDS.Namespace, '', flags.namespace);
    if (found) view.put(toFact(found));
  } finally {
    client.close();
  }
}

export async function runShow(flags: ShowFlags): Promise<void> {
  const { namespace, cluster = [] } = flags;
  const policy = await loadPolicy(flags.policy);
  const view = new ClusterView();
  await readClusterFiles(cluster, view);
  if (flags.live) await readLiveNamespace(flags, view);
  if ((flags.live || cluster.length > 0) && !view.getCached('Namespace', '', namespace)) {
    throw new Error(`the cluster view has no namespace ${namespace}`);
  }
  const labels = namespaceLabelsOf(view, namespace, flags.namespaceLabel);
  const json = JSON.stringify(
    { ...effectivePolicy(policy, namespace, labels, Date.now()), probes: policy.probes },
    null,
    2,
  );
  print(flags.output === 'json' ? `${json}\n` : dump(JSON.parse(json), { flowLevel: 2, lineWidth: -1 }));
}
