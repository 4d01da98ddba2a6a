import type { ConfigKind, Grant } from '../../cluster/facts/access.js';
import { digestOf, isDistinctive, mayWithhold } from '../../cluster/facts/mentions.js';
import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { isActive, type PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ChangeContext } from '../context.js';
import { isApplied, perChange } from '../per-change.js';
import { runsAtInstall } from './apply-steps.js';
import { type ConfigReference, findConfigReferences } from './config-references.js';
import { byKindAndName, isDeclared } from './declared-sources.js';
import { writersIn } from './permissions.js';
import type { ReferencedObject } from './source.js';
import { effectiveSpec } from './users.js';

type ReferencedConfig = ReferencedObject & { kind: ConfigKind };

interface Writer {
  workload: PodOrWorkload;
  grant: Grant;
  spec: PodSpecFact;
  /** Each container, with digests of the names that its command, its env and its ConfigMaps mention. */
  containers: { container: ContainerFact; mentions: string }[];
}

/**
 * Finds the workloads that write Secrets and ConfigMaps through the API. RBAC permission alone is not enough to assume
 * that a workload creates a given object.
 */
class Creators {
  private readonly writers = new Map<string, Writer[]>();
  private readonly startable = new Map<ContainerFact, boolean>();
  private readonly secretCreators = new Map<string, PodOrWorkload | undefined>();

  constructor(private readonly context: ChangeContext) {}

  /** Finds a workload that is allowed to create or update the object, mentions its name, and can itself start. */
  findWriterOf(referenced: ReferencedConfig, verb: 'create' | 'update'): PodOrWorkload | undefined {
    const { kind, namespace, name } = referenced;
    const [digest, namespaceDigest] = [digestOf(name), digestOf(namespace)];
    // A cluster-wide operator may mention a common word such as "config" or "tls". That does not mean that it writes
    // every object with that name.
    const names = ({ workload, grant }: Writer, mentions: string): boolean => {
      const isNear = workload.namespace === namespace || mentions.includes(namespaceDigest);
      const isMentioned = mentions.includes(digest)
        ? isNear || isDistinctive(name)
        : isNear && mayWithhold(mentions, name);
      return isMentioned || !!grant.names?.includes(name);
    };
    return this.findWriters(kind, namespace).find(
      (writer) =>
        writer.grant[verb] &&
        writer.containers.some(
          ({ container, mentions }) => names(writer, mentions) && this.canStart(writer, container),
        ),
    )?.workload;
  }

  /** Finds a workload in this namespace that is allowed to create Secrets there, and can itself start. */
  findSecretCreator(namespace: string): PodOrWorkload | undefined {
    if (!this.secretCreators.has(namespace)) {
      const found = this.findWriters('Secret', namespace).find(
        (writer) =>
          writer.grant.create &&
          writer.workload.namespace === namespace &&
          writer.containers.some(({ container }) => this.canStart(writer, container)),
      );
      this.secretCreators.set(namespace, found?.workload);
    }
    return this.secretCreators.get(namespace);
  }

  private findWriters(kind: ConfigKind, namespace: string): Writer[] {
    const known = this.writers.get(`${kind}/${namespace}`);
    if (known) return known;
    const writers = [...writersIn(this.context.view, kind, namespace)]
      .filter(([workload, grant]) => (grant.create || grant.update) && this.willRun(workload))
      .sort(([a], [b]) => byKindAndName(a, b))
      .map(([workload, grant]) => this.describe(workload, grant));
    this.writers.set(`${kind}/${namespace}`, writers);
    return writers;
  }

  private willRun(workload: PodOrWorkload): boolean {
    // A finished Job that is applied again is a hook, so it is created again and runs again.
    const isRerun = workload.kind === 'Job' && workload.finished && isApplied(this.context, workload);
    return (isActive(workload) || !!isRerun) && runsAtInstall(workload);
  }

  private describe(workload: PodOrWorkload, grant: Grant): Writer {
    const spec = effectiveSpec(workload);
    const containers = [...(spec.initContainers ?? []), ...spec.containers].map((container) => {
      const configured = configMapsOf(spec, container).map(
        (name) => this.context.view.getCached('ConfigMap', workload.namespace, name)?.mentions,
      );
      return { container, mentions: [container.behaviour?.mentions, ...configured].join(' ') };
    });
    return { workload, grant, spec, containers };
  }

  /** A container needs the pod's volumes, the init containers before it, and its own environment. */
  private canStart({ workload, spec }: Writer, container: ContainerFact): boolean {
    const known = this.startable.get(container);
    if (known !== undefined) return known;
    // Assume false during the recursion. Creators that each need the other's object then all count as stuck.
    this.startable.set(container, false);
    const inits = spec.initContainers ?? [];
    const earlier = inits.includes(container) ? inits.slice(0, inits.indexOf(container)) : inits;
    const starts = findConfigReferences(spec)
      .filter(({ container: reader }) => !reader || reader === container || earlier.includes(reader))
      .every((reference) => this.willExist(workload.namespace, reference));
    this.startable.set(container, starts);
    return starts;
  }

  private willExist(namespace: string, { kind, name }: ConfigReference): boolean {
    const referenced = { kind, namespace, name };
    return (
      this.context.view.get(kind, namespace, name).state !== 'absent' ||
      isDeclared(this.context, referenced) ||
      this.findWriterOf(referenced, 'create') !== undefined
    );
  }
}

/** The ConfigMaps that the container mounts or reads its environment from, including optional ones. */
function configMapsOf({ volumes }: PodSpecFact, { volumeMounts, env, envFrom }: ContainerFact): string[] {
  const mounted = (volumes ?? []).filter((volume) => volumeMounts?.some(({ name }) => name === volume.name));
  return [
    ...mounted.flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])]).map(({ configMap }) => configMap),
    ...(envFrom ?? []).map(({ configMapRef }) => configMapRef),
    ...(env ?? []).map(({ valueFrom }) => valueFrom?.configMapKeyRef),
  ].flatMap((reference) => reference?.name ?? []);
}

export const creatorsIn = perChange((context) => new Creators(context));
