// Plans a cluster from a seed: its nodes, and its applications with the node of each of their pods.
import { randomFrom } from '../support/random.mjs';

export const LARGE = { nodes: 5000, pods: 150_000, deployments: 30_000, volumes: 10_000 };
export const DAEMON_PORT = 9100;
/** The replicas of the first StatefulSets. They may run in any untainted pool. */
export const LARGE_SETS = [24, 96];
const POOLS = 20;
const ZONES = ['a', 'b', 'c'];
const APPS_PER_IMAGE = 10;
const APPS_PER_NAMESPACE = 50;
const MOST_REPLICAS = 40;

export const scaled = (size, factor) =>
  Object.fromEntries(Object.entries(size).map(([key, count]) => [key, Math.round(count * factor)]));

export const withNodes = (nodes) => scaled(LARGE, nodes / LARGE.nodes);

export const imageOf = (registry, service) => `${registry}/shop/service-${service}:1.${service % 30}.${service % 7}`;

export function planCluster(size, registry = 'registry.test') {
  const random = randomFrom(1);
  const poolCount = Math.min(POOLS, Math.ceil(size.nodes / 50));
  const nodes = Array.from({ length: size.nodes }, (_, index) => {
    const pool = index % poolCount;
    const zone = ZONES[Math.floor(index / poolCount) % ZONES.length];
    return { name: `pool-${pool}-${random.hex(8)}`, pool: `pool-${pool}`, zone, isTainted: pool % 5 === 4, images: [] };
  });
  const pools = Array.from({ length: poolCount }, (_, pool) => ({
    members: nodes.filter((_node, index) => index % poolCount === pool),
    next: 0,
  }));
  const apps = [];
  const add = (kind, replicas, fields) => {
    const index = apps.length;
    const pool = pools[index % poolCount];
    const { isTainted, pool: poolName } = pool.members[0];
    const team = Math.floor(index / APPS_PER_NAMESPACE);
    const app = {
      ...{ kind, replicas, isTainted, registry, seed: index, name: `app-${index}`, namespace: `team-${team}` },
      ...{ uid: random.uid(), setUid: random.uid(), hash: random.hex(10), cpu: `${50 + 10 * random.below(45)}m` },
      homes: fields?.homes ?? nextHomes(pool, replicas),
      pool: isTainted || random.below(3) > 0 ? poolName : undefined,
      rule: ['apart', 'spread'][random.below(10)],
      image: imageOf(registry, random.below(Math.ceil(size.deployments / APPS_PER_IMAGE))),
      account: `app-${index}`,
      isMeshed: team % 3 === 1,
      hasBudget: kind !== 'DaemonSet' && replicas > 1,
      ...fields,
    };
    for (const { images } of app.homes) images.push(app.image);
    apps.push(app);
    return replicas;
  };
  const everywhere = { homes: nodes, pool: undefined, rule: undefined, isTainted: true, hostPort: DAEMON_PORT };
  let pods = add('DaemonSet', size.nodes, everywhere);
  let volumes = 0;
  for (const replicas of LARGE_SETS.filter((count) => 2 * count <= size.volumes)) {
    volumes += add('StatefulSet', replicas, { rule: 'spread', pool: undefined });
  }
  while (volumes < size.volumes) volumes += add('StatefulSet', 3 + 2 * random.below(2), { rule: 'spread' });
  pods += volumes;
  const largest = Math.min(MOST_REPLICAS, pools[0].members.length - 2);
  for (let left = size.deployments; left > 0; left--) {
    // Most Deployments are small and a few are large. The mean follows the pods that are left to place.
    const mean = (size.pods - pods) / left;
    const drawn = 1 + Math.round((1 - mean) * Math.log((1 + random.below(1000)) / 1000));
    pods += add('Deployment', Math.max(1, Math.min(drawn, largest, size.pods - pods - left + 1)));
  }
  return { size, registry, nodes, apps, namespaces: [...new Set(apps.map(({ namespace }) => namespace))] };
}

/** Neighbours in a pool are in different zones, so consecutive nodes meet the spread and anti-affinity rules. */
function nextHomes(pool, replicas) {
  const usable = pool.members.length - (pool.members.length % ZONES.length) || pool.members.length;
  return Array.from({ length: replicas }, () => pool.members[pool.next++ % usable]);
}
