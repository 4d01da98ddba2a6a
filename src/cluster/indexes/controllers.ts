import { refKey } from '../facts/meta.js';
import { groupedIndex } from './definition.js';

/** Objects by the `refKey` of their controller. */
export const byController = groupedIndex(
  ['Pod', 'ReplicaSet', 'Job', 'ControllerRevision'],
  ({ controller, namespace }) =>
    controller ? [refKey({ kind: controller.kind, namespace, name: controller.name })] : [],
);
