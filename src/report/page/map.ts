// Draws the zones and their nodes as SVG. A small cluster gets a card for each node, and a large one a cell.

import { grouped } from '../../util/grouped.js';
import { counted, listed } from '../../util/phrases.js';
import { type Html, html } from './html.js';
import type { Page, PageNode } from './page.js';

const WIDTH = 300;
const CARD_HEIGHT = 44;
const MOST_CARDS = 48;
const MOST_LARGE_CELLS = 900;
const LONGEST_NAME = 27;
const MOST_NODES_LISTED = 100;
const MOST_LISTED_OPENLY = 6;

const percent = (share: number): number => Math.round(share * 100);
const fullness = ({ cpu, memory }: PageNode): number => Math.max(cpu ?? 0, memory ?? 0);
const urgency = ({ stuck, strands, closed }: PageNode): number =>
  4 * Math.sign(stuck.length) + 2 * Math.sign(strands.length) + Number(closed !== undefined);
const byName = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** Keeps both ends, because the names of a pool's nodes differ only at the end. */
function shortName(name: string): string {
  const letters = [...name];
  return letters.length <= LONGEST_NAME ? name : `${letters.slice(0, 12).join('')}…${letters.slice(-14).join('')}`;
}

function troublesOf({ closed, stuck, strands }: PageNode): string[] {
  return [
    ...(closed ? [closed] : []),
    ...(stuck.length > 0 ? [`stuck on it: ${listed(stuck)}`] : []),
    ...(strands.length > 0 ? [`its loss strands ${listed(strands)}`] : []),
  ];
}

function tooltipOf(node: PageNode): Html {
  const shares = (['cpu', 'memory'] as const).flatMap((resource) => {
    const share = node[resource];
    return share === undefined ? [] : `${percent(share)}% of ${resource} requested`;
  });
  return html`<title>${[node.name, ...shares, ...troublesOf(node)].join('; ')}</title>`;
}

function bar(label: string, share: number | undefined, x: number): Html {
  return html`<text x="${x}" y="33" class="small">${label} ${share === undefined ? '?' : `${percent(share)}%`}</text><rect class="track" x="${x + 54}" y="26" width="80" height="7"/><rect class="used" x="${x + 54}" y="26" width="${Math.round(80 * (share ?? 0))}" height="7"/>`;
}

type Mark = 'closed' | 'needed' | 'stuck';

function marksOf({ closed, strands, stuck }: PageNode): Mark[] {
  const marks = [closed && 'closed', strands.length > 0 && 'needed', stuck.length > 0 && 'stuck'] as const;
  return marks.flatMap((mark) => mark || []);
}

const use = (mark: Mark, x: number, y: number, size: number): Html =>
  html`<use href="#${mark}" x="${x}" y="${y}" width="${size}" height="${size}"/>`;

function card(node: PageNode, position: number): Html {
  const marks = marksOf(node).map((mark, at) => use(mark, WIDTH - 23 - 18 * at, 5, 16));
  return html`<g class="node" transform="translate(0 ${position * CARD_HEIGHT})">${tooltipOf(node)}<rect class="card" x="0.5" y="0.5" width="${WIDTH - 1}" height="${CARD_HEIGHT - 5}" rx="4"/><text x="8" y="17">${shortName(node.name)}</text>${marks}${bar('cpu', node.cpu, 8)}${bar('mem', node.memory, 156)}</g>`;
}

/** The cell fills from below. Only the most urgent mark fits in it. */
function cell(node: PageNode, position: number, step: number): Html {
  const [size, columns] = [step - 2, WIDTH / step];
  const [x, y] = [(position % columns) * step, Math.floor(position / columns) * step];
  const height = Math.round(size * fullness(node) * 10) / 10;
  const mark = marksOf(node).at(-1);
  return html`<g class="node">${tooltipOf(node)}<rect class="track" x="${x}" y="${y}" width="${size}" height="${size}"/><rect class="used" x="${x}" y="${(y + size - height).toFixed(1)}" width="${size}" height="${height}"/>${mark && use(mark, x, y, size)}</g>`;
}

function drawing(nodes: readonly PageNode[], total: number, label: string): Html {
  const step = total <= MOST_LARGE_CELLS ? 20 : 7.5;
  const isSmall = total <= MOST_CARDS;
  const height = isSmall ? nodes.length * CARD_HEIGHT : Math.ceil((nodes.length * step) / WIDTH) * step;
  const shapes = nodes.map((node, position) => (isSmall ? card(node, position) : cell(node, position, step)));
  return html`<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${label}">${shapes}</svg>`;
}

/** A phone and paper have no tooltips, so what is wrong with the nodes is also written out. */
function troubleList(nodes: readonly PageNode[]): Html | false {
  const troubled = nodes.filter(urgency);
  const items = troubled
    .slice(0, MOST_NODES_LISTED)
    .map((node) => html`<li><b>${node.name}</b>: ${troublesOf(node).join('; ')}</li>`);
  const more = troubled.length - items.length;
  const list = html`<ul>${items}${more > 0 && html`<li>and ${more} more</li>`}</ul>`;
  if (troubled.length <= MOST_LISTED_OPENLY) return troubled.length > 0 && list;
  return html`<details><summary>${troubled.length} nodes to look at</summary>${list}</details>`;
}

function zoneSection(zone: string, members: readonly PageNode[], { nodes, zoneStrands }: Page): Html {
  const sorted = members.toSorted((a, b) => urgency(b) - urgency(a) || byName(a.name, b.name));
  const strands = zoneStrands.get(zone);
  const name = zone || 'No zone';
  const size = counted(members.length, 'node');
  return html`<section class="zone"><h3>${name} <small>${size}</small></h3>${drawing(sorted, nodes.length, `${name}: ${size}`)}${strands && html`<p>${icon('needed')} <b>This zone cannot be lost</b>: that strands ${listed(strands)}</p>`}${troubleList(sorted)}</section>`;
}

const icon = (mark: Mark): Html => html`<svg class="icon" aria-hidden="true"><use href="#${mark}"/></svg>`;

const SYMBOLS = html`<svg class="symbols" aria-hidden="true">
<symbol id="stuck" viewBox="0 0 16 16"><circle class="bad" cx="8" cy="8" r="8"/><path class="sign" d="M5 5l6 6M11 5l-6 6"/></symbol>
<symbol id="needed" viewBox="0 0 16 16"><path class="risky" d="M8 0l8 8-8 8-8-8z"/><path class="sign" d="M8 4v5M8 10.5v2"/></symbol>
<symbol id="closed" viewBox="0 0 16 16"><rect class="shut" width="16" height="16" rx="2"/><path class="sign" d="M4 8h8"/></symbol>
</svg>`;

export function mapSection(page: Page): Html {
  const { nodes, lossMeans } = page;
  if (nodes.length === 0) return html`<h2>Zones and nodes</h2><p>The cluster view has no nodes.</p>`;
  const zones = [...grouped(nodes, ({ zone }) => zone)].sort(([a], [b]) => byName(a, b));
  const filling =
    nodes.length <= MOST_CARDS
      ? 'Bars show what pods request.'
      : 'Each cell is a node, filled by the CPU or memory that pods request, whichever is more.';
  return html`<h2>Zones and nodes</h2>${SYMBOLS}
<p class="legend"><span>${icon('stuck')} a pod is stuck on it</span> <span>${icon('needed')} cannot be lost: ${lossMeans}</span> <span>${icon('closed')} takes no new pods</span> <span>${filling}</span></p>
<div class="zones">${zones.map(([zone, members]) => zoneSection(zone, members, page))}</div>`;
}
