import { LARGE } from '../cluster/generate.mjs';
import { templateOf } from '../cluster/template.mjs';
import { workloadOf } from '../cluster/workloads.mjs';
import { engineOn } from '../support/engine.mjs';
import { interleaved, ratioRow } from '../support/measure.mjs';
import { startCluster } from '../support/servers.mjs';

const PER_ROUND = 200;

export default async function replicas() {
  const cluster = await startCluster(LARGE);
  const engine = await engineOn(cluster.kubeconfig);
  cluster.stop();
  const models = cluster.plan.apps.filter(({ kind }) => kind === 'Deployment');
  let serial = 0;
  // Each is a new application that mounts what an existing one does, and may run in any untainted pool.
  const newApps = (objectOf) =>
    Array.from({ length: PER_ROUND }, () => {
      const model = models[serial++ % models.length];
      const app = { ...model, name: `new-${serial}`, uid: undefined, pool: undefined, isTainted: false };
      const text = JSON.stringify(objectOf({ ...app, rule: 'apart spread', replicas: 500 }));
      return JSON.parse(text.replace(/new-\d+-(login|settings)/g, `${model.name}-$1`));
    });
  const podOf = (app) => {
    const { metadata, spec } = templateOf(app);
    return { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: app.name, namespace: app.namespace }, spec };
  };
  const round = {
    one: () => engine.timeEach(newApps(podOf), []),
    many: () => engine.timeEach(newApps(workloadOf), []),
  };
  await interleaved(round);
  const { one, many } = await interleaved(round, 9);
  return [ratioRow('500 replicas with anti-affinity and spread', many, one, 'ms', { atMost: 25 })];
}
