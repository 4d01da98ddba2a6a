import { nestedIndex } from './definition.js';

/** Objects by the kind, namespace and name of their controller. */
export const byController = nestedIndex(
  ['Pod', 'ReplicaSet', 'Job', 'ControllerRevision'],
  ({ controller, namespace }) => (controller ? [[controller.kind, namespace, controller.name]] : []),
);
