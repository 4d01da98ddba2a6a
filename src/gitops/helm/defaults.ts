import { describeRef } from '../../cluster/facts/meta.js';
import type { Manifest } from '../../sources/files/manifests.js';
import { mapsOf, textOf, valueAt } from '../../util/json.js';
import { Unrenderable } from '../render-task.js';
import { refOfObject } from '../to-change.js';

const POD_SPECS = [['spec'], ['spec', 'template', 'spec'], ['spec', 'jobTemplate', 'spec', 'template', 'spec']];
const HAS_BLANK_PART = /^$|^[:@/]|[:@/]$|\/[:@/]|<no value>|<nil>|%!s\(/;

/** Many charts expect a values file to set the image. Nobody installs such a chart with its defaults alone. */
export function whyDefaultsAreIncomplete(manifests: readonly Manifest[]): Unrenderable | undefined {
  for (const { object } of manifests.filter(({ object }) =>
    /^(v1|apps\/.*|batch\/.*)$/.test(object.apiVersion ?? ''),
  )) {
    const containers = POD_SPECS.flatMap((path) =>
      ['initContainers', 'containers'].flatMap((list) => mapsOf(valueAt(object, ...path, list))),
    );
    const blank = containers.map(({ image }) => textOf(image) ?? '').find((image) => HAS_BLANK_PART.test(image));
    if (blank === undefined) continue;
    const reason = `it needs values: its defaults give ${describeRef(refOfObject(object))} the image "${blank}"`;
    return new Unrenderable(reason, '--values');
  }
  return undefined;
}
