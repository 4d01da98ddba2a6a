import { describeRef } from '../cluster/facts/meta.js';
import type { FileNote, RenderOptions, Report, ReportedFinding } from './report.js';
import {
  changedGapLines,
  describeNote,
  describePosition,
  detailsOf,
  gapLines,
  headlineOf,
  printable,
  skippedLines,
  tallyOf,
} from './wording.js';

type Attributes = Record<string, string | number | undefined>;

interface TestCase {
  attributes: Attributes;
  /** Absent if the case passes. */
  outcome?: 'failure' | 'error' | 'skipped';
  message: string;
  details: readonly string[];
}

function escaped(text: string): string {
  return printable(text).replace(/[<>&"']|#(?=#\[)|^\s*:(?=:)/g, (found) =>
    [...found].map((character) => `&#${character.charCodeAt(0)};`).join(''),
  );
}

function element(name: string, attributes: Attributes, content = ''): string {
  const stated = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const start = name + stated.map(([key, value]) => ` ${key}="${escaped(String(value))}"`).join('');
  return content ? `<${start}>${content}</${name}>` : `<${start}/>`;
}

function findingCase(finding: ReportedFinding): TestCase {
  const { check, object, field, file, line, change, fails, action, message } = finding;
  // CI systems merge cases that share a class and a name.
  const name = [describeRef(object), field, change && `in ${change}`].filter(Boolean).join(' ');
  return {
    attributes: { classname: check, name, file, line },
    outcome: fails ? 'failure' : action === 'off' ? 'skipped' : undefined,
    message,
    details: [headlineOf(finding), describePosition(finding), ...detailsOf(finding)].filter(Boolean),
  };
}

function errorCase(error: FileNote): TestCase {
  const { file, line, reason } = error;
  const attributes = { classname: 'input', name: describeNote(error), file, line };
  return { attributes, outcome: 'error', message: reason, details: [] };
}

function caseElement({ attributes, outcome, message, details }: TestCase): string {
  const text = details.map(escaped).join('\n');
  const content = outcome ? element(outcome, { message }, text) : text && element('system-out', {}, text);
  return `    ${element('testcase', attributes, content)}\n`;
}

export function renderJunit(report: Report, { verbose }: RenderOptions): string {
  const leftOut = (classname: string, lines: readonly string[]): TestCase[] =>
    lines.map((name) => ({ attributes: { classname, name }, outcome: 'skipped', message: name, details: [] }));
  const cases: TestCase[] = [
    ...report.findings.map(findingCase),
    ...report.errors.map(errorCase),
    ...leftOut('skipped', skippedLines(report, verbose)),
    ...leftOut('not-checked', [...changedGapLines(report), ...gapLines(report, verbose)]),
    { attributes: { classname: 'coverage', name: 'summary' }, message: '', details: [tallyOf(report)] },
  ];
  const count = (wanted: TestCase['outcome']): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const totals = { name: 'podflight', tests: cases.length, failures: count('failure'), errors: count('error') };
  const suite = element(
    'testsuite',
    { ...totals, skipped: count('skipped') },
    `\n${cases.map(caseElement).join('')}  `,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', totals, `\n  ${suite}\n`)}\n`;
}
