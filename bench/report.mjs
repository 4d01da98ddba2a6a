// Runs the named parts in this process, and prints each figure as a row of a table. Exits 1 if a target is missed.
const shown = (value) => Number(value.toPrecision(value < 1000 ? 3 : 4)).toLocaleString('en');

let isMissed = false;
for (const part of process.argv.slice(2)) {
  const { default: measure } = await import(`./parts/${part}.mjs`);
  for await (const { work, measured, baseline, unit, value, atLeast, atMost } of await measure()) {
    const isMet = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
    isMissed ||= !isMet;
    const against = baseline === undefined ? ['', ''] : [`${shown(baseline)} ${unit}`, shown(value)];
    const target = atMost !== undefined ? `at most ${shown(atMost)}` : atLeast ? `at least ${shown(atLeast)}` : '';
    console.log(
      `| ${[work, `${shown(measured)} ${unit}`, ...against, `${target}${isMet ? '' : ': **missed**'}`].join(' | ')} |`,
    );
  }
}
process.exit(isMissed ? 1 : 0);
