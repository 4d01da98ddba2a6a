// Requests that make the engine work hardest.
import { storedWorkloadOf } from './workloads.mjs';

const creation = (app) => ({ operation: 'CREATE', object: storedWorkloadOf({ ...app, name: 'new', uid: 'new' }) });
const update = (app, changes) => ({
  operation: 'UPDATE',
  object: storedWorkloadOf({ ...app, ...changes }),
  oldObject: storedWorkloadOf(app),
});

export function largeRequests({ apps, nodes }) {
  const [daemons, small, large] = apps;
  const image = `${small.image}-next`;
  const deployment = apps.find(
    ({ kind, rule, pool, replicas }) => kind === 'Deployment' && rule && !pool && replicas > 8,
  );
  const many = Math.round(nodes.length * 0.9);
  return {
    'a new image for 24 replicas with disks and a zone spread': update(small, { image }),
    'the same with 96': update(large, { image }),
    'a new image for a DaemonSet': update(daemons, { image }),
    'a new Deployment that wants nine nodes in ten, one each': creation({
      ...deployment,
      rule: 'apart',
      replicas: many,
    }),
    'a scale-up to that, with a spread and a new image': update(deployment, {
      rule: 'apart spread',
      replicas: many,
      image,
    }),
    'a million replicas': update(deployment, { rule: 'spread', replicas: 1_000_000, image }),
    'a StatefulSet scaled to 5,000': update(large, { replicas: 5000, image }),

    'requests that no node has': update(large, { cpu: '31' }),
  };
}
