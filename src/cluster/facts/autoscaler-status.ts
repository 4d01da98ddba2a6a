// Reads cluster-autoscaler's status ConfigMap: cluster-autoscaler/clusterstate/api/types.go in kubernetes/autoscaler.

import { boolean, each, integer, list, object, string } from '../../kube/schema/schema.js';

export const AUTOSCALER_STATUS = 'cluster-autoscaler-status';

export interface NodeGroup {
  /** Where the cloud names a group by a URL, this is the last part of it. */
  name: string;
  /** The number of nodes that the autoscaler has asked the cloud for. */
  target: number;
  maxSize: number;
  /** A scale-up has failed, and the autoscaler leaves the group alone for a while. */
  isBackedOff?: true;
}

export const nodeGroupsSchema = list(
  object({ isBackedOff: boolean }, { name: string, ...each('target maxSize', integer) }),
);

// The status is YAML since cluster-autoscaler 1.30, and each group is an item of a list. Before that it was text, in
// which each group starts with its name.
const START_OF_GROUP = /^ *(?:- |(?=Name:))/m;

export function nodeGroupsIn(status: unknown): NodeGroup[] {
  return String(status)
    .split(START_OF_GROUP)
    .flatMap((text) => {
      const field = (name: string): string | undefined =>
        new RegExp(`\\b${name}(?:: +|=)["']?([^\\s"',)]+)`).exec(text)?.[1];
      const [target = 0, maxSize] = [field('cloudProviderTarget'), field('maxSize')].map((digits) =>
        /^\d{1,9}$/.test(digits ?? '') ? Number(digits) : undefined,
      );
      if (maxSize === undefined) return [];
      const name = field('[Nn]ame')?.split('/').at(-1) ?? '';
      return { name, target, maxSize, isBackedOff: /(ScaleUp|status): +Backoff/.test(text) || undefined };
    });
}
