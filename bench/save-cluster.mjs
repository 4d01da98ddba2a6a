// Saves a snapshot of the generated cluster, to try or profile a command on it: node bench/save-cluster.mjs NODES FILE
import { execFileSync } from 'node:child_process';
import { withNodes } from './cluster/generate.mjs';
import { PODFLIGHT } from './support/measure.mjs';
import { startCluster } from './support/servers.mjs';

const [nodes, file] = process.argv.slice(2);
if (!(Number(nodes) >= 10) || !file) {
  console.error('usage: node bench/save-cluster.mjs NODES FILE, with 10 nodes or more');
  process.exit(2);
}
const { kubeconfig, stop } = await startCluster(withNodes(Number(nodes)));
try {
  execFileSync(process.execPath, [PODFLIGHT, 'snapshot', '--kubeconfig', kubeconfig, '--file', file], {
    stdio: 'inherit',
  });
} finally {
  stop();
}
