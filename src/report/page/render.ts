import { describeRef } from '../../cluster/facts/meta.js';
import { distinct } from '../../util/distinct.js';
import type { RenderOptions } from '../report.js';
import { FILTER_SCRIPT, FILTER_SCRIPT_DIGEST } from './filter-script.js';
import { Html, html } from './html.js';
import { mapSection } from './map.js';
import { type Page, type PageFinding, SEVERITIES, type Verdict } from './page.js';
import { STYLE } from './style.js';
import { badge, tiles, totalsTable } from './totals.js';

// The page loads nothing, and runs only its own script.
const SECURITY_POLICY = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src '${FILTER_SCRIPT_DIGEST}'; base-uri 'none'; form-action 'none'`;

const rank = ({ severity }: Verdict): number => Object.keys(SEVERITIES).indexOf(severity);
const namespaceOf = ({ owner }: PageFinding): string => owner.namespace || '(cluster)';

function findingArticle(finding: PageFinding): Html {
  const { verdict, owner, check, message, where, notes } = finding;
  return html`<article class="finding ${verdict.severity}" data-verdict="${verdict.label}" data-check="${check}" data-namespace="${namespaceOf(finding)}">
<h3>${badge(verdict)} <span>${describeRef(owner)}</span> <code>${check}</code></h3>
<p>${message}</p> ${where && html`<p class="where"><code>${where}</code></p>`}
<dl>${notes.map(([label, text]) => html`<dt>${label}</dt> <dd>${text}</dd> `)}</dl></article>
`;
}

function menu(name: string, all: string, values: readonly string[]): Html {
  const options = [...new Set(values)].map((value) => html`<option value="${value}">${value}</option>`);
  return html`<select name="${name}" aria-label="${name}"><option value="">${all}</option>${options}</select>`;
}

function findingsSection(findings: readonly PageFinding[]): Html {
  return html`<h2>Findings <small>${findings.length}, worst first. <output id="shown"></output></small></h2>
<form id="filter" role="search" hidden><input name="words" type="search" placeholder="Filter by any text" aria-label="text">
${menu(
  'verdict',
  'All verdicts',
  findings.map(({ verdict }) => verdict.label),
)}
${menu('check', 'All causes', findings.map(({ check }) => check).sort())}
${menu('namespace', 'All namespaces', findings.map(namespaceOf).sort())}</form>
${findings.map(findingArticle)}<script>${new Html(FILTER_SCRIPT)}</script>`;
}

/** One file that loads nothing from outside. Only its filter needs a script. */
export function renderPage(page: Page, { version }: RenderOptions): string {
  const { title, answer, origin, notChecked } = page;
  const findings = page.findings.toSorted((a, b) => rank(a.verdict) - rank(b.verdict) || b.pods - a.pods);
  const verdicts = distinct([...page.verdicts, ...findings.map(({ verdict }) => verdict)], ({ label }) => label);
  const time = `${new Date(page.asOf).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>${title}: ${origin.cluster}</title>
<style>${new Html(STYLE)}</style></head>
<body><header><p class="origin">${title}</p><h1>${answer}</h1>
<p class="origin">Cluster <b>${origin.cluster}</b> &middot; policy <b>${origin.policy}</b> &middot; as of ${time}${notChecked.length > 0 && html` &middot; <a href="#not-checked">some things were not checked</a>`}</p></header>
<main>${tiles(verdicts, findings)}
${findings.length > 0 && html`<div class="totals">${totalsTable('Workloads by cause', ({ check }) => check, verdicts, findings)}${totalsTable('Workloads by namespace', namespaceOf, verdicts, findings)}</div>`}
${mapSection(page)}
${findings.length > 0 && findingsSection(findings)}
${notChecked.length > 0 && html`<h2 id="not-checked">Not checked</h2><ul>${notChecked.map((line) => html`<li>${line}</li>`)}</ul>`}</main>
<footer>Written by podflight ${version}.</footer></body></html>
`.markup;
}
