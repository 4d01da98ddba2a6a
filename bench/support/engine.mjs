import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { pathOf } from './measure.mjs';

const EXPORTS = {
  toFact: 'cluster/facts/fact',
  ClusterView: 'cluster/view',
  evaluate: 'engine/evaluate',
  warmIndexes: 'engine/warm',
  connect: 'sources/api/connect',
  readCluster: 'sources/api/read-cluster',
  openRuntime: 'run/runtime',
  auditContextOf: 'run/audit',
  auditOwner: 'audit/audit',
  ownersIn: 'audit/owners',
  simulateAll: 'run/what-if',
  scenariosOf: 'what-if/scenarios',
};

const outfile = pathOf('node_modules/.cache/podflight-bench/engine.mjs');
const contents = Object.entries(EXPORTS).map(([name, file]) => `export { ${name} } from './src/${file}.ts';`);
await build({
  stdin: { contents: contents.join('\n'), resolveDir: pathOf('') },
  ...{ bundle: true, platform: 'node', format: 'esm', packages: 'external', outfile },
});
const source = await import(pathToFileURL(outfile));
const { toFact, ClusterView, evaluate, warmIndexes, connect, readCluster } = source;

/** The engine in this process, with a view of the cluster behind the kubeconfig. */
export async function engineOn(kubeconfig) {
  const view = new ClusterView();
  warmIndexes(view);
  const client = await connect({ kubeconfig });
  await readCluster(client, view);
  client.close();
  return {
    /** Milliseconds for each object, from its JSON form to its findings, which must be those of `checks`. */
    timeEach(objects, checks) {
      const startedAt = performance.now();
      const judgements = objects.map((raw) =>
        evaluate({ applied: [{ fact: toFact(raw), raw, previous: null }] }, view),
      );
      const milliseconds = (performance.now() - startedAt) / objects.length;
      for (const { findings, notChecked } of judgements) {
        const isRight = findings.map(({ check }) => check).join() === checks.join();
        if (!isRight || notChecked.some(({ check, failed }) => failed || check === 'placement')) {
          throw new Error(`expected [${checks}], got ${JSON.stringify({ findings, notChecked })}`);
        }
      }
      return milliseconds;
    },
  };
}

/** What `audit` and `what-if` do once they have read the snapshot. */
export async function commandsOn(snapshot) {
  const runtime = await source.openRuntime({ cluster: [snapshot], policy: 'default' });

  const { view } = runtime.cluster;
  return {
    audit(owners) {
      const context = source.auditContextOf(runtime, { stuckAfter: 0 });
      for (const owner of owners ?? source.ownersIn(view)) source.auditOwner(owner, context);
    },
    owners: (kind) => source.ownersIn(view).filter((owner) => owner.kind === kind),
    scenarios: (each) => source.scenariosOf(view, { each }),
    async whatIf(kind, scenarios) {
      const results = await source.simulateAll(runtime, kind, scenarios, {});
      const unjudged = results.find(({ verdict }) => verdict === 'unknown');
      if (unjudged) throw new Error(`${unjudged.name} was not judged: ${JSON.stringify(unjudged.notChecked)}`);
    },
  };
}
