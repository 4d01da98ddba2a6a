// Renders a chart with `helm template`. Helm merges the values in the order given here. Upstream: helm/helm,
// pkg/cli/values/options.go.

import { rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { InputError, type Place } from '../../util/errors.js';
import { variablesIn } from '../placeholders.js';
import { inScratchFolder, type Run, run, summarizeError } from '../program.js';
import { renderOnce } from '../render-cache.js';
import { ALLOW_REMOTE, MissingProgram, type RenderTask, readShown, Unrenderable } from '../render-task.js';
import { CHART_FILE } from '../tree.js';
import type { Draft } from '../types.js';
import { ChartCopy } from './chart.js';
import { splitRendered } from './output.js';

export interface RemoteChart {
  repository: string;
  name: string;
  version?: string;
}

export type ChartSource = { folder: string } | RemoteChart;
export type Values = { file: string } | { inline: unknown } | { set: string; asString?: boolean };

export interface Release {
  name: string;
  namespace?: string;
  /** Later values override earlier ones, and `set` overrides all others. */
  values: readonly Values[];
  /** The chart's own values.yaml is not read. */
  withoutDefaults?: boolean;
}

const SKIP_SCHEMA = '--skip-schema-validation';
const WANTS_VALUES = /execution error at|nil pointer|untyped nil|got interface \{\}|invalid value; expected/;

export async function renderChart(task: RenderTask, source: ChartSource, release: Release): Promise<Draft[]> {
  for (const values of release.values) if ('file' in values) task.used.add(values.file);
  if (!('folder' in source)) assertFetchable(task, source);
  const place = 'folder' in source ? { file: task.tree.shown(join(source.folder, CHART_FILE)) } : task.origin.place();
  return inScratchFolder(async (scratch) => {
    const copy = new ChartCopy(task);
    const folder = join(scratch, 'chart');
    if ('folder' in source) copy.add(source.folder, folder);
    if (release.withoutDefaults) rmSync(join(folder, 'values.yaml'), { force: true });
    const args = [
      ...(release.namespace ? [`--namespace=${release.namespace}`] : []),
      ...release.values.map((values, index) => valuesArgument(task, values, scratch, index)),
      ...('folder' in source ? ['--', release.name, './chart'] : remoteArguments(source, release.name)),
    ];
    const inputs = { scratch, from: scratch, args };
    const rendered = await renderOnce(task.options.cache, inputs, () => template(copy, args, scratch, place));
    assertVariablesPassThrough(release, rendered);
    if (rendered.outcome !== 'done') {
      const summary = summarizeError(rendered.stderr.replaceAll(scratch, '.'));
      throw failure(summary, release, place, !('folder' in source) || copy.asksCluster());
    }
    return splitRendered(task, rendered.output.toString(), (path) => copy.sources.get(join(folder, path)));
  });
}

async function template(copy: ChartCopy, args: readonly string[], scratch: string, place: Place): Promise<Run> {
  for (const incomplete of copy.incomplete) {
    const { outcome, stderr } = await helm(['dependency', 'update', incomplete], scratch, place);
    if (outcome !== 'done')
      throw new InputError(`helm cannot fetch its dependencies: ${summarizeError(stderr)}`, place);
  }
  const rendered = await helm(['template', '--skip-tests', SKIP_SCHEMA, ...args], scratch, place);
  const isOldHelm = rendered.stderr.includes(`unknown flag: ${SKIP_SCHEMA}`);
  return isOldHelm ? helm(['template', '--skip-tests', ...args], scratch, place) : rendered;
}

export function assertFetchable(task: RenderTask, { repository, name }: RemoteChart): void {
  if (!/^(https?|oci):\/\//.test(repository)) throw new Unrenderable(`the chart ${name} is not in this repository`);
  if (!task.options.allowRemote) throw new Unrenderable(`the chart ${name} is remote`, ALLOW_REMOTE);
  if (!/^\w[\w./-]*$/.test(name) || name.includes('..')) throw new Unrenderable(`"${name}" is not the name of a chart`);
}

function remoteArguments({ repository, name, version }: RemoteChart, release: string): string[] {
  const pinned = version ? [`--version=${version}`] : [];
  if (repository.startsWith('oci://')) return [...pinned, '--', release, `${repository.replace(/\/$/, '')}/${name}`];
  return [...pinned, `--repo=${repository}`, '--', release, name];
}

function valuesArgument(task: RenderTask, values: Values, scratch: string, index: number): string {
  if ('set' in values) return `--set${values.asString ? '-string' : ''}=${values.set}`;
  const name = `values-${index}.yaml`;
  if ('file' in values) writeFileSync(join(scratch, name), readShown(task.tree, values.file));
  else
    writeFileSync(
      join(scratch, name),
      typeof values.inline === 'string' ? values.inline : JSON.stringify(values.inline),
    );
  return `--values=${name}`;
}

async function helm(args: readonly string[], scratch: string, place: Place): Promise<Run> {
  const result = await run('helm', args, { cwd: scratch, env: { KUBECONFIG: devNull } });
  if (result.outcome === 'missing')
    throw new MissingProgram('rendering it needs helm, which is not on the PATH', place);
  return result;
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
  if (/chart requires kubeVersion/.test(summary)) return new Unrenderable(summary);
  if (/library charts are not installable/.test(summary)) return new Unrenderable('it is a library chart');
  return new InputError(`helm cannot render it: ${summary}`, place);
}
