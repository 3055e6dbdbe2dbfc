import type { Config } from '../config/schema';
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, readLabels } from '../kubernetes/labels';
import type { Field } from '../manifests/field';
import { compareResources, getIdentity, getType, type Resource } from '../manifests/resource';
import { unique } from '../util/collections';
import type { Ledger, Scheduler } from './incremental';
import { Table } from './table';

/**
 * Facts that any number of objects may show, such as which platform they are for. Every pod asks, so a reader is only
 * rerun when the first object comes to show a fact or the last one stops.
 */
class Signs implements Ledger<string> {
  private readonly counts = new Map<string, number>();
  /** Holds no values, only the readers of each sign. */
  private readonly readers: Table<never>;

  constructor(private readonly scheduler: Scheduler) {
    this.readers = new Table<never>(scheduler, () => 0);
  }

  /** Adds a sign, which stays until the running task is taken back. */
  add(sign: string): void {
    this.scheduler.recordWrite(this, sign);
    const count = this.counts.get(sign) ?? 0;
    this.counts.set(sign, count + 1);
    if (count === 0) this.readers.touch(sign);
  }

  remove(sign: string): void {
    const count = (this.counts.get(sign) ?? 0) - 1;
    if (count > 0) this.counts.set(sign, count);
    else if (this.counts.delete(sign)) this.readers.touch(sign);
  }

  has(sign: string): boolean {
    this.readers.get(sign);
    return this.counts.has(sign);
  }
}

export type ObjectName = Pick<Resource, 'kind' | 'namespace' | 'name'>;

