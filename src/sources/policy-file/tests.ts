import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import schema from '../../../policies/policy-test.schema.json' with { type: 'json' };
import { toLiveFact } from '../../cluster/apply/ownership.js';
import { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { isMode } from '../../policy/shipped.js';
import type { Expectation, TestCase } from '../../policy/test-case.js';
import { InputError } from '../../util/errors.js';
import { compileSelector } from '../cel/selectors.js';
import { addListed } from '../files/cluster-files.js';
import { type Document, type Location, parseDocuments } from '../files/documents.js';
import { LARGEST_CLUSTER_FILE_BYTES } from '../files/limits.js';
import type { Path } from '../files/lines.js';
import { readManifestFile, readManifests } from '../files/manifests.js';
import { fileError, readText, withoutZeros } from '../files/text.js';
import { addSnapshot, isSnapshot } from '../snapshot/read.js';
import { soleDocument } from './document.js';
import { dateProblems } from './meaning.js';
import { rejectProblems } from './problems.js';
import { schemaProblems } from './schema-problems.js';

/** Objects, and paths of files that hold some. */
type Objects = readonly (string | object)[];

interface WrittenTests {
  policy?: string;
  cluster?: Objects;
  tests: readonly {
    name: string;
    manifests: Objects;
    cluster?: Objects;
    assumeComplete?: boolean;
    user?: { username: string; groups?: readonly string[] };
    now?: string;
    expect: Expectation;
  }[];
}

type Snapshot = Parameters<typeof addSnapshot>[0];

interface Cluster {
  snapshots: { file: string; snapshot: Snapshot }[];
  objects: KubeObject[];
}

export interface PolicyTests {
  /** A shipped policy's name, or a path from the current folder. */
  policy?: string;
  tests: (TestCase & { name: string; location: Location })[];
}

/** The file itself, or the `*.test.yaml`, `*.test.yml` and `*.test.json` below a folder. */
export function findPolicyTests(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    return readdirSync(path, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .flatMap((entry) => {
        const child = join(path, entry.name);
        if (entry.isDirectory()) return findPolicyTests(child);
        // Other tools also use *.test.yaml, so look at the content.
        return /\.test\.(ya?ml|json)$/.test(child) && /podflight\.io\/|PolicyTest/.test(withoutZeros(readText(child)))
          ? [child]
          : [];
      })
      .sort();
  } catch (error) {
    throw fileError(error, path);
  }
}

const beside = (file: string, path: string): string => (isAbsolute(path) ? path : join(dirname(file), path));

function readEntry(entry: string | object, at: Path, document: Document): KubeObject[] {
  const isFile = typeof entry === 'string';
  const { manifests, errors } = isFile
    ? readManifestFile(beside(document.file, entry))
    : readManifests(JSON.stringify(entry), document.file);
  if (errors.length === 0 && manifests.length > 0) return manifests.map(({ object }) => object);
  const reason = isFile ? errors[0]?.message : errors[0]?.reason;
  throw new InputError(reason ?? 'this entry holds no Kubernetes object', document.locate(at));
}

/** Reads a `cluster` list, and separates its snapshots from its objects. */
function readCluster(entries: Objects = [], at: Path, document: Document): Cluster {
  const cluster: Cluster = { snapshots: [], objects: [] };
  entries.forEach((entry, index) => {
    const file = typeof entry === 'string' ? beside(document.file, entry) : undefined;
    const snapshot = file && existsSync(file) && snapshotIn(file);
    if (snapshot) cluster.snapshots.push({ file, snapshot });
    else cluster.objects.push(...readEntry(entry, [...at, index], document));
  });
  return cluster;
}

function snapshotIn(file: string): Snapshot | undefined {
  const value = parseDocuments(readText(file, LARGEST_CLUSTER_FILE_BYTES), file).documents[0]?.value;
  return isSnapshot(value) ? value : undefined;
}

function startOf(clusters: readonly Cluster[], assumeComplete = false): Pick<TestCase, 'view' | 'cluster'> {
  const view = new ClusterView();
  view.deviceSelectors.compile = compileSelector;
  for (const { file, snapshot } of clusters.flatMap(({ snapshots }) => snapshots)) addSnapshot(snapshot, file, view);
  const cluster = clusters.flatMap(({ objects }) => objects);
  addListed(
    cluster.map((raw) => toLiveFact(raw)),
    view,
  );
  // A test states its cluster, so it has an autoscaler only if it shows one.
  if (cluster.some(({ kind }) => kind === 'Node')) view.coverage.cover('ConfigMap', 'kube-system');
  view.coverage.assumeComplete = assumeComplete;
  return { view, cluster };
}

/** Reads a PolicyTest and the manifests that it names. Throws an InputError. */
export function readPolicyTests(file: string): PolicyTests {
  const document = soleDocument(readText(file), file, 'PolicyTest');
  rejectProblems(document, schemaProblems(schema, document.value));
  const { policy, cluster, tests } = document.value as WrittenTests;
  rejectProblems(
    document,
    tests.flatMap(({ now }, index) => dateProblems(['tests', index, 'now'], now)),
  );
  const shared = readCluster(cluster, ['cluster'], document);
  return {
    policy: policy === undefined || isMode(policy) ? policy : beside(file, policy),
    tests: tests.map((test, index) => ({
      ...test,
      location: document.locate(['tests', index]),
      manifests: test.manifests.flatMap((entry, at) => readEntry(entry, ['tests', index, 'manifests', at], document)),
      ...startOf([shared, readCluster(test.cluster, ['tests', index, 'cluster'], document)], test.assumeComplete),
      user: test.user && { groups: [], ...test.user },
      now: test.now ? Date.parse(test.now) : Date.now(),
    })),
  };
}
