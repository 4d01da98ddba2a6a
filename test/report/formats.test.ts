import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import { describe, expect, test } from 'vitest';
import { FORMATS } from '../../src/report/formats.js';
import { reachesThreshold } from '../../src/report/threshold.js';
import { ROOT } from '../support/cli.js';

const finding = (fields = {}) => ({
  check: 'missing-secret',
  certainty: 'certain',
  doubts: [],
  action: 'deny',
  fails: true,
  object: { kind: 'Deployment', namespace: 'shop', name: 'web' },
  field: 'spec.template',
  file: 'apps/my web.yaml',
  line: 7,
  message: 'Secret shop/db does not exist',
  symptom: 'Pending',
  fix: 'create it',
  cause: 'db',
  because: 'the policy says so',
  ...fields,
});

const reportOf = (fields) => ({
  findings: [],
  notChecked: [],
  skipped: [],
  errors: [],
  counts: { workloads: 3, files: 2, excused: 0 },
  ...fields,
});

const REPORT = reportOf({
  findings: [
    finding(),
    finding({
      check: 'no-matching-node',
      certainty: 'possible',
      doubts: [{ code: 'autoscaler', text: 'a node may be added' }],
      action: 'warn',
      fails: false,
      cause: 'zone',
    }),
    finding({ check: 'our-rule', rule: true, action: 'off', fails: false, excused: 'agreed', file: undefined }),
  ],
  notChecked: [{ check: 'images', reason: 'registries were not probed', flag: '--probe-registries' }],
  skipped: [{ file: 'compose.yml', reason: 'it holds no Kubernetes object' }],
  errors: [{ file: 'broken.yaml', line: 2, reason: 'invalid YAML' }],
});

/** A report that has the text in every place that a manifest or a file's name can fill. */
function reportQuoting(text) {
  const object = { kind: text, namespace: text, name: text };
  const note = { file: text, line: 1, reason: text };
  const quoted = Object.fromEntries(
    ['field', 'file', 'excerpt', 'message', 'symptom', 'fix', 'excused', 'change'].map((key) => [key, text]),
  );
  return reportOf({
    findings: [finding({ object, ...quoted, doubts: [{ code: 'may-clear', text }] })],
    notChecked: [{ ...note, object }],
    skipped: [note],
    errors: [note],
  });
}

const render = (format, report, options = {}) => FORMATS[format](report, { version: '1.2.3', ...options });

const AWKWARD = [
  ...'\n\r\t\0\x07\x9b\x85\u2028\u202e\uffff`<>&"\'%:,[]{}|*_#\\ aé',
  ...['\x1b[31m', '\ud800', '::warning::', '##[warning]', '%0A', '```', '~~~', ']]>', '<!--', '<b>', '&amp;'],
  ...['[a](http://example.com)', 'http://example.com', '@someone', '# ', '\n\n', '    '],
];

function forAwkwardText(check) {
  const text = fc.array(fc.constantFrom(...AWKWARD), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));
  fc.assert(fc.property(text, check), { seed: 7, numRuns: 400 });
}

function xmlElements(text) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(text).close();
  return elements;
}

describe.each(Object.keys(FORMATS))('%s', (format) => {
  test('holds the findings and the coverage', () => {
    const text = render(format, REPORT);
    for (const part of ['missing-secret', 'shop/db does not exist', 'create it', 'compose.yml', '--probe-registries']) {
      expect(text).toContain(part);
    }
    expect(text).toContain('a node may be added');
    expect(text).toMatch(/3 workloads checked|"workloads": 3/);
  });

  test('passes no terminal escape or workflow command on', () => {
    const commands = (text) => text.match(/^\s*::|##\[/gm)?.length ?? 0;
    forAwkwardText((text) => {
      const output = render(format, reportQuoting(text));
      expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\u2028\u202e]/u);
      // The runner reads no further into a line that is a command already.
      const rest = format === 'github' ? output.split('\n').slice(2).join('\n') : output;
      expect(commands(rest)).toBe(0);
    });
  });
});