const WORKLOAD_TYPES = ['Pod', 'Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'Job.batch', 'CronJob.batch'];
/**
 * The most comparisons in the search for a stray policy. Each workload repeats that search, so a large one is skipped.
 */
const MOST_COMPARISONS = 400;

/** The objects of one environment, before anything is predicted from them. */
export class Objects {
  /** Objects of the same kind, namespace and name in any API group, the resource among them. */
  readonly namesakesOf: (resource: Resource) => readonly Resource[];
  readonly signs: Signs;
  private readonly byName: Table<Resource>;
  private readonly byTag: Table<Resource>;
  private readonly namespaces: Table<Resource>;
  /**
   * Caches the best closeness to each identity, since one resource is often tried against every alternative of another.
   */
  private readonly bestClosenessFrom: (from: Resource) => Map<string, number>;
  private readonly operators = new WeakSet<Resource>();
  /** Caches the labels of each Namespace that has no namesake, since those depend on nothing else. */
  private readonly soleLabels = new WeakMap<Resource, Labels>();
  /** The labels of a namespace that has no manifest. */
  private readonly undeclaredLabelsOf: (namespace: string) => Labels;

  constructor(
    scheduler: Scheduler,
    readonly config: Config,
  ) {
    this.signs = new Signs(scheduler);
    this.byName = new Table(scheduler, compareResources);
    this.byTag = new Table(scheduler, compareResources);
    this.namespaces = new Table(scheduler, compareResources);
    this.bestClosenessFrom = scheduler.memoise(() => new Map<string, number>());
    this.undeclaredLabelsOf = scheduler.memoise((name) => this.getLabelsFrom(name, undefined, []));
    this.namesakesOf = scheduler.memoise(({ kind, namespace, name }) =>
      this.byName.get(makeNameKey(kind, namespace, name)),
    );
  }

  /** @param operatorOf The ids of the systems whose operator this workload runs. */
  add(resource: Resource, operatorOf: readonly string[]): void {
    this.byName.put(makeNameKey(resource.kind, resource.namespace, resource.name), resource);
    this.byTag.put(getType(resource), resource);
    if (resource.namespace) this.byTag.put(`${getType(resource)} ${resource.namespace}`, resource);
    for (const system of operatorOf) this.byTag.put(`operator ${system}`, resource);
    if (resource.kind === 'Namespace') {
      this.namespaces.put(resource.name, resource);
      for (const { key, value } of readLabels(resource.root.get('metadata', 'labels')))
        this.byTag.put(`labelled ${key}=${value}`, resource);
    }
    if (operatorOf.length > 0) this.operators.add(resource);
  }

  /** Records that a resource is made from another object, which need not exist. */
  addUse(user: Resource, { kind, namespace, name }: ObjectName): void {
    this.byTag.put(`uses ${makeNameKey(kind, namespace, name)}`, user);
  }

  /** Whether some resource is made from this one, or from an alternative of it. */
  isUsed(used: ObjectName): boolean {
    return this.listUsers(used).length > 0;
  }

  listUsers({ kind, namespace, name }: ObjectName): readonly Resource[] {
    return this.byTag.get(`uses ${makeNameKey(kind, namespace, name)}`);
  }

  /** The Namespaces whose manifests write a label. */
  listNamespacesLabelled(key: string, value: string): readonly Resource[] {
    return this.byTag.get(`labelled ${key}=${value}`);
  }

  /** Whether a workload runs the operator of a system that JobNet knows. */
  isOperator(resource: Resource): boolean {
    return this.operators.has(resource);
  }

  /** The objects of a type, as `getType` gives it: `Service`, `RayCluster.ray.io`. */
  ofType(type: string, namespace?: string): readonly Resource[] {
    return this.byTag.get(namespace === undefined ? type : `${type} ${namespace}`);
  }

  /** The workloads that run a system's operator and share a cluster with `from`. */
  listOperators(system: string, from: Resource | undefined): Resource[] {
    return this.byTag.get(`operator ${system}`).filter((operator) => !from || this.areTogether(from, operator));
  }

  /** Follows a reference. Of alternatives it takes the one in the same file, then the one in the nearest folder. */
  resolve(from: Resource | undefined, type: string, namespace: string, name: string): Resource | undefined {
    const dot = type.indexOf('.');
    const namesakes = this.byName.get(makeNameKey(dot === -1 ? type : type.slice(0, dot), namespace, name));
    const candidates = namesakes.filter((other) => getType(other) === type);
    return from ? pickNearest(from, candidates)[0] : candidates[0];
  }

  /** Whether two objects end up in one cluster: neither has an alternative that lies nearer to the other. */
  areTogether(a: Resource, b: Resource): boolean {
    return a === b || (this.sees(a, b) && this.sees(b, a));
  }

  /** The labels of a namespace. With no manifest and no configuration, only its name is known. */
  getNamespaceLabels(name: string, from?: Resource): Labels {
    const namesakes = this.namespaces.get(name);
    if (namesakes.length === 0) return this.undeclaredLabelsOf(name);
    const sole = namesakes.length === 1 ? namesakes[0] : undefined;
    const known = sole && this.soleLabels.get(sole);
    if (known) return known;
    const labels = this.getLabelsFrom(name, this.resolve(from, 'Namespace', '', name), namesakes);
    if (sole) this.soleLabels.set(sole, labels);
    return labels;
  }

  private getLabelsFrom(name: string, found: Resource | undefined, namesakes: readonly Resource[]): Labels {
    // An operator that stands for a Namespace adds its labels to one that is also written out.
    const implied = found ? namesakes.filter(({ root }) => root.node?.derived) : [];
    const declared =
      found && implied.includes(found) ? (namesakes.find((each) => !implied.includes(each)) ?? found) : found;
    const known = this.config.cluster?.namespaces ?? {};
    const configured = Object.hasOwn(known, name) ? known[name] : undefined;
    return ((declared ?? configured) ? Labels.NONE : Labels.UNKNOWN).with(
      makeAddedLabels('the configuration', configured ?? {}),
      implied.flatMap(({ root }) => readLabels(root.get('metadata', 'labels'))),
      declared ? readLabels(declared.root.get('metadata', 'labels')) : [],
      makeAddedLabels('the API server', { [NAMESPACE_NAME_LABEL]: name }),
    );
  }

  private sees(from: Resource, target: Resource): boolean {
    const namesakes = this.namesakesOf(target);
    if (namesakes.length <= 1) return true;
    const identity = getIdentity(target);
    if (getIdentity(from) === identity && namesakes.includes(from)) return false;
    const known = this.bestClosenessFrom(from);
    const best =
      known.get(identity) ??
      namesakes.reduce(
        (most, other) => (other.group === target.group ? Math.max(most, measureCloseness(from, other)) : most),
        0,
      );
    known.set(identity, best);
    return measureCloseness(from, target) >= best || this.isStrayPolicy(target, from);
  }

  /** Whether a loose policy is the nearest definition for no workload. It was still written for one, so all see it. */
  private isStrayPolicy(policy: Resource, from: Resource): boolean {
    if (!isPolicyKind(policy.kind) || isPolicyKind(from.kind)) return false;
    const definitions = this.namesakesOf(policy).filter(({ group }) => group === policy.group);
    if (![from, ...definitions].every(({ provenance }) => provenance === 'file')) return false;
    const byType = unique([getType(from), ...WORKLOAD_TYPES]).map((type) =>
      this.ofType(type, policy.namespace || undefined),
    );
    const comparisons = definitions.length * byType.reduce((sum, { length }) => sum + length, 0);
    if (comparisons > MOST_COMPARISONS) return false;
    return !byType.flat().some((workload) => pickNearest(workload, definitions).includes(policy));
  }
}

function isPolicyKind(kind: string): boolean {
  return kind.endsWith('NetworkPolicy');
}

function makeNameKey(kind: string, namespace: string, name: string): string {
  return `${kind}/${namespace}/${name}`;
}

function pickNearest(from: Resource, candidates: readonly Resource[]): readonly Resource[] {
  if (candidates.length <= 1) return candidates;
  const scores = candidates.map((candidate) => measureCloseness(from, candidate));
  const best = scores.reduce((a, b) => Math.max(a, b));
  return candidates.filter((_, at) => scores[at] === best);
}

/** How near two resources lie. More shared folders count first, and fewer folders below those break a tie. */
function measureCloseness(from: Resource, to: Resource): number {
  const isSameBuild = from.provenance !== 'file' && from.provenance === to.provenance;
  if (isSameBuild || from.file.path === to.file.path) return Infinity;
  const [ours, theirs] = [from.file.path.split('/').slice(0, -1), to.file.path.split('/').slice(0, -1)];
  let shared = 0;
  while (shared < ours.length && ours[shared] === theirs[shared]) shared += 1;
  return shared + (shared === theirs.length ? 0.5 : 0);
}

/** The entries of the ConfigMaps in the workspace that a pod template mounts. */
export function listMountedFiles(template: Field, owner: Resource, objects: Objects): Field[] {
  return template
    .get('spec', 'volumes')
    .items()
    .flatMap((volume) => volume.get('configMap', 'name').text() ?? [])
    .flatMap((name) => objects.resolve(owner, 'ConfigMap', owner.namespace, name)?.root.get('data').entries() ?? []);
}
