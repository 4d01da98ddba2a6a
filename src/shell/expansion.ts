import { calculate, textOf } from './arithmetic.js';
import {
  asChild,
  EXIT_ON_ERROR,
  forgetting,
  type Machine,
  optionOf,
  type State,
  spend,
  variableValue,
} from './state.js';
import type { Part, Word } from './syntax.js';
import { LONGEST_VALUE, type Truth, UNKNOWN } from './values.js';

/** Expands the words of one command. Arithmetic expansion can change `state`. */
export class Expansion {
  /**
   * Whether the last command substitution succeeded. This is the exit status of a command that only assigns variables.
   */
  ok: Truth = true;

  constructor(
    private readonly machine: Machine,
    public state: State,
  ) {}

  /** Expands a word without field splitting, as in an assignment. */
  text({ parts }: Word): string {
    return bounded(parts.map((part) => this.part(part)).join(''));
  }

  fields({ parts }: Word): string[] {
    const fields: string[] = [];
    let open: string | undefined;
    for (const part of parts) {
      const value = this.part(part);
      if (!('isQuoted' in part) || part.isQuoted) {
        open = (open ?? '') + value;
        continue;
      }
      const pieces = this.state.variables.has('IFS') ? [UNKNOWN] : value.split(/\s+/);
      spend(this.machine, pieces.length / 4);
      for (const [index, piece] of pieces.entries()) {
        if (index > 0 && open !== undefined) fields.push(open);
        open = (index > 0 ? undefined : open)?.concat(piece) ?? (piece || undefined);
      }
    }
    return (open === undefined ? fields : [...fields, open]).map(bounded);
  }

  private part(part: Part): string {
    const value = this.evaluate(part);
    spend(this.machine, 0.25 + value.length / 32);
    return value;
  }

  private evaluate(part: Part): string {
    const { machine, state } = this;
    if (part.type === 'text') return part.text;
    if (part.type === 'variable') return variableValue(machine, state, part.name) || (part.hasFallback ? UNKNOWN : '');
    if (part.type === 'arithmetic') {
      const result = calculate(machine, state, part.expression);
      this.state = result.state;
      return textOf(result.value);
    }
    // Bash turns `-e` off in a command substitution, and other shells do not.
    const inner = optionOf(state, EXIT_ON_ERROR) ? forgetting(state, [EXIT_ON_ERROR]) : state;
    const end = asChild(state, machine.run(part.body, inner, {})).next;
    this.ok = end?.ok;
    return end?.output ?? UNKNOWN;
  }
}

function bounded(text: string): string {
  return text.length > LONGEST_VALUE ? UNKNOWN : text;
}
