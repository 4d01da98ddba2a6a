import type { State } from 'js-yaml';
import type { Fields } from '../../util/json.js';
import { isMergeKey, mergedBy } from './kubectl-schema.js';
import { loadYaml } from './yaml.js';

export type Path = readonly (string | number)[];

/** The steps of a finding's field, such as `spec.containers[0].env` or `labels["a.b/c"]`. */
export function pathOf(field: string): Path {
  return [...field.matchAll(/\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|([^.[\]]+)/g)].map(([, index, quoted, key]) =>
    index ? Number(index) : (key ?? (JSON.parse(quoted ?? '') as string)),
  );
}

export function fieldOf(path: Path): string {
  const steps = path.map((step) =>
    typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join('').replace(/^\./, '');
}

interface ParsedNode {
  value: unknown;
  /** The line where the node starts, counted from 0. For a key, the key's own line. */
  line: number;
  isKey: boolean;
}

/** The fields or items of a map or list: each one's value, and the line that introduces it. */
type Layout = Map<string, Omit<ParsedNode, 'isKey'>>;

const COLON_FOLLOWS = /[ \t]*:/y;

/** Where each field of a YAML or JSON text is written. It parses the text again, so make one only on demand. */
export class LineIndex {
  private readonly layouts = new Map<unknown, Layout>();
  private readonly root: unknown;

  constructor(text: string) {
    const open: { line: number; children: ParsedNode[] }[] = [];
    [this.root] = loadYaml(text, (event, state) => {
      if (event === 'open') open.push({ line: state.line, children: [] });
      else {
        const { line = 0, children = [] } = open.pop() ?? {};
        const node = this.close(state, line, children);
        open.at(-1)?.children.push(node);
      }
    });
  }

  /** Counted from 0: the line of the field, or of its nearest parent that is written. */
  lineOf(path: Path): number {
    let node = { value: this.root, line: this.layouts.get(this.root)?.values().next().value?.line ?? 0 };
    for (const step of path) {
      const child = this.layouts.get(node.value)?.get(String(step));
      if (!child) break;
      node = child;
    }
    return node.line;
  }

  private close(state: State, line: number, children: readonly ParsedNode[]): ParsedNode {
    const value: unknown = state.result;
    if (typeof value === 'object' && value !== null) {
      // The parser gives an alias the value of its anchor, whose layout is already known.
      if (!this.layouts.has(value)) {
        this.layouts.set(
          value,
          Array.isArray(value) ? listLayout(value, children) : this.mapLayout(value as Fields, children),
        );
      }
      return { value, line, isKey: false };
    }
    COLON_FOLLOWS.lastIndex = state.position;
    const isKey = COLON_FOLLOWS.test(state.input);
    return { value, line: isKey ? state.line : line, isKey };
  }

  private mapLayout(fields: Fields, children: readonly ParsedNode[]): Layout {
    const layout: Layout = new Map();
    for (const { value: key, line, isKey } of children) {
      if (!isKey) continue;
      const value = fields[String(key)];
      if (!isMergeKey(key)) layout.set(String(key), { value, line });
      else
        for (const source of mergedBy(value)) for (const field of this.layouts.get(source) ?? []) layout.set(...field);
    }
    return layout;
  }
}

function listLayout(items: readonly unknown[], children: readonly ParsedNode[]): Layout {
  const layout: Layout = new Map();
  items.forEach((item, index) => {
    // An empty item has no node.
    const child = children[layout.size];
    if (child && Object.is(child.value, item)) layout.set(String(index), child);
  });
  return layout;
}
