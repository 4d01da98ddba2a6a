import type { Fact } from '../facts/fact.js';
import type { IndexDefinition } from './definition.js';

interface LiveIndex {
  definition: IndexDefinition<unknown, Fact>;
  state: unknown;
  /** How many of the trial's edits have been applied to this index. */
  upTo: number;
}

export interface Edit {
  kind: string;
  before: Fact | undefined;
  next: Fact | undefined;
}

export const isCustom = (kind: string): boolean => kind.includes('.');

function concerns({ kinds }: LiveIndex['definition'], kind: string): boolean {
  return kinds === 'custom' ? isCustom(kind) : (kinds as readonly string[]).includes(kind);
}

function apply({ definition, state }: LiveIndex, before: Fact | undefined, next: Fact | undefined): void {
  if (before) definition.remove(state, before);
  if (next) definition.add(state, next);
}

/**
 * A view's indexes. A review reads only a few of them, so a trial's edits are applied to an index only when it is read.
 */
export class LiveIndexes {
  readonly all = new Map<object, LiveIndex>();
  private readonly byKind = new Map<string, LiveIndex[]>();
  private readonly held: LiveIndex[] = [];
  private readonly edits: Edit[] = [];
  /** The indexes to which some of the trial's edits have been applied. */
  private touched: LiveIndex[] = [];

  /** Marks a point to `rewind` to. */
  get position(): number {
    return this.edits.length;
  }

  stateOf(definition: object): unknown {
    const live = this.all.get(definition);
    if (live && live.upTo < this.edits.length) this.catchUp(live);
    return live?.state;
  }

  /** `state` must match the current contents of the view. */
  add(definition: LiveIndex['definition'], state: unknown): void {
    const live = { definition, state, upTo: this.edits.length };
    this.all.set(definition, live);
    this.byKind.clear();
    if (definition.isHeld) this.held.push(live);
    if (live.upTo > 0) this.touched.push(live);
  }

  /** Applies a permanent edit, which is one made outside a trial. */
  commit({ kind, before, next }: Edit): void {
    const indexes = this.byKind.get(kind) ?? [...this.all.values()].filter((live) => concerns(live.definition, kind));
    this.byKind.set(kind, indexes);
    for (const live of indexes) apply(live, before, next);
  }

  attempt(edit: Edit): void {
    this.edits.push(edit);
    for (const live of this.held) this.catchUp(live);
  }

  rewind(position: number): void {
    if (position === this.edits.length) return;
    for (const live of this.touched) {
      while (live.upTo > position) {
        const edit = this.edits[--live.upTo];
        if (edit && concerns(live.definition, edit.kind)) apply(live, edit.next, edit.before);
      }
    }
    this.edits.length = position;
    this.touched = this.touched.filter(({ upTo }) => upTo > 0);
  }

  private catchUp(live: LiveIndex): void {
    if (live.upTo === 0) this.touched.push(live);
    while (live.upTo < this.edits.length) {
      const edit = this.edits[live.upTo++];
      if (edit && concerns(live.definition, edit.kind)) apply(live, edit.before, edit.next);
    }
  }
}
