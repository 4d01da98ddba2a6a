// Writes pods and ReplicaSets as JSON, quickly enough to stand in for an API server. The text of each application is
// made once, with marks where its objects differ.
import { randomFrom } from '../support/random.mjs';
import { replicaSetOf, runningPodOf } from './workloads.mjs';

const OLD_REPLICA_SETS = 10;

const marksFor = (...fields) => Object.fromEntries(fields.map((field) => [field, `<<${field}>>`]));
const POD_MARKS = marksFor('name', 'uid', 'token', 'ip', 'version', 'nodeName', 'containerId');
const SET_MARKS = marksFor('hash', 'setUid', 'replicas', 'revision', 'tag', 'version');

/** Gives the function that fills in the marks. The fixed parts are Buffers, which the collector need not move. */
function formOf(text) {
  const parts = text.split(/<<(\w+)>>/).map((part, index) => (index % 2 === 0 ? Buffer.from(part) : part));
  return (values) =>
    Buffer.concat(parts.map((part, index) => (index % 2 === 0 ? part : Buffer.from(`${values[part]}`))));
}

export function podWriter() {
  const random = randomFrom(2);
  const forms = new Map();
  let serial = 0;
  return {
    /** A pod that has not existed before, for one of the application's places. */
    born(app, index) {
      serial++;
      if (!forms.has(app)) forms.set(app, formOf(JSON.stringify(runningPodOf(app, POD_MARKS))));
      const suffix = app.kind === 'StatefulSet' ? index : `${app.hash}-${serial.toString(36).padStart(5, '0')}`;
      return {
        ...{ app, index, name: `${app.name}-${suffix}`, nodeName: app.homes[index].name, uid: random.uid() },
        ...{ token: random.hex(5), ip: `10.${serial >> 16}.${(serial >> 8) & 255}.${serial & 255}` },
        containerId: random.hex(64),
      };
    },
    jsonOf: (pod, version) => forms.get(pod.app)({ ...pod, version }),
  };
}

/** A Deployment's ten old ReplicaSets, each for another tag of its image, and its current one. */
export function* replicaSetsOf(app, nextVersion) {
  const random = randomFrom(app.seed);
  const [, repository, currentTag] = /^(.*):([^:]+)$/.exec(app.image);
  const marked = { ...app, ...SET_MARKS, image: `${repository}:${SET_MARKS.tag}` };
  const { apiVersion: _version, kind: _kind, ...object } = replicaSetOf(marked, SET_MARKS.revision);
  object.metadata.resourceVersion = SET_MARKS.version;
  const form = formOf(JSON.stringify(object).replaceAll(`"${SET_MARKS.replicas}"`, SET_MARKS.replicas));
  for (let revision = 1; revision <= OLD_REPLICA_SETS + 1; revision++) {
    const { hash, setUid, replicas, tag } =
      revision > OLD_REPLICA_SETS
        ? { ...app, tag: currentTag }
        : { hash: random.hex(10), setUid: random.uid(), replicas: 0, tag: `0.${revision}.${random.below(20)}` };
    const values = { hash, setUid, replicas, tag, revision, version: nextVersion() };
    yield { namespace: app.namespace, name: `${app.name}-${hash}`, json: () => form(values) };
  }
}
