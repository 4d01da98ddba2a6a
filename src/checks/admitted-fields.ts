/** The fields of a pod that mutating webhooks and policies are known to change, each with its name in messages. */
export const ADMITTED_FIELDS = {
  tolerations: 'tolerations',
  selectors: 'node selector or affinity',
  resources: 'requests or limits',
  securityContext: 'security context',
  schedulerName: 'scheduler',
  image: 'image',
} as const;

export type AdmittedField = keyof typeof ADMITTED_FIELDS;
