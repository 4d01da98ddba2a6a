// Reads the names and keys of the objects that ksops would decrypt. SOPS leaves those readable, so nothing is run.
// Upstream: ksops.go in viaduct-ai/kustomize-sops.

import { basename } from 'node:path';
import type { Place } from '../../util/errors.js';
import type { Fields } from '../../util/json.js';
import { fieldsOf, mapsOf, textsOf, valueAt } from '../../util/json.js';
import { readShown, Unrenderable } from '../render-task.js';
import type { Draft } from '../types.js';
import type { BuildDirectory } from './build-directory.js';
import type { Kustomization } from './kustomization.js';

const ENCRYPTED = 'encrypted';
const MERGES = 'kustomize.config.k8s.io/behavior';
const NEEDS_HASH = 'kustomize.config.k8s.io/needs-hash';

export const isKsops = ({ apiVersion, kind }: Fields): boolean => apiVersion === 'viaduct.ai/v1' && kind === 'ksops';

export function ksopsObjects(
  directory: BuildDirectory,
  owner: Kustomization,
  config: Fields,
  place: () => Place,
): Draft[] {
  const { task } = directory;
  const find = (file: string): string => directory.find(owner, file, place);
  const keysIn = (file: string): string[] => {
    task.used.add(find(file));
    return [...readShown(task.tree, find(file)).matchAll(/^(?!sops_)([\w.-]+)=/gm)].map(([, key = '']) => key);
  };
  const generated = mapsOf(config.secretFrom).map(({ metadata, type, files, binaryFiles, envs }): Draft => {
    const named = [...textsOf(files), ...textsOf(binaryFiles)].map(
      (file) => /^([^=]+)=/.exec(file)?.[1] ?? basename(file),
    );
    const stringData = Object.fromEntries([...named, ...textsOf(envs).flatMap(keysIn)].map((key) => [key, ENCRYPTED]));
    const { file = '', line } = place();
    return {
      value: { apiVersion: 'v1', kind: 'Secret', metadata, type, stringData },
      file,
      locate: () => ({ file, line }),
    };
  });
  return [...textsOf(config.files).flatMap((file) => task.read(find(file))), ...generated].map(readable);
}

function readable(draft: Draft): Draft {
  const { sops: _sops, ...object } = fieldsOf(draft.value);
  const annotations = fieldsOf(valueAt(object, 'metadata', 'annotations'));
  if (JSON.stringify([object.kind, object.metadata]).includes('ENC['))
    throw new Unrenderable('the names in a file of ksops are encrypted');
  // The result then depends on the decrypted values, or on another generator.
  if (annotations[NEEDS_HASH] === 'true' || (annotations[MERGES] ?? 'create') !== 'create') {
    throw new Unrenderable('ksops merges an object or adds a hash to its name, and plugins are never run');
  }
  return { value: object, file: draft.file, locate: (field) => draft.locate(field) };
}
