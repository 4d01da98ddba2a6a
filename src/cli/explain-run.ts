import type { Check, Family } from '../checks/check.js';
import { UNEXPLAINED } from '../checks/finding.js';
import type { ImageFacts } from '../checks/images/image-facts.js';
import { builtInCheck, CHECKS } from '../checks/list.js';
import { suggestion } from '../sources/policy-file/problems.js';
import { InputError } from '../util/errors.js';
import { print } from './output.js';

const FAMILY_TITLES: Record<Family, string> = {
  placement: 'Placement',
  volumes: 'Volumes',
  references: 'References',
  creation: 'Pod never created',
  images: 'Images',
  startup: 'Start-up',
  rules: 'Rules',
};

const INTRODUCTION =
  'Each check with its symptom, cause and fix, and an example that fails and one that passes. `podflight explain CHECK` ' +
  'prints the same. The examples assume that nothing else exists, as `--assume-complete` does. A [policy](policy.md) ' +
  'decides what becomes of a finding.';

const ABOUT_UNEXPLAINED =
  `${UNEXPLAINED}: audit found a stuck pod or controller, and no check explains it. The finding quotes the scheduler, ` +
  'kubelet or controller, and kubectl describe has the rest.';

type Labelled = [label: string, text: string];

function describeAnswer(facts: ImageFacts): string {
  const { outcome, ...details } = facts;
  return Object.keys(details).length ? `${outcome} # ${JSON.stringify(details)}` : outcome;
}

function proseOf({ doc }: Check): Labelled[] {
  return [
    ['Symptom', doc.symptom],
    ['Cause', doc.cause],
    ['Fix', doc.fix],
  ];
}

function examplesOf({ doc }: Check): Labelled[] {
  const answers = Object.entries(doc.images ?? {}).map(([image, facts]) => `${image}: ${describeAnswer(facts)}`);
  const examples: Labelled[] = [
    ['In this cluster', doc.cluster ?? ''],
    ['Where registries answer', answers.join('\n')],
    ['This fails', doc.failing],
    ['This passes', doc.passing],
  ];
  return examples.map(([label, yaml]): Labelled => [label, yaml.trim()]).filter(([, yaml]) => yaml);
}

function byFamily(): [Family, Check[]][] {
  const families = Object.keys(FAMILY_TITLES) as Family[];
  return families
    .map((family): [Family, Check[]] => [family, CHECKS.filter((check) => check.family === family)])
    .filter(([, checks]) => checks.length > 0);
}

function checkText(check: Check): string[] {
  return [
    `${check.id}: ${check.doc.summary}`,
    ...proseOf(check).map(([label, text]) => `${label}: ${text}`),
    ...examplesOf(check).map(([label, yaml]) => `${label}:\n\n${yaml.replace(/^(?=.)/gm, '    ')}`),
  ];
}

function listText(): string[] {
  const width = Math.max(...CHECKS.map(({ id }) => id.length));
  const line = ({ id, doc }: Check): string => `  ${id.padEnd(width)}  ${doc.summary}`;
  const families = byFamily().map(([family, checks]) => [family, ...checks.map(line)].join('\n'));
  return [...families, 'For one of them in full: podflight explain CHECK'];
}

/** Markdown would treat `<name>` as an HTML tag, and hide it. */
function escaped(text: string): string {
  return text.replace(/(`[^`]*`)|</g, (_, code) => code ?? '&lt;');
}

function checkMarkdown(check: Check): string[] {
  return [
    `### ${check.id}`,
    escaped(check.doc.summary),
    proseOf(check)
      .map(([label, text]) => `- **${label}:** ${escaped(text)}`)
      .join('\n'),
    '<details><summary>Example</summary>',
    ...examplesOf(check).map(([label, yaml]) => `${label}:\n\n\`\`\`yaml\n${yaml}\n\`\`\``),
    '</details>',
  ];
}

function pageMarkdown(): string[] {
  const rows = byFamily().map(
    ([family, checks]) => `| \`${family}\` | ${checks.map(({ id }) => `[${id}](#${id})`).join(', ')} |`,
  );
  return [
    '# Checks',
    "<!-- Made by `npm run generate` from each check's `doc`. Edit the check, not this page. -->",
    INTRODUCTION,
    ['| Family | Checks |', '|---|---|', ...rows].join('\n'),
    ...byFamily().flatMap(([family, checks]) => [`## ${FAMILY_TITLES[family]}`, ...checks.flatMap(checkMarkdown)]),
  ];
}

function checkNamed(id: string): Check {
  const check = builtInCheck(id);
  if (check) return check;
  const hint = suggestion(
    id,
    CHECKS.map((known) => known.id),
  );
  throw new InputError(`${id} is not a built-in check${hint || '; `podflight explain` lists them'}`);
}

export function runExplain(id: string | undefined, format: 'text' | 'markdown'): void {
  const [one, all] = format === 'text' ? [checkText, listText] : [checkMarkdown, pageMarkdown];
  const parts = id === undefined ? all() : id === UNEXPLAINED ? [ABOUT_UNEXPLAINED] : one(checkNamed(id));
  print(`${parts.join('\n\n')}\n`);
}
