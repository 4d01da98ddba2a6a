// The HTML page in Debian's Chromium.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { SHOP_CLUSTER } from '../../../demo/shop-cluster.mjs';
import { folderWith, podflight } from '../../support/cli.js';
import { objectsOf } from '../../support/cluster.js';
import { node, pod, runningPod } from '../../support/objects.js';
import { ZONE } from '../../support/scheduling.js';

const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
afterAll(() => browser.close());

const lost = (name, pool, namespace = 'shop') => ({
  ...pod(name, { nodeSelector: { pool } }, { uid: name, namespace }),
  status: { phase: 'Pending' },
});

/** Opens the page of a command. `events` has every request, dialog and error after the page's own load. */
async function open(cluster, options = {}, command = ['audit']) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objectsOf(cluster) });
  const { stdout, stderr } = await podflight([...command, '--cluster', '-', '--assume-complete', '-o', 'html'], {
    input,
  });
  expect(stdout, stderr).toContain('</html>');
  const url = pathToFileURL(join(folderWith({ 'page.html': stdout }), 'page.html')).href;
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const events = [];
  page.on('request', (request) => request.url() === url || events.push(request.url()));
  for (const name of ['dialog', 'pageerror', 'console'])
    page.on(name, (event) => events.push(`${name}: ${event.text?.() ?? event}`));
  await page.goto(url);
  return { page, events, shown: () => page.locator('.finding:visible').count() };
}

test('answers at the top, loads nothing, and filters', async () => {
  const { page, events, shown } = await open(SHOP_CLUSTER);
  expect(await page.textContent('h1')).toBe('2 of 7 workloads are stuck now. 1 will be stuck at the next restart.');
  expect([await page.locator('.zone svg .node').count(), await shown()]).toEqual([9, 3]);
  await page.selectOption('[name=namespace]', 'shop');
  expect(await shown()).toBe(2);
  await page.fill('[name=words]', 'SMTP');
  expect([await shown(), events]).toEqual([1, []]);
});

test('reads without scripts, on a phone, in the dark and on paper', async () => {
  const plain = await open(SHOP_CLUSTER, { javaScriptEnabled: false });
  expect([await plain.shown(), await plain.page.isVisible('#filter')]).toEqual([3, false]);
  const { page } = await open(SHOP_CLUSTER, { viewport: { width: 360, height: 700 } });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  const isTextLight = async (media) => {
    await page.emulateMedia(media);
    return Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).color'))[0]) > 128;
  };
  expect(await isTextLight({ colorScheme: 'light' })).toBe(false);
  expect(await isTextLight({ colorScheme: 'dark' })).toBe(true);
  expect([await isTextLight({ media: 'print' }), await page.isVisible('#filter')]).toEqual([false, false]);
});

test.each([[['audit']], [['what-if', 'drain', '--each', 'node']]])(
  '%j keeps hostile names as text',
  async (command) => {
    const hostile = `"'></title></svg></script><img src=x onerror=alert(1)><script>alert(2)</script>${'w'.repeat(200)}`;
    const cluster = [
      node(hostile, { labels: { [ZONE]: hostile } }),
      node('b'),
      lost(hostile, hostile, hostile),
      runningPod(`${hostile}-2`, hostile),
    ];
    const { page, events } = await open(cluster, { viewport: { width: 360, height: 700 } }, command);
    expect([await page.locator('img').count(), await page.locator('script').count(), events]).toEqual([0, 1, []]);
    expect(await page.locator('.finding').first().textContent()).toContain(hostile);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  },
);

test('stays usable with 5,000 nodes and 2,000 findings', async () => {
  const nodes = Array.from({ length: 5000 }, (_, n) => node(`node-${n}`, { labels: { [ZONE]: `zone-${n % 3}` } }));
  const pods = Array.from({ length: 2000 }, (_, n) => lost(`job-${n}`, `pool-${n}`, `team-${n % 200}`));
  const { page, events, shown } = await open([nodes, pods]);
  expect([await page.locator('.zone svg .node').count(), await shown()]).toEqual([5000, 2000]);
  // The findings start within a few screens, however large the cluster is.
  expect((await page.locator('.finding').first().boundingBox()).y).toBeLessThan(3000);
  await page.fill('[name=words]', 'pool-1999');
  expect([await shown(), events]).toEqual([1, []]);
});
