// Starts the real webhook on a small cluster read from files, and sends it the reviews that an API server would.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { styleText } from 'node:util';
import { load } from 'js-yaml';
import { startRegistry } from './registry.mjs';
import { SHOP_CLUSTER } from './shop-cluster.mjs';
import { readStory, STORIES } from './stories.mjs';
import { reviewOf, startWebhook } from './webhook.mjs';

const COLOURS = { denied: 'red', warned: 'yellow', allowed: 'green' };

const here = (file) => new URL(file, import.meta.url);
const paint = (style, text) => (process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text);

function startOn(stories, ca, folder) {
  const written = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const flags = [
    ['--cluster', fileURLToPath(here('cluster.yaml'))],
    ...stories.map(({ name, cluster }) => ['--cluster', written(`${name}.yaml`, cluster)]),
    ['--assume-complete'],
    ['--registry-ca', written('registry-ca.crt', ca)],
    ['--policy', fileURLToPath(here('policy.yaml'))],
  ];
  return startWebhook(flags.flat(), { nodeArgs: ['--import', here('loopback-names.mjs').href], env: withoutProxy() });
}

function withoutProxy() {
  return Object.fromEntries(Object.keys(process.env).flatMap((name) => (/proxy$/i.test(name) ? [[name, '']] : [])));
}

/** Prints the webhook's answer to a manifest, and gives its verdict and words. */
async function apply(webhook, label, manifest) {
  const { allowed, status, warnings = [] } = await webhook.review(reviewOf(load(manifest)));
  const verdict = !allowed ? 'denied' : warnings.length > 0 ? 'warned' : 'allowed';
  const lines = [...(status?.message.split('\n') ?? []), ...warnings];
  console.log(`   ${label}: ${paint(COLOURS[verdict], verdict)}`);
  for (const line of lines) console.log(`     ${line}`);
  return { verdict, words: lines.join('\n') };
}

/** Gives whether both verdicts were right. */
async function tell(webhook, story, number) {
  console.log(`\n${paint('bold', `${number}. ${story.title}`)}`);
  const stuck = await apply(webhook, 'as written', story.stuck);
  const fixed = await apply(webhook, story.correction, story.fixed);
  const isRight = stuck.verdict === story.verdict && stuck.words.includes(story.check) && fixed.verdict === 'allowed';
  if (!isRight) console.log(`   WRONG: expected ${story.verdict} for ${story.check}, and then allowed`);
  return isRight;
}

/** Gives whether the database's node, and only that one, was found unsafe to drain. */
function tellDrain(number) {
  console.log(`\n${paint('bold', `${number}. Before a drain: which node can go?`)}`);
  console.log(
    '   podflight what-if drain --each node --cluster demo/cluster.yaml --cluster demo/drain.yaml --assume-complete',
  );
  const clusters = ['cluster.yaml', 'drain.yaml'].flatMap((file) => ['--cluster', fileURLToPath(here(file))]);
  const args = [fileURLToPath(here('../dist/podflight.js')), 'what-if', 'drain', '--each', 'node', ...clusters];
  const { stdout } = spawnSync(process.execPath, [...args, '--assume-complete'], { encoding: 'utf8' });
  for (const line of stdout.trimEnd().split('\n')) console.log(`     ${line}`.trimEnd());
  const isRight = /node-a +cannot be drained/.test(stdout) && /node-b +can be drained/.test(stdout);
  if (!isRight) console.log('   WRONG: expected that only node-b can be drained');
  return isRight;
}

/** Gives whether the page counts the stuck workloads. */
function writePage(number, folder) {
  writeFileSync(join(folder, 'shop.json'), JSON.stringify(SHOP_CLUSTER));
  console.log(`\n${paint('bold', `${number}. What is broken, and what will be?`)}`);
  const args = [
    fileURLToPath(here('../dist/podflight.js')),
    'audit',
    '--cluster',
    'shop.json',
    '--assume-complete',
    '-o',
    'html',
  ];
  const { stdout } = spawnSync(process.execPath, args, { encoding: 'utf8', cwd: folder });
  writeFileSync(here('audit.html'), stdout);
  console.log('   podflight audit -o html, of a cluster of nine nodes: open demo/audit.html');
  const isRight = stdout.includes('2 of 7 workloads are stuck now');
  if (!isRight) console.log('   WRONG: expected two stuck workloads');
  return isRight;
}

// The reader may leave early, as `head` does.
process.stdout.on('error', () => {});
const folder = mkdtempSync(join(tmpdir(), 'podflight-demo-'));
const trusted = await startRegistry('registry.test', 'Cluster CA');
const untrusted = await startRegistry('untrusted.registry.test', 'Some Other CA');
const stories = STORIES.map((name) => readStory(name, { trusted: trusted.host, untrusted: untrusted.host }));
let webhook;
try {
  webhook = await startOn(stories, trusted.ca, folder);
  console.log(
    `podflight is reviewing at ${webhook.url}, for a cluster of two nodes. The manifests are in demo/stories.`,
  );
  let wrong = 0;
  for (const [position, story] of stories.entries()) if (!(await tell(webhook, story, position + 1))) wrong++;
  if (!tellDrain(stories.length + 1)) wrong++;
  if (!writePage(stories.length + 2, folder)) wrong++;
  console.log(wrong ? `\n${wrong} of ${stories.length + 2} stories went wrong.` : '\nEvery verdict is as expected.');
  process.exitCode = wrong ? 1 : 0;
} finally {
  await webhook?.stop();
  trusted.close();
  untrusted.close();
  rmSync(folder, { recursive: true });
}
