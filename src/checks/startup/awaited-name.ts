// Resolves the host that an init container waits for to a Service, as cluster DNS would.
// See plugin/kubernetes/kubernetes.go in coredns/coredns.

import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { Demand } from '../../shell/probes.js';
import type { Wait } from '../../shell/waits.js';
import type { ChangeContext } from '../context.js';
import { perChange } from '../per-change.js';

/** A wait of an init container for a name in cluster DNS. */
export interface AwaitedName {
  container: string;
  /** The container's position among the init containers. */
  position: number;
  /** The host as the script writes it, with variables filled in for the workload's first pod. */
  host: string;
  demand: Demand;
  service: { kind: 'Service'; namespace: string; name: string };
  /** The first DNS label of the host, if that label names one of the Service's pods. */
  pod?: string;
  /** The host is fully qualified, which is the form that the kubelet writes into the pod's /etc/hosts. */
  isFull: boolean;
  /** The host contains the name of the pod that runs the script, so it differs for each pod. */
  isOwn: boolean;
}

/** The DNS identity of a Pod, or of a workload's first pod. */
export interface Identity {
  name: string;
  hostname: string;
  subdomain?: string;
  /** The pod's spec has a `hostname`. Without one, the pod gets no DNS record. */
  isNamed: boolean;
}

/** Stands for a name that a controller will generate. */
const GENERATED = '<pod>';
const ZONE = 'cluster.local';
const ORDINAL = /-\d+$/;

const namespacesInChange = perChange(({ change }) => new Set(change.applied.map(({ fact }) => fact.namespace)));

export function identityOf(workload: PodOrWorkload, spec: PodSpecFact): Identity {
  if (workload.kind === 'StatefulSet') {
    const name = `${workload.name}-${workload.firstOrdinal ?? 0}`;
    return { name, hostname: name, subdomain: workload.serviceName, isNamed: true };
  }
  const name = workload.kind === 'Pod' ? workload.name : GENERATED;
  const isIndexed = workload.kind !== 'Pod' && !!workload.indexed;
  const hostname = isIndexed && workload.kind === 'Job' ? `${workload.name}-0` : spec.hostname || name;
  return { name, hostname, subdomain: spec.subdomain, isNamed: isIndexed || !!spec.hostname };
}

/** The waits of the pod's init containers for names inside the cluster. */
export function awaitedNames(context: ChangeContext, workload: PodOrWorkload, spec: PodSpecFact): AwaitedName[] {
  const names: AwaitedName[] = [];
  spec.initContainers?.forEach(({ name: container, behaviour }, position) => {
    for (const wait of behaviour?.waits ?? []) {
      const own = identityOf(workload, spec);
      const host = filledIn(wait, own, workload.namespace);
      const isOwnShortName = host === own.hostname && wait.demand !== 'record';
      const target =
        isOwnShortName || !asksClusterDns(spec, host) ? undefined : resolveHost(context, host, own, workload.namespace);
      if (!target || target.service.name.includes(GENERATED)) continue;
      const [isFull, isOwn] = [host.endsWith(ZONE), /\{(pod|hostname|fqdn)\}/.test(wait.host)];
      names.push({ container, position, host, demand: wait.demand, ...target, isFull, isOwn });
    }
  });
  return names;
}

function filledIn({ host }: Wait, { name, hostname, subdomain }: Identity, namespace: string): string {
  return host
    .replaceAll('{fqdn}', subdomain ? `${hostname}.${subdomain}.${namespace}.svc.${ZONE}` : hostname)
    .replaceAll('{hostname}', hostname)
    .replaceAll('{pod}', name)
    .replaceAll('{namespace}', namespace);
}

function asksClusterDns(
  { dnsPolicy = 'ClusterFirst', hostNetwork, dnsConfig, hostAliases }: PodSpecFact,
  host: string,
): boolean {
  if (hostAliases?.some(({ hostnames }) => hostnames?.includes(host))) return false;
  // With extra search domains, a short name may resolve outside the cluster.
  if (dnsConfig?.searches?.length && !host.includes('.svc.')) return false;
  return dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork);
}

type Target = Pick<AwaitedName, 'service' | 'pod'>;

function target(namespace: string, name: string, pod?: string): Target {
  return { service: { kind: 'Service', namespace, name }, pod };
}

function resolveHost(context: ChangeContext, host: string, own: Identity, ownNamespace: string): Target | undefined {
  const { view } = context;
  const qualified = /^(.+)\.svc(?:\.cluster\.local\.?)?$/.exec(host)?.[1];
  const labels = (qualified ?? host).split('.');
  const [first = '', second = '', third = ''] = labels;
  if (labels.includes('') || labels.length > 3) return undefined;
  if (labels.length === 1) return qualified ? undefined : target(ownNamespace, first);
  if (qualified) return labels.length === 2 ? target(second, first) : target(third, second, first);
  const namesAPod = (namespace: string): boolean =>
    (first === own.hostname || ORDINAL.test(first)) &&
    ((namespace === ownNamespace && second === own.subdomain) ||
      view.getCached('Service', namespace, second) !== undefined ||
      view.getCached('StatefulSet', namespace, first.replace(ORDINAL, ''))?.serviceName === second);
  if (labels.length === 3) return namesAPod(third) ? target(third, second, first) : undefined;
  if (!view.getCached('Service', second, first) && namesAPod(ownNamespace)) return target(ownNamespace, second, first);
  const isNamespace =
    second === ownNamespace || view.getCached('Namespace', '', second) || namespacesInChange(context).has(second);
  return isNamespace ? target(second, first) : undefined;
}
