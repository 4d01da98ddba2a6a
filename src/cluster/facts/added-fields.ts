/**
 * The fields that facts gained after the first snapshot format, each with its name in messages. A snapshot lists those
 * that it recorded. In an older one, a missing field is unknown and not unset: ask `Coverage.fieldGap` about it.
 */
export const ADDED_FIELDS = {
  kubeletVersion: "the kubelets' versions",
} as const;

export type AddedField = keyof typeof ADDED_FIELDS;
