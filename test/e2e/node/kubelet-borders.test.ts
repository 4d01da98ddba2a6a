// Each verdict is held against what the real kubelet then does.
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { folderWith, podflight } from '../../support/cli.js';
import { pod } from '../../support/objects.js';
import { eventually, getJson, kubectl, testNamespace, within } from '../support/kubectl.js';

const starting = (...command) => ({ container: { command } });
const mounting = (source) => ({
  volumes: [{ name: 'v', ...source }],
  container: { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
});

const LABELS = { downwardAPI: { items: [{ path: 'name', fieldRef: { fieldPath: 'metadata.name' } }] } };
/** Mounts something over the file `name` of a volume that the kubelet writes. */
const overFile = (source, subPath?) => ({
  volumes: [
    { name: 'outer', ...LABELS },
    { name: 'inner', ...source },
  ],
  container: {
    volumeMounts: [
      { name: 'outer', mountPath: '/v' },
      { name: 'inner', mountPath: '/v/name', subPath },
    ],
  },
});

it('agrees with the kubelet on commands, mounts, sockets and dropped volume types', async () => {
  const namespace = await testNamespace();
  const path = join(folderWith({}), 'app.sock');
  const server = createServer().listen(path);
  onTestFinished(() => void server.close());
  const cases = {
    words: [starting('sleep', '600')],
    script: [starting('sh', '-c', 'sleep 600')],
    line: [starting('sleep 600'), 'invalid-command', /not found/],
    'line-with-path': [starting('/bin/sh -c', 'sleep 600'), 'invalid-command', /no such file/],
    'file-over-file': [overFile(LABELS, 'name'), 'mount-conflict', /not a directory/],
    'directory-over-file': [overFile({ emptyDir: {} })],
    socket: [mounting({ hostPath: { path, type: 'Socket' } })],
    'socket-as-file': [mounting({ hostPath: { path, type: 'File' } }), 'unsupported-on-node', /not a file/],
    'socket-as-directory': [
      mounting({ hostPath: { path, type: 'Directory' } }),
      'unsupported-on-node',
      /not a directory/,
    ],
    'docker-untyped': [mounting({ hostPath: { path: join(path, '../docker.sock') } })],
    cephfs: [
      mounting({ cephfs: { monitors: ['127.0.0.1:9'] } }),
      'unsupported-on-node',
      /no volume plugin|failed to get Plugin/,
    ],
    glusterfs: [
      mounting({ glusterfs: { endpoints: 'none', path: 'a' } }),
      'unsupported-on-node',
      /no volume plugin|failed to get Plugin/,
    ],
  };
  const pods = within(
    namespace,
    Object.entries(cases).map(([name, [spec]]) =>
      pod(name, {
        ...spec,
        terminationGracePeriodSeconds: 0,
        container: { ...spec.container, image: 'registry.lab:5000/app:1' },
      }),
    ),
  );
  const cwd = folderWith({ 'pods.json': { apiVersion: 'v1', kind: 'List', items: pods } });
  const { findings } = (await podflight(['check', 'pods.json', '--live', '-o', 'json'], { cwd })).json;
  expect(Object.fromEntries(findings.map(({ object, check }) => [object.name, check]))).toEqual(
    Object.fromEntries(Object.entries(cases).flatMap(([name, [, check]]) => (check ? [[name, check]] : []))),
  );
  await kubectl(['create', '-f', '-'], pods);
  await eventually(async () => {
    const { items } = await getJson('pods,events', '-n', namespace);
    for (const [name, [, check, words]] of Object.entries(cases)) {
      const { status } = items.find(({ kind, metadata }) => kind === 'Pod' && metadata.name === name);
      expect(status.containerStatuses?.[0].ready, name).toBe(!check);
      const said = items.filter(({ involvedObject }) => involvedObject?.name === name).map(({ message }) => message);
      if (words) expect(said.join('\n'), name).toMatch(words);
    }
  }, 100_000);
});
