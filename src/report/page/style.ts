export const STYLE = `
:root { color-scheme: light dark; --paper: #fff; --panel: #f5f6f8; --line: #d3d8df; --ink: #1b2028; --faint: #555e6b;
  --broken: #b3161f; --certain: #8f4d00; --possible: #33569c; --note: #555e6b; --used: #5f83b8; --track: #dde2e9; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #14171c; --panel: #1e232b; --line: #39414d; --ink: #e6e9ee; --faint: #a5aebb;
    --broken: #ff8f8a; --certain: #f0b24d; --possible: #93b6f5; --note: #a5aebb; --used: #6d93cc; --track: #333b47; }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { max-width: 76rem; margin: 0 auto; padding: 1.25rem 1rem 3rem; background: var(--paper); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: .2rem 0 .4rem; font-size: 1.6rem; line-height: 1.2; }
h2 { margin: 1.6rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: 0 0 .4rem; font-size: 1rem; }
p { margin: .3rem 0; }
code { font: .9em ui-monospace, monospace; }
small, dt, footer, .origin, .legend, .where { color: var(--faint); font-weight: normal; }
.broken { --tone: var(--broken); } .certain { --tone: var(--certain); }
.possible { --tone: var(--possible); } .note, .none, .none .badge { --tone: var(--note); }
.badge { color: var(--tone); font-weight: 600; }
.badge i { display: inline-block; min-width: 1.35em; border: 1.5px solid; border-radius: .3em; font-size: .8em;
  font-style: normal; text-align: center; }
.tiles, .totals, .zones { display: grid; gap: .75rem; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); margin: 1rem 0; padding: 0; list-style: none; }
.tiles li, .finding { padding: .6rem .9rem; border-left: 4px solid var(--tone); border-radius: 4px; background: var(--panel); }
.tiles b { display: block; font-size: 1.9rem; line-height: 1.15; }
.totals { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 1rem 2rem; align-items: start; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .4rem; border-bottom: 1px solid var(--line); font-weight: normal; text-align: right; }
thead th { color: var(--faint); font-size: .85rem; vertical-align: bottom; overflow-wrap: normal; }
td { overflow-wrap: normal; }
th:first-child { width: 45%; padding-left: 0; text-align: left; }
.legend { display: flex; flex-wrap: wrap; gap: .1rem 1.2rem; margin-bottom: .7rem; font-size: .9rem; }
.zones { grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); align-items: start; }
.zone { padding: .7rem; border: 1px solid var(--line); border-radius: 6px; font-size: .9rem; }
.zone > svg { display: block; width: 100%; }
.zone ul { margin: .3rem 0 0; padding-left: 1.1rem; }
.symbols { position: absolute; width: 0; height: 0; }
.icon { width: 1em; height: 1em; vertical-align: -.15em; }
svg text { fill: var(--ink); font: 11px ui-monospace, monospace; }
svg .small { fill: var(--faint); font-size: 9px; }
.card { fill: var(--panel); stroke: var(--line); }
.track { fill: var(--track); } .used { fill: var(--used); }
.bad { fill: var(--broken); } .risky { fill: var(--certain); } .shut { fill: var(--ink); }
.sign { fill: none; stroke: var(--paper); stroke-width: 2; }
#filter { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .4rem; padding: .5rem 0; background: var(--paper); }
#filter > * { flex: 1 1 6rem; min-width: 0; padding: .45rem; border: 1px solid var(--faint); border-radius: 4px;
  background: var(--paper); color: inherit; font: inherit; }
#filter input { flex: 3 1 16rem; }
.finding { margin: .6rem 0; content-visibility: auto; contain-intrinsic-size: auto 9rem; }
.finding h3 { display: flex; flex-wrap: wrap; gap: 0 .8rem; align-items: baseline; margin: 0; }
.finding h3 code { font-weight: normal; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem .8rem; margin: .3rem 0 0; }
dd { margin: 0; }
footer { margin-top: 2rem; font-size: .85rem; }
@media (max-width: 36rem) { dl { display: block; } dt { margin-top: .3rem; } }
@media print {
  body { max-width: none; padding: 0; font-size: 10pt; }
  #filter { display: none; }
  .finding { content-visibility: visible; }
  .finding, .zone, table { break-inside: avoid; }
  h2 { break-after: avoid; }
  details::details-content { content-visibility: visible; }
}
`;
