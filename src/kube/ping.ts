// `podflight ping` sends a dry run with this annotation, and the webhook answers it with a warning.
export const PING_ANNOTATION = 'podflight.io/ping';
export const PING_ANSWER = 'podflight: this ping was answered by';
