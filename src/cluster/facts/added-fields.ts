/**
 * The fields that were added to facts after the first snapshot format, each with the name that messages use for it. A
 * snapshot lists the fields that it recorded. In an older snapshot, a missing field is unknown rather than unset. Use
 * `Coverage.fieldGap` to tell the two apart.
 */
export const ADDED_FIELDS = {
  kubeletVersion: "the kubelets' versions",
  automountServiceAccountToken: 'whether ServiceAccounts mount their tokens',
  copyAnnotations: 'the annotations that limit copies of Secrets and ConfigMaps',
} as const;

export type AddedField = keyof typeof ADDED_FIELDS;
