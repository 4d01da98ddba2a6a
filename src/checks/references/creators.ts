import type { ConfigKind, Grant } from '../../cluster/facts/access.js';
import { digestOf } from '../../cluster/facts/mentions.js';
import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { isActive, type PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ChangeContext } from '../context.js';
import { isApplied, perChange } from '../per-change.js';
import { runsAtInstall } from './apply-steps.js';
import { type ConfigReference, configReferencesOf } from './config-references.js';
import { byKindAndName, isDeclared } from './declared-sources.js';
import { writersIn } from './permissions.js';
import type { ReferencedObject } from './source.js';
import { effectiveSpec } from './users.js';

type ReferencedConfig = ReferencedObject & { kind: ConfigKind };

interface Writer {
  workload: PodOrWorkload;
  grant: Grant;
  spec: PodSpecFact;
  /** Each container, with the names in its command, its env and its configuration. */
  containers: { container: ContainerFact; mentions: string }[];
}

/** Finds the workloads that write Secrets and ConfigMaps through the API. Permission alone excuses nothing. */
class Creators {
  private readonly writers = new Map<string, Writer[]>();
  private readonly startable = new Map<ContainerFact, boolean>();
  private readonly unnamed = new Map<string, PodOrWorkload | undefined>();

  constructor(private readonly context: ChangeContext) {}

  /** A workload that may do this to the object, names it, and can itself start. */
  naming(referenced: ReferencedConfig, verb: 'create' | 'update'): PodOrWorkload | undefined {
    const { kind, namespace, name } = referenced;
    const [digest, namespaceDigest] = [digestOf(name), digestOf(namespace)];
    // A cluster-wide operator that happens to say "config" or "tls" does not mean every object of that name.
    const isDistinctive = /[.-]/.test(name);
    const names = ({ workload, grant }: Writer, mentions: string): boolean =>
      grant.names?.includes(name) ||
      (mentions.includes(digest) &&
        (isDistinctive || workload.namespace === namespace || mentions.includes(namespaceDigest)));
    return this.writersOf(kind, namespace).find(
      (writer) =>
        writer.grant[verb] &&
        writer.containers.some(
          ({ container, mentions }) => names(writer, mentions) && this.canStart(writer, container),
        ),
    )?.workload;
  }

  /** A workload of this namespace that may create Secrets in it, and can itself start. */
  ofSecretsIn(namespace: string): PodOrWorkload | undefined {
    if (!this.unnamed.has(namespace)) {
      const found = this.writersOf('Secret', namespace).find(
        (writer) =>
          writer.grant.create &&
          writer.workload.namespace === namespace &&
          writer.containers.some(({ container }) => this.canStart(writer, container)),
      );
      this.unnamed.set(namespace, found?.workload);
    }
    return this.unnamed.get(namespace);
  }

  private writersOf(kind: ConfigKind, namespace: string): Writer[] {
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
    // A finished Job that is applied again is a hook, which is made anew.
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

  /** It waits for the pod's volumes, the init containers before it, and its own environment. */
  private canStart({ workload, spec }: Writer, container: ContainerFact): boolean {
    const known = this.startable.get(container);
    if (known !== undefined) return known;
    // Until shown otherwise, so that creators that need each other's products are all stuck.
    this.startable.set(container, false);
    const inits = spec.initContainers ?? [];
    const earlier = inits.includes(container) ? inits.slice(0, inits.indexOf(container)) : inits;
    const starts = configReferencesOf(spec)
      .filter((need) => !need.container || need.container === container || earlier.includes(need.container))
      .every((need) => this.willExist(workload.namespace, need));
    this.startable.set(container, starts);
    return starts;
  }

  private willExist(namespace: string, { kind, name }: ConfigReference): boolean {
    const referenced = { kind, namespace, name };
    return (
      this.context.view.get(kind, namespace, name).state !== 'absent' ||
      isDeclared(this.context, referenced) ||
      this.naming(referenced, 'create') !== undefined
    );
  }
}

/** The ConfigMaps that the container mounts or takes its environment from, optional ones too. */
function configMapsOf({ volumes }: PodSpecFact, { volumeMounts, env, envFrom }: ContainerFact): string[] {
  const mounted = (volumes ?? []).filter((volume) => volumeMounts?.some(({ name }) => name === volume.name));
  return [
    ...mounted.flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])]).map(({ configMap }) => configMap),
    ...(envFrom ?? []).map(({ configMapRef }) => configMapRef),
    ...(env ?? []).map(({ valueFrom }) => valueFrom?.configMapKeyRef),
  ].flatMap((reference) => reference?.name ?? []);
}

export const creatorsIn = perChange((context) => new Creators(context));
