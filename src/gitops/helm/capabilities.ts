// Finds out what a chart would render otherwise, in a cluster whose API versions podflight does not know.

import { isDeepStrictEqual } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { isBuiltIn, kindOf } from '../../cluster/kinds.js';
import { BUILT_IN_PRODUCERS } from '../../knowledge/producers.js';
import type { KubeObject } from '../../kube/types.js';
import { LARGEST_FILE_BYTES } from '../../sources/files/limits.js';
import { textOf, valueAt } from '../../util/json.js';
import { listed } from '../../util/phrases.js';
import { draftKey, type RenderTask } from '../render-task.js';
import type { Draft } from '../types.js';

const ASKS = /apiVersions\.has\b[^\n]{0,200}/gi;
const API_VERSION = /"([a-z\d-]+(?:\.[a-z\d-]+)+\/v\d\w*(?:\/\w+)?)"/g;
/** Helm knows Kubernetes' own groups without a cluster. */
const OWN_GROUP = /^(?!.*(?:gateway|snapshot|autoscaling|metrics))[^/]*\.k8s\.io\//;

/** The API versions of other projects that these templates ask about. */
export function askedApiVersions(templates: readonly string[]): string[] {
  const asked = templates.flatMap((text) =>
    (text.match(ASKS) ?? []).flatMap((line) => [...line.matchAll(API_VERSION)]),
  );
  return [...new Set(asked.map(([, version = '']) => version))].filter((version) => !OWN_GROUP.test(version)).sort();
}

/** The files of a chart's archive, as one text. */
export function textOfArchive(archive: Buffer): string {
  return gunzipSync(archive, { maxOutputLength: LARGEST_FILE_BYTES }).toString('latin1');
}

/** Records the differences that matter between a rendering without the `asked` API versions and one with them. */
export function noteDifferences(
  task: RenderTask,
  asked: readonly string[],
  without: readonly Draft[],
  others: readonly Draft[],
): void {
  const reason = `its chart renders otherwise if the cluster serves ${listed(asked)}`;
  const rendered = new Map(without.map(({ value }) => [draftKey(value), value]));
  for (const { value } of others) {
    const kind = kindOf(value as KubeObject);
    const before = rendered.get(draftKey(value));
    if (before && !isDeepStrictEqual(valueAt(before, 'spec'), valueAt(value, 'spec')))
      task.renderingDoubts.set(draftKey(value), reason);
    const name = textOf(valueAt(value, 'metadata', 'name'));
    const isProducer = BUILT_IN_PRODUCERS.some((producer) => producer.kind === kind);
    if (before || !(isProducer || isBuiltIn(kind))) continue;
    task.unreadInputs.push({
      reason: `${task.origin.label} was rendered without the cluster's API versions`,
      namespace: task.origin.namespace,
      isUnrendered: true,
      ...(!isProducer && { kinds: [kind], mayName: (other: string) => other === name }),
    });
  }
}
