import type { ConfigKind, Grant } from '../../cluster/facts/access.js';
import { digestOf } from '../../cluster/facts/mentions.js';
import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { isActive, type Runner } from '../../cluster/pod-or-workload.js';
import type { ChangeContext } from '../check.js';
import { isApplied, perChange } from '../per-change.js';
import { runsAtInstall } from './apply-steps.js';
import { type Need, needsOf } from './config-references.js';
import { byKindAndName, isDeclared } from './declared-sources.js';
import { writersIn } from './permissions.js';
import type { Product } from './source.js';
import { effectiveSpec } from './users.js';

type ConfigProduct = Product & { kind: ConfigKind };

interface Writer {
  runner: Runner;
  grant: Grant;
  spec: PodSpecFact;
  /** Each container, with the names in its command, its env and its configuration. */
  containers: { container: ContainerFact; mentions: string }[];
}

/** Finds the workloads that write Secrets and ConfigMaps through the API. Permission alone excuses nothing. */
class Creators {
  private readonly writers = new Map<string, Writer[]>();
  private readonly startable = new Map<ContainerFact, boolean>();
  private readonly unnamed = new Map<string, Runner | undefined>();

  constructor(private readonly context: ChangeContext) {}

  /** A workload that may do this to the object, names it, and can itself start. */
  naming(product: ConfigProduct, verb: 'create' | 'update'): Runner | undefined {
    const { kind, namespace, name } = product;
    const [digest, namespaceDigest] = [digestOf(name), digestOf(namespace)];
    // A cluster-wide operator that happens to say "config" or "tls" does not mean every object of that name.
    const isDistinctive = /[.-]/.test(name);
    const names = ({ runner, grant }: Writer, mentions: string): boolean =>
      grant.names?.includes(name) ||
      (mentions.includes(digest) &&
        (isDistinctive || runner.namespace === namespace || mentions.includes(namespaceDigest)));
    return this.writersOf(kind, namespace).find(
      (writer) =>
        writer.grant[verb] &&
        writer.containers.some(
          ({ container, mentions }) => names(writer, mentions) && this.canStart(writer, container),
        ),
    )?.runner;
  }

  /** A workload of this namespace that may create Secrets in it, and can itself start. */
  ofSecretsIn(namespace: string): Runner | undefined {
    if (!this.unnamed.has(namespace)) {
      const found = this.writersOf('Secret', namespace).find(
        (writer) =>
          writer.grant.create &&
          writer.runner.namespace === namespace &&
          writer.containers.some(({ container }) => this.canStart(writer, container)),
      );
      this.unnamed.set(namespace, found?.runner);
    }
    return this.unnamed.get(namespace);
  }

  private writersOf(kind: ConfigKind, namespace: string): Writer[] {
    const known = this.writers.get(`${kind}/${namespace}`);
    if (known) return known;
    const writers = [...writersIn(this.context.view, kind, namespace)]
      .filter(([runner, grant]) => (grant.create || grant.update) && this.willRun(runner))
      .sort(([a], [b]) => byKindAndName(a, b))
      .map(([runner, grant]) => this.describe(runner, grant));
    this.writers.set(`${kind}/${namespace}`, writers);
    return writers;
  }

  private willRun(runner: Runner): boolean {
    // A finished Job that is applied again is a hook, which is made anew.
    const isRerun = runner.kind === 'Job' && runner.finished && isApplied(this.context, runner);
    return (isActive(runner) || !!isRerun) && runsAtInstall(runner);
  }

  private describe(runner: Runner, grant: Grant): Writer {
    const spec = effectiveSpec(runner);
    const containers = [...(spec.initContainers ?? []), ...spec.containers].map((container) => {
      const configured = configMapsOf(spec, container).map(
        (name) => this.context.view.peek('ConfigMap', runner.namespace, name)?.mentions,
      );
      return { container, mentions: [container.behaviour?.mentions, ...configured].join(' ') };
    });
    return { runner, grant, spec, containers };
  }

  /** It waits for the pod's volumes, the init containers before it, and its own environment. */
  private canStart({ runner, spec }: Writer, container: ContainerFact): boolean {
    const known = this.startable.get(container);
    if (known !== undefined) return known;
    // Until shown otherwise, so that creators that need each other's products are all stuck.
    this.startable.set(container, false);
    const inits = spec.initContainers ?? [];
    const earlier = inits.includes(container) ? inits.slice(0, inits.indexOf(container)) : inits;
    const starts = needsOf(spec)
      .filter((need) => !need.container || need.container === container || earlier.includes(need.container))
      .every((need) => this.willExist(runner.namespace, need));
    this.startable.set(container, starts);
    return starts;
  }

  private willExist(namespace: string, { kind, name }: Need): boolean {
    const product = { kind, namespace, name };
    return (
      this.context.view.get(kind, namespace, name).state !== 'absent' ||
      isDeclared(this.context, product) ||
      this.naming(product, 'create') !== undefined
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
