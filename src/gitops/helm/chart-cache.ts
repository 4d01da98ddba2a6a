// Fetches remote charts with `helm pull`, and keeps them in a folder for runs that may not use the network.

import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../../sources/files/text.js';
import { inScratchFolder, summarizeError } from '../program.js';
import { ALLOW_REMOTE, FailedFetch, type RenderTask, Unrenderable } from '../render-task.js';
import { withoutCredentials } from '../source-match.js';
import type { FetchedChart } from '../types.js';
import { helm } from './program.js';

export interface RemoteChart {
  repository: string;
  name: string;
  /** A version, or a range of them. */
  version?: string;
  /** It outranks the version. */
  digest?: string;
  /** The OCI registry speaks plain HTTP. */
  isInsecure?: boolean;
}

const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;

const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');
const isPinned = ({ version = '', digest }: RemoteChart): boolean =>
  digest !== undefined || EXACT_VERSION.test(version);

/** The name of the chart's file in the cache. A mirror plays no part in it. */
function entryNameOf({ repository, name, version = '*', digest }: RemoteChart): string {
  const key = sha256(JSON.stringify([withoutCredentials(repository).replace(/\/$/, ''), name, digest ?? version]));
  return `${name.replaceAll('/', '-')}-${key.slice(0, 20)}.json`;
}

/** Undefined if the entry is damaged. */
function readEntry(file: string): FetchedChart | undefined {
  try {
    const { version, checksum, archive } = JSON.parse(readFileSync(file, 'utf8'));
    const content = Buffer.from(archive, 'base64');
    return sha256(content) === checksum ? { archive: content, version: String(version) } : undefined;
  } catch {
    return undefined;
  }
}

/** The rename is atomic, so a concurrent run sees either a whole entry or none. */
function writeEntry(file: string, { archive, version }: FetchedChart): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, JSON.stringify({ version, checksum: sha256(archive), archive: archive.toString('base64') }));
    renameSync(draft, file);
  } catch (error) {
    throw fileError(error, file);
  }
}

function pull(
  task: RenderTask,
  { repository: written, name, version, digest, isInsecure }: RemoteChart,
): Promise<FetchedChart> {
  const mirrors = Object.entries(task.options.chartMirror ?? {}).sort(([a], [b]) => b.length - a.length);
  const [from = '', to = ''] = mirrors.find(([prefix]) => written.startsWith(prefix)) ?? [];
  const repository = (to + written.slice(from.length)).replace(/\/$/, '');
  const args = [
    ...(version && !digest ? [`--version=${version}`] : []),
    ...(isInsecure ? ['--plain-http'] : []),
    ...(repository.startsWith('oci://')
      ? ['--', `${repository}/${name}${digest ? `@${digest}` : ''}`]
      : [`--repo=${repository}`, '--', name]),
  ];
  return inScratchFolder(async (scratch) => {
    const place = task.origin.place();
    const { outcome, stderr } = await helm(['pull', ...args], scratch, place);
    const file = readdirSync(scratch).find((entry) => entry.endsWith('.tgz'));
    if (outcome !== 'done' || !file)
      throw new FailedFetch(`helm cannot fetch the chart ${name}: ${summarizeError(stderr)}`, place);
    return { archive: readFileSync(join(scratch, file)), version: /-(v?\d+\.\d+.*)\.tgz$/.exec(file)?.[1] ?? file };
  });
}

async function load(task: RenderTask, chart: RemoteChart, file: string | undefined): Promise<FetchedChart> {
  const { allowRemote } = task.options;
  const cached = file && existsSync(file) ? readEntry(file) : undefined;
  // What a range stands for changes, so it is fetched again whenever that is allowed.
  if (cached && (isPinned(chart) || !allowRemote)) return cached;
  if (!allowRemote)
    throw new FailedFetch(`this entry of the chart cache is damaged: delete it, or pass ${ALLOW_REMOTE}`, { file });
  const fetched = await pull(task, chart);
  if (file) writeEntry(file, fetched);
  return fetched;
}

function entryOf({ options: { chartCache } }: RenderTask, chart: RemoteChart): string | undefined {
  return chartCache === undefined ? undefined : join(chartCache, entryNameOf(chart));
}

export function isAvailable(task: RenderTask, chart: RemoteChart): boolean {
  return task.options.allowRemote || existsSync(entryOf(task, chart) ?? '');
}

export function assertFetchable(task: RenderTask, chart: RemoteChart): void {
  const { repository, name } = chart;
  if (!/^(https?|oci):\/\//.test(repository)) throw new Unrenderable(`the chart ${name} is not in this repository`);
  if (!isAvailable(task, chart)) {
    throw new Unrenderable(
      `the chart ${name} is remote${task.options.chartCache ? ', and not in the chart cache' : ''}`,
      ALLOW_REMOTE,
    );
  }
  if (!/^\w[\w./-]*$/.test(name) || name.includes('..')) throw new Unrenderable(`"${name}" is not the name of a chart`);
}

export async function fetchChart(task: RenderTask, chart: RemoteChart): Promise<Buffer> {
  assertFetchable(task, chart);
  const { charts } = task.options;
  const key = entryNameOf(chart);
  const fetching = charts?.get(key) ?? load(task, chart, entryOf(task, chart));
  charts?.set(key, fetching);
  const { archive, version } = await fetching;
  if (!isPinned(chart))
    task.note(`other versions of the chart ${chart.name}: ${version} stood in for ${chart.version ?? 'the latest'}`);
  return archive;
}
