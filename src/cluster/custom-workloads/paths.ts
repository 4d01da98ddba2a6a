// Reads the paths of a descriptor in an object.

import type { Condition } from '../../knowledge/workloads.js';
import type { KubeObject } from '../../kube/types.js';
import { fieldsOf, listOf } from '../../util/json.js';

/** A value, with its path in the object, such as `spec.tasks[0]`. */
export interface Located {
  value: unknown;
  path: string;
}

/** The values at a dotted path, in which `[]` stands for each item of a list and `*` for each value of a map. */
export function locateAll(root: Located, path: string): Located[] {
  const steps = path.match(/\[\]|"[^"]+"|[^.[\]]+/g) ?? [];
  return steps.reduce<Located[]>(
    (parents, step) =>
      parents.flatMap(({ value, path: at }): Located[] => {
        if (step === '[]') return listOf(value).map((item, index) => ({ value: item, path: `${at}[${index}]` }));
        const keys = step === '*' ? Object.keys(fieldsOf(value)) : [step.replaceAll('"', '')];
        const present = keys.filter(
          (key) => Object.hasOwn(fieldsOf(value), key) && (fieldsOf(value)[key] ?? null) !== null,
        );
        return present.map((key) => ({ value: fieldsOf(value)[key], path: at ? `${at}.${key}` : key }));
      }),
    [root],
  );
}

/** Looks up the paths of one pod set. */
export class PathReader {
  constructor(
    private readonly object: KubeObject,
    private readonly item?: Located,
  ) {}

  all(path: string | undefined): Located[] {
    if (path === undefined) return [];
    const isFromRoot = !this.item || /^(spec|metadata|status)\./.test(path);
    return locateAll(isFromRoot ? { value: this.object, path: '' } : (this.item as Located), path);
  }

  first(...paths: readonly (string | undefined)[]): Located | undefined {
    return paths.flatMap((path) => this.all(path))[0];
  }

  holds(condition: Condition): boolean {
    return Object.entries(condition).every(([path, wanted]) =>
      this.all(path).some(({ value }) => (wanted === true ? value !== false && value !== 'false' : value === wanted)),
    );
  }
}
