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
  /** As the script has it, for a workload's first pod. */
  host: string;
  demand: Demand;
  service: { kind: 'Service'; namespace: string; name: string };
  /** The first label, where it names one of the Service's pods. */
  pod?: string;
  /** It is the whole name, as the kubelet writes it into the pod's /etc/hosts. */
  isFull: boolean;
  /** Each pod puts its own name in it. */
  isOwn: boolean;
}

/** How a runner's first pod is known in DNS. */
export interface Identity {
  name: string;
  hostname: string;
  subdomain?: string;
  /** Its spec has a `hostname`, without which it gets no record. */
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

/** The waits of the pod's init containers that are for something in the cluster. */
export function awaitedNames(context: ChangeContext, workload: PodOrWorkload, spec: PodSpecFact): AwaitedName[] {
  const names: AwaitedName[] = [];
  spec.initContainers?.forEach(({ name: container, behaviour }, position) => {
    for (const wait of behaviour?.waits ?? []) {
      const own = identityOf(workload, spec);
      const host = filledIn(wait, own, workload.namespace);
      const isOwnShortName = host === own.hostname && wait.demand !== 'record';
      const target =
        isOwnShortName || !asksClusterDns(spec, host) ? undefined : targetOf(context, host, own, workload.namespace);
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
  // With further search domains, a short name may be found outside.
  if (dnsConfig?.searches?.length && !host.includes('.svc.')) return false;
  return dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork);
}

type Target = Pick<AwaitedName, 'service' | 'pod'>;

function target(namespace: string, name: string, pod?: string): Target {
  return { service: { kind: 'Service', namespace, name }, pod };
}

function targetOf(context: ChangeContext, host: string, own: Identity, here: string): Target | undefined {
  const { view } = context;
  const qualified = /^(.+)\.svc(?:\.cluster\.local\.?)?$/.exec(host)?.[1];
  const labels = (qualified ?? host).split('.');
  const [first = '', second = '', third = ''] = labels;
  if (labels.includes('') || labels.length > 3) return undefined;
  if (labels.length === 1) return qualified ? undefined : target(here, first);
  if (qualified) return labels.length === 2 ? target(second, first) : target(third, second, first);
  const namesAPod = (namespace: string): boolean =>
    (first === own.hostname || ORDINAL.test(first)) &&
    ((namespace === here && second === own.subdomain) ||
      view.getCached('Service', namespace, second) !== undefined ||
      view.getCached('StatefulSet', namespace, first.replace(ORDINAL, ''))?.serviceName === second);
  if (labels.length === 3) return namesAPod(third) ? target(third, second, first) : undefined;
  if (!view.getCached('Service', second, first) && namesAPod(here)) return target(here, second, first);
  const isNamespace =
    second === here || view.getCached('Namespace', '', second) || namespacesInChange(context).has(second);
  return isNamespace ? target(second, first) : undefined;
}
