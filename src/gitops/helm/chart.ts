// Copies a chart, and resolves its dependencies as `helm dependency build` would. Upstream: helm/helm,
// pkg/downloader/manager.go.

import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../sources/files/text.js';
import { distinct } from '../../util/distinct.js';
import { InputError } from '../../util/errors.js';
import { type Fields, fieldsOf, mapsOf, textOf } from '../../util/json.js';
import { ALLOW_REMOTE, type RenderTask, readDocuments, Unrenderable } from '../render-task.js';
import { CHART_FILE, holds, isChart, isFolder, isWithin, leavesRepository, realPath, statOf } from '../tree.js';
import type { RemoteChart } from './chart-cache.js';
import { isAvailable } from './chart-cache.js';

const MOST_CHART_ENTRIES = 50_000;
// These are not copied. values.schema.json is among them because it may refer to URLs, which helm would fetch.
const LEFT_BEHIND = new Set(['.git', 'node_modules', 'values.schema.json', 'Chart.lock', 'requirements.lock']);

/** A chart copied to a scratch folder, where helm can neither follow a link out nor write into the repository. */
export class ChartCopy {
  /** The remote dependencies, each with the file that it goes into. */
  readonly missing: { file: string; chart: RemoteChart }[] = [];
  /** Maps each path in the copy to the real file. */
  readonly sources = new Map<string, string>();
  private entries = 0;

  constructor(private readonly task: RenderTask) {}

  add(chart: string, copy: string, above: readonly string[] = []): void {
    const { task } = this;
    const place = { file: task.tree.shown(join(chart, CHART_FILE)) };
    if (above.includes(chart)) throw new InputError('the chart depends on itself', place);
    task.used.add(chart);
    this.copyFolder(chart, copy, [chart]);
    const listName = existsSync(join(copy, 'requirements.yaml')) ? 'requirements' : 'Chart';
    const listing = this.readCopied(join(copy, `${listName}.yaml`));
    const locked = mapsOf(this.readLock(chart, `${listName}.lock`).dependencies);
    const missing: RemoteChart[] = [];
    for (const dependency of mapsOf(listing.dependencies)) {
      const name = textOf(dependency.name) ?? '';
      const repository = textOf(dependency.repository) ?? '';
      if (!/^[\w-][\w.-]*$/.test(name)) throw new InputError(`"${name}" is not the name of a chart`, place);
      if (repository.startsWith('file://')) {
        const local = this.findLocal(chart, repository.slice('file://'.length));
        if (!local) throw new InputError(`its dependency ${repository} is not a chart`, place);
        if (!isVendored(copy, name)) this.add(local, join(copy, 'charts', name), [...above, chart]);
      } else if (repository !== '' && !isVendored(copy, name)) {
        const version = textOf(locked.find((entry) => entry.name === name)?.version ?? dependency.version);
        missing.push({ repository, name, version });
      }
    }
    const lacking = new Set(missing.filter((one) => !isAvailable(task, one)).map(({ name }) => name));
    if (lacking.size > 0)
      throw new Unrenderable(
        `the chart depends on ${[...lacking].join(', ')}, which its charts folder lacks`,
        ALLOW_REMOTE,
      );
    for (const [index, one] of distinct(missing, JSON.stringify).entries())
      this.missing.push({ file: join(copy, 'charts', `${one.name}-${index}.tgz`), chart: one });
  }

  /** Whether the templates use `.Capabilities` or `lookup`. Offline, these know nothing about the cluster. */
  asksCluster(): boolean {
    return this.templates().some((text) => /\.Capabilities\b|\blookup /.test(text));
  }

  templates(): string[] {
    return [...this.sources.values()]
      .filter((file) => /\.(ya?ml|tpl|txt)$/.test(file))
      .map((file) => readFileSync(file, 'utf8'));
  }

  private findLocal(chart: string, target: string): string | undefined {
    const { tree } = this.task;
    const real = realPath(join(chart, target));
    if (real === undefined || !isChart(real)) return undefined;
    if (holds(tree, real) || !tree.checkout) return real;
    throw leavesRepository(target, { file: tree.shown(join(chart, CHART_FILE)) });
  }

  private readCopied(copied: string): Fields {
    const real = this.sources.get(copied);
    return real ? fieldsOf(readDocuments(this.task.tree, real)[0]?.value) : {};
  }

  private readLock(chart: string, name: string): Fields {
    const lock = join(chart, name);
    const { allowRemote, chartCache } = this.task.options;
    const isNeeded = (allowRemote || chartCache) && realPath(lock) === lock;
    return isNeeded ? fieldsOf(readDocuments(this.task.tree, lock)[0]?.value) : {};
  }

  private copyFolder(folder: string, copy: string, above: readonly [string, ...string[]]): void {
    const { tree, used } = this.task;
    mkdirSync(copy, { recursive: true });
    for (const name of readdirSync(folder)) {
      const real = realPath(join(folder, name));
      if (real === undefined || LEFT_BEHIND.has(name) || above.includes(real)) continue;
      const file = tree.shown(join(folder, name));
      if (!holds(tree, real) && (tree.checkout || !isWithin(above[0], real)))
        throw leavesRepository('its symbolic link', { file });
      if (++this.entries > MOST_CHART_ENTRIES) {
        throw new InputError(`the chart has more than ${MOST_CHART_ENTRIES} files`, { file: tree.shown(above[0]) });
      }
      if (isFolder(real)) this.copyFolder(real, join(copy, name), [...above, real]);
      else if (statOf(real)?.isFile()) {
        try {
          copyFileSync(real, join(copy, name));
        } catch (error) {
          throw fileError(error, file);
        }
        this.sources.set(join(copy, name), real);
        if (name === 'values.yaml' || /[\\/]templates\b/.test(real.slice(above[0].length))) used.add(real);
      }
    }
  }
}

function isVendored(chart: string, name: string): boolean {
  const vendored = isFolder(join(chart, 'charts')) ? readdirSync(join(chart, 'charts')) : [];
  return vendored.some((entry) => entry.startsWith(name) && /^(-v?\d.*)?$/.test(entry.slice(name.length)));
}
