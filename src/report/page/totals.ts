import { refKey } from '../../cluster/facts/meta.js';
import { grouped } from '../../util/grouped.js';
import { type Html, html } from './html.js';
import { type PageFinding, SEVERITIES, type Verdict } from './page.js';

const MOST_ROWS = 10;

/** Totals count workloads, so one with two findings of a kind counts once. */
function workloadsWith({ label }: Verdict, findings: readonly PageFinding[]): number {
  return new Set(findings.filter(({ verdict }) => verdict.label === label).map(({ owner }) => refKey(owner))).size;
}

export function badge({ label, severity }: Verdict): Html {
  return html`<span class="badge ${severity}"><i aria-hidden="true">${SEVERITIES[severity]}</i> ${label}</span>`;
}

export function tiles(verdicts: readonly Verdict[], findings: readonly PageFinding[]): Html {
  const items = verdicts.map((verdict) => {
    const count = workloadsWith(verdict, findings);
    return html`<li class="${count === 0 ? 'none' : verdict.severity}"><b>${count}</b>${badge(verdict)}</li>`;
  });
  return html`<ul class="tiles" aria-label="Workloads">${items}</ul>`;
}

/** A row for each key, worst first. The mildest rows are added up in a last one. */
export function totalsTable(
  heading: string,
  keyOf: (finding: PageFinding) => string,
  verdicts: readonly Verdict[],
  findings: readonly PageFinding[],
): Html {
  const rowOf = ([name, own]: [string, PageFinding[]]) => ({
    name,
    own,
    counts: verdicts.map((verdict) => workloadsWith(verdict, own)),
  });
  const all = [...grouped(findings, keyOf)]
    .map(rowOf)
    .sort((a, b) => a.counts.map((count, at) => (b.counts[at] ?? 0) - count).find(Boolean) ?? 0);
  const rest = all.length > MOST_ROWS ? all.splice(MOST_ROWS - 1) : [];
  if (rest.length > 0) all.push(rowOf([`${rest.length} others`, rest.flatMap(({ own }) => own)]));
  const rows = all.map(
    ({ name, counts }) =>
      html`<tr><th scope="row">${name}</th>${counts.map((count) => html`<td>${count || '·'}</td>`)}</tr>`,
  );
  return html`<table><thead><tr><th scope="col">${heading}</th>${verdicts.map(({ label }) => html`<th scope="col">${label}</th>`)}</tr></thead><tbody>${rows}</tbody></table>`;
}
