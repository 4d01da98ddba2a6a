import type { NotChecked } from '../checks/finding.js';
import type { UnreadInput } from '../cluster/view.js';
import type { Manifest } from '../sources/files/manifests.js';
import type { InputError } from '../util/errors.js';
import { type Found, type PlainFile, TEMPLATE } from './discover/file-inventory.js';
import { toChange } from './to-change.js';
import type { RepositoryChanges, RepositoryOptions, SkippedFile, SourceChange } from './types.js';

/** What is gathered for one change. */
export interface Gathered {
  manifests: Manifest[];
  unreadInputs: UnreadInput[];
}

/** Collects the changes of one revision, and records which files were read, skipped or broken. */
export class ChangeCollector {
  readonly skipped: SkippedFile[] = [];
  readonly notChecked: NotChecked[] = [];
  readonly errors: InputError[] = [];
  readonly filesRead = new Set<string>();
  ignored = 0;
  private readonly gathered = new Map<string, Gathered>();

  constructor(private readonly options: RepositoryOptions) {}

  change(name: string): Gathered {
    const change = this.gathered.get(name) ?? { manifests: [], unreadInputs: [] };
    this.gathered.set(name, change);
    return change;
  }

  addFile(name: string, { input, path }: Found, { manifests, errors, skipped, unreadInputs }: PlainFile): void {
    const file = input.tree.shown(path);
    if (skipped) {
      this.skipped.push({ file, reason: skipped });
      if (skipped !== TEMPLATE || !unreadInputs?.length) return;
      this.notChecked.push({
        file,
        cause: 'unread-input',
        reason: 'it is a template outside any chart: render it, and check the result',
      });
    } else this.filesRead.add(path);
    const change = this.change(name);
    for (const manifest of manifests) change.manifests.push(manifest);
    for (const error of errors) this.errors.push(error);
    if (unreadInputs) change.unreadInputs.push(...unreadInputs);
  }

  finish(): RepositoryChanges {
    const changes: SourceChange[] = [];
    for (const [name, { manifests, unreadInputs }] of this.gathered) {
      const { notChecked, ...content } = toChange(manifests, unreadInputs, this.options.namespace);
      for (const entry of notChecked) this.notChecked.push(entry);
      if (manifests.length + unreadInputs.length > 0) changes.push({ name, ...content, deleted: [] });
    }
    changes.sort((a, b) => (a.name < b.name ? -1 : 1));
    const { skipped, notChecked, errors, ignored } = this;
    return { changes, filesRead: this.filesRead.size, ignored, skipped, notChecked, errors };
  }
}
