// Renders a chart with `helm template`. Helm merges the values in the order given here. Upstream: helm/helm,
// pkg/cli/values/options.go.

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { variablesIn } from '../placeholders.js';
import { inScratchFolder, isTransientError, type Run, summarizeError } from '../program.js';
import { renderOnce } from '../render-cache.js';
import { FailedFetch, type RenderTask, readShown, Unrenderable } from '../render-task.js';
import { CHART_FILE } from '../tree.js';
import type { Draft, Values } from '../types.js';
import { askedApiVersions, noteDifferences, textOfArchive } from './capabilities.js';
import { ChartCopy } from './chart.js';
import type { RemoteChart } from './chart-cache.js';
import { fetchChart } from './chart-cache.js';
import { splitRendered } from './output.js';
import { helm } from './program.js';

export type ChartSource = { folder: string } | RemoteChart;

export interface Release {
  name: string;
  namespace?: string;
  /** Later values override earlier ones, and `set` overrides all others. */
  values: readonly Values[];
  /** The chart's own values.yaml is not read. */
  withoutDefaults?: boolean;
  kubeVersion?: string;
  apiVersions?: readonly string[];
}

const ARCHIVE = 'chart.tgz';
const SKIP_SCHEMA = '--skip-schema-validation';
const WANTS_VALUES = /execution error at|nil pointer|untyped nil|got interface \{\}|invalid value; expected/;

export async function renderChart(task: RenderTask, source: ChartSource, release: Release): Promise<Draft[]> {
  for (const values of release.values) if ('file' in values) task.used.add(values.file);
  const archive = 'folder' in source ? undefined : await fetchChart(task, source);
  const { options } = task;
  const cluster = await options.clusterVersions?.();
  const {
    kubeVersion = options.kubeVersion ?? cluster?.kubeVersion,
    apiVersions = options.apiVersions ?? cluster?.apiVersions,
  } = release;
  const place = 'folder' in source ? { file: task.tree.shown(join(source.folder, CHART_FILE)) } : task.origin.place();
  return inScratchFolder(async (scratch) => {
    const copy = new ChartCopy(task);
    const folder = join(scratch, 'chart');
    if ('folder' in source) copy.add(source.folder, folder);
    if (archive) writeFileSync(join(scratch, ARCHIVE), archive);
    const archives = archive ? [archive] : [];
    for (const { file, chart } of copy.missing) {
      mkdirSync(dirname(file), { recursive: true });
      const dependency = await fetchChart(task, chart);
      archives.push(dependency);
      writeFileSync(file, dependency);
    }
    if (release.withoutDefaults) rmSync(join(folder, 'values.yaml'), { force: true });
    const shared = [
      ...(release.namespace ? [`--namespace=${release.namespace}`] : []),
      ...release.values.map((values, index) => valuesArgument(task, values, scratch, index)),
      ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ];
    const renderWith = (versions: readonly string[]): Promise<Run> => {
      const args = [
        ...shared,
        ...versions.map((version) => `--api-versions=${version}`),
        '--',
        release.name,
        archive ? `./${ARCHIVE}` : './chart',
      ];
      return renderOnce(options.cache, { scratch, from: scratch, args }, () => template(args, scratch, place));
    };
    const defaults = copy.sources.get(join(folder, 'values.yaml'));
    const layers = [...(defaults && !release.withoutDefaults ? [{ file: defaults }] : []), ...release.values];
    const draftsOf = ({ output }: Run): Draft[] =>
      splitRendered(task, output.toString(), (path) => copy.sources.get(join(folder, path)), layers);

    const rendered = await renderWith(apiVersions ?? []);
    assertVariablesPassThrough(release, rendered);

    if (rendered.outcome !== 'done') {
      const summary = summarizeError(rendered.stderr.replaceAll(scratch, '.'));
      throw failure(summary, release, place, !('folder' in source) || copy.asksCluster());
    }
    const drafts = draftsOf(rendered);
    const asked = apiVersions ? [] : askedApiVersions([...copy.templates(), ...archives.map(textOfArchive)]);
    const other = asked.length > 0 ? await renderWith(asked) : undefined;
    if (other?.outcome === 'done') noteDifferences(task, asked, drafts, draftsOf(other));
    return drafts;
  });
}

async function template(args: readonly string[], scratch: string, place: Place): Promise<Run> {
  const rendered = await helm(['template', '--skip-tests', SKIP_SCHEMA, ...args], scratch, place);
  const isOldHelm = rendered.stderr.includes(`unknown flag: ${SKIP_SCHEMA}`);
  return isOldHelm ? helm(['template', '--skip-tests', ...args], scratch, place) : rendered;
}

function valuesArgument(task: RenderTask, values: Values, scratch: string, index: number): string {
  if ('set' in values) return `--set${values.as ? `-${values.as}` : ''}=${values.set}`;
  const name = `values-${index}.yaml`;
  if ('file' in values) writeFileSync(join(scratch, name), readShown(task.tree, values.file));
  else
    writeFileSync(
      join(scratch, name),
      typeof values.inline === 'string' ? values.inline : JSON.stringify(values.inline),
    );
  return `--values=${name}`;
}

/**
 * Throws if an unresolved `${VAR}` in the values does not appear in the output. A template may then have used it in a
 * condition, so the output cannot be trusted.
 */
function assertVariablesPassThrough({ name, namespace, values }: Release, { output }: Run): void {
  const given = [name, namespace, values.map((layer) => ('file' in layer ? undefined : layer))];
  const consumed = variablesIn(given).find(
    ({ variable, text }) =>
      !output.includes(`\${${variable}`) && !output.includes(Buffer.from(text).toString('base64')),
  );
  if (consumed) throw new Unrenderable(`its values depend on the unresolved \${${consumed.variable}}`, '--var');
}

function failure(summary: string, { values }: Release, place: Place, mayAskCluster: boolean): Error {
  if (values.length === 0 && WANTS_VALUES.test(summary))
    return new Unrenderable(`it needs values: ${summary}`, '--values');
  if (mayAskCluster && WANTS_VALUES.test(summary))
    return new Unrenderable(`it may render only in a cluster: ${summary}`);
  if (/chart requires kubeVersion/.test(summary)) return new Unrenderable(summary, '--kube-version');
  if (/library charts are not installable/.test(summary)) return new Unrenderable('it is a library chart');
  if (isTransientError(summary)) return new FailedFetch(`helm cannot render it: ${summary}`, place);
  return new InputError(`helm cannot render it: ${summary}`, place);
}
