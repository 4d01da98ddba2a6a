import { object } from './objects.js';

/** A PodDisruptionBudget for the pods of the app, which by default has the budget's name. */
export const budget = (name, spec, app = name, metadata = {}) =>
  object('policy/v1', 'PodDisruptionBudget', name, { spec: { selector: { matchLabels: { app } }, ...spec } }, metadata);

/** The pod runs, and fails its readiness probe. */
export const unready = (pod) => ({ ...pod, status: { phase: 'Running' } });
