import { statSync } from 'node:fs';
import { LARGE, withNodes } from '../cluster/generate.mjs';
import { absoluteRow, MIB, memoryOf } from '../support/measure.mjs';
import { heapFlags, snapshotOf, startCluster, startPodflight } from '../support/servers.mjs';

async function peakOf(kubeconfig, options) {
  const podflight = await startPodflight(kubeconfig, options);
  const { peak } = memoryOf(podflight.pid);
  await podflight.stop();
  return peak / MIB;
}

export default async function memory() {
  const cluster = await startCluster(withNodes(1500));
  const medium = await peakOf(cluster.kubeconfig, { nodeArgs: heapFlags(512) });
  cluster.stop();
  const file = await snapshotOf(LARGE);
  return [
    absoluteRow('Peak memory of serve, 1,500 nodes', medium, 'MiB', { atMost: 290 }),
    absoluteRow('A snapshot of the large cluster', statSync(file).size / 1e6 / MIB, 'MiB', { atMost: 250 }),
    absoluteRow('Peak memory of serve on that snapshot', await peakOf('', { source: ['--cluster', file] }), 'MiB', {
      atMost: 700,
    }),
  ];
}