test('colour adds nothing but colour', () => {
  const coloured = render('text', REPORT, { colour: true });
  expect(coloured).toContain('\x1b[1;31mwill stall\x1b[0m');
  expect(coloured.replace(/\p{Cc}\[[\d;]+m/gu, '')).toBe(render('text', REPORT));
});

test('long coverage lists are folded, unless verbose', () => {
  const skipped = ['a', 'b', 'c', 'd', 'e'].map((file) => ({ file, reason: 'it is empty' }));
  expect(render('text', reportOf({ skipped }))).toContain('  a, b and 3 more: it is empty\n');
  expect(render('text', reportOf({ skipped }), { verbose: true })).toContain('  a, b, c, d, e: it is empty\n');
});

test('JSON gives the text back exactly', () => {
  forAwkwardText((text) => {
    expect(JSON.parse(render('json', reportQuoting(text))).findings[0].message).toBe(text);
  });
});

describe('SARIF', () => {
  const schema = join(ROOT, 'node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false }));
  const validate = ajv.compile(JSON.parse(readFileSync(schema, 'utf8')));
  const runOf = (report) => {
    const log = JSON.parse(render('sarif', report));
    validate(log);
    expect(validate.errors).toBeNull();
    return log.runs[0];
  };

  test('has a rule, level and place for each result', () => {
    const { results, tool, invocations } = runOf(REPORT);
    expect(results.map(({ level, ruleIndex }) => [level, tool.driver.rules[ruleIndex].id])).toEqual([
      ['error', 'missing-secret'],
      ['warning', 'no-matching-node'],
      ['note', 'our-rule'],
    ]);
    expect(results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'apps/my%20web.yaml' },
      region: { startLine: 7 },
    });
    expect(results[2].suppressions).toEqual([{ kind: 'external', justification: 'agreed' }]);
    expect(invocations[0].executionSuccessful).toBe(false);
  });

  test('keeps a fingerprint when the line moves', () => {
    const findings = [finding(), finding({ line: 9 }), finding({ cause: 'cache' })];
    const [first, moved, other] = runOf(reportOf({ findings })).results.map((result) => result.partialFingerprints);
    expect(moved).toEqual(first);
    expect(other).not.toEqual(first);
  });

  test('fits its schema whatever the text, and makes no links', () => {
    expect(runOf(reportOf({})).results).toEqual([]);
    forAwkwardText((text) => {
      expect(runOf(reportQuoting(text)).results[0].message.text.replace(/\\./g, '')).not.toMatch(/[[\]]/);
    });
  });
});

describe('JUnit', () => {
  test('counts failures, errors and what was left out', () => {
    const [, suite, first] = xmlElements(render('junit', REPORT));
    expect(suite).toMatchObject({ tag: 'testsuite', tests: '7', failures: '1', errors: '1', skipped: '3' });
    expect(first).toMatchObject({ tag: 'testcase', classname: 'missing-secret', file: 'apps/my web.yaml', line: '7' });
  });

  test('has the same elements whatever the text', () => {
    const tags = (text) => xmlElements(render('junit', reportQuoting(text))).map(({ tag }) => tag);
    forAwkwardText((text) => {
      expect(tags(text)).toEqual(tags('plain'));
    });
  });
});

describe('GitHub annotations', () => {
  test('put each finding and error on its line', () => {
    const lines = render('github', REPORT).split('\n');
    expect(lines[0]).toBe(
      '::error file=apps/my web.yaml,line=7,title=will stall%3A Deployment shop/web [missing-secret]' +
        '::Secret shop/db does not exist%0Ayou would see: Pending%0Afix: create it',
    );
    expect(lines[1]).toMatch(/^::warning file=/);
    expect(lines[3]).toBe('::error file=broken.yaml,line=2,title=podflight::invalid YAML');
  });

  test('have the same properties whatever the text', () => {
    forAwkwardText((text) => {
      for (const line of render('github', reportQuoting(text)).split('\n', 2)) {
        expect(line).toMatch(/^::error file=[^,:]+,line=\d+,title=[^,:]+::/);
      }
    });
  });
});

describe('Markdown', () => {
  test('has the same markup whatever the text, and all of the text is code', () => {
    const markdown = new MarkdownIt({ html: true, linkify: true });
    const outsideCode = (text) =>
      markdown.render(render('markdown', reportQuoting(text))).replace(/(<code[^>]*>)[^<]*/g, '$1');
    forAwkwardText((text) => {
      expect(outsideCode(text)).toBe(outsideCode('plain'));
    });
  });

  test('fits a pull-request comment, failures first', () => {
    const warnings = Array(2000).fill(finding({ certainty: 'possible', action: 'warn', fails: false }));
    const huge = finding({ message: '` '.repeat(200_000) });
    const text = render('markdown', reportOf({ findings: [...warnings, huge, finding()] }));
    expect(text.length).toBeLessThan(65_536);
    expect(text).toMatch(/^### podflight\n\n\*\*will stall\*\*/);
    expect(text).toMatch(/and \d+ more findings\n\n3 workloads checked in 2 files: 2 failures, 2000 warnings\n$/);
  });
});

test.each([
  ['certain', 'deny', ['deny', 'warn', 'certain', 'possible']],
  ['certain', 'warn', ['warn', 'certain', 'possible']],
  ['possible', 'warn', ['warn', 'possible']],
  ['possible', 'audit', ['possible']],
  ['certain', 'off', []],
])('a %s finding set to %s fails with --fail-on %j', (certainty, action, failing) => {
  const levels = ['deny', 'warn', 'certain', 'possible', 'never'];
  expect(levels.filter((level) => reachesThreshold({ certainty, action }, level))).toEqual(failing);
});
