// Models the Network Plumbing Working Group's network selection annotation: parsePodNetworkAnnotation in
// pkg/k8sclient/k8sclient.go of k8snetworkplumbingwg/multus-cni.

import { mapsOf, textOf } from '../util/json.js';

export interface SelectedNetwork {
  name: string;
  /** Absent if the network is in the pod's namespace. */
  namespace?: string;
}

/** Reads a JSON list, or `[namespace/]name[@interface]` items between commas. Broken JSON names no network. */
export function selectedNetworks(annotation: string): SelectedNetwork[] {
  const items = /[[{"]/.test(annotation) ? jsonItems(annotation) : annotation.split(',').map(shortItem);
  return items.filter(({ name }) => name);
}

function shortItem(item: string): SelectedNetwork {
  const [name = '', namespace] = item.replace(/@.*/s, '').split('/').reverse();
  return { name: name.trim(), namespace: namespace?.trim() || undefined };
}

function jsonItems(annotation: string): SelectedNetwork[] {
  try {
    const items = mapsOf(JSON.parse(annotation));
    return items.map(({ name, namespace }) => ({ name: textOf(name) ?? '', namespace: textOf(namespace) }));
  } catch {
    return [];
  }
}
