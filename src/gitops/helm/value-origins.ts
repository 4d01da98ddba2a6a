import type { Location } from '../../sources/files/documents.js';
import { parseDocuments } from '../../sources/files/documents.js';
import type { Path } from '../../sources/files/lines.js';
import { fieldOf, pathOf } from '../../sources/files/lines.js';
import type { Fields } from '../../util/json.js';
import { isMap } from '../../util/json.js';
import { type RenderTask, readDocuments } from '../render-task.js';
import { statOf } from '../tree.js';
import type { Values } from '../types.js';

// Finds the Helm value that a rendered field comes from. Helm keeps no record of that, so equal texts stand in for it.

/** One layer of a release's values. */
export interface ValuesLayer {
  value: unknown;
  locate(path: Path): Location;
}

type Leaf = readonly [path: Path, text: string];

/** A field with more values than this is about none of them in particular. */
const MOST_LEAVES = 3;

function leavesOf(value: unknown, path: Path = []): Leaf[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isMap(value)) return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
  return value && typeof value !== 'boolean' ? [[path, String(value)]] : [];
}

/** The layers that can be pointed at, the one that wins first. It reads files, so ask only about findings. */
export function layersOf(task: RenderTask, values: readonly Values[]): ValuesLayer[] {
  return values.toReversed().flatMap((layer): ValuesLayer[] => {
    if ('file' in layer) return statOf(layer.file) ? readDocuments(task.tree, layer.file) : [];
    const { locate } = task.origin;
    if (!('inline' in layer) || !layer.field || !locate) return [];
    const { inline, field } = layer;
    const value = typeof inline === 'string' ? parseDocuments(inline, '').documents[0]?.value : inline;
    return [{ value, locate: (path) => locate(fieldOf([...pathOf(field), ...path])) }];
  });
}

/** The place of the only value that has the field's text. Undefined if there is none, or if the template has the text. */
export function originOfField(
  object: unknown,
  path: Path,
  template: string,
  layers: readonly ValuesLayer[],
  subchart?: string,
): Location | undefined {
  const leaves = leavesOf(path.reduce<unknown>((parent, step) => (parent as Fields | undefined)?.[step], object));
  if (leaves.length > MOST_LEAVES) return undefined;
  const own = new Set(template.split('\n').map((line) => /: ["']?([^"'{}]+?)["']?\s*$/.exec(line)?.[1]));
  const texts = leaves.map(([, text]) => text).filter((text) => !own.has(text));
  // An image is usually put together from a repository and a tag.
  const wanted =
    path.at(-1) === 'image' ? texts.flatMap((text) => [text, text.slice(text.lastIndexOf(':') + 1)]) : texts;
  for (const layer of layers) {
    const [match, ...more] = leavesOf(layer.value).filter(
      ([[key], text]) => wanted.includes(text) && (!subchart || key === subchart || key === 'global'),
    );
    if (match) return more.length === 0 ? layer.locate(match[0]) : undefined;
  }
  return undefined;
}
