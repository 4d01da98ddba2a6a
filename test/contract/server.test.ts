import { expect, onTestFinished, test } from 'vitest';
import { reviewOf, startWebhook } from '../../demo/webhook.mjs';
import { startApiServer } from '../support/api-server.js';
import { node, pod } from '../support/objects.js';
import { metricsIn, released } from './support.js';

test('the webhook keeps its routes and its metrics', async () => {
  const api = await startApiServer([node('n1')]);
  const webhook = await startWebhook(['--no-probe-registries', '--kubeconfig', api.kubeconfig()]);
  onTestFinished(() => webhook.stop('SIGKILL'));
  const review = reviewOf(pod('web', { nodeSelector: { pool: 'gpu' } }));
  expect(await webhook.review(review, '/validate')).toMatchObject({ allowed: false, status: { code: 403 } });
  expect(await webhook.review(review, '/mutate')).toMatchObject({ allowed: true, patchType: 'JSONPatch' });
  for (const path of ['/healthz', '/readyz']) expect((await webhook.send(path)).status).toBe(200);
  expect(metricsIn((await webhook.send('/metrics')).text)).toMatchObject(released('names.json').metrics);
});
