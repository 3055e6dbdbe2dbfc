/** Finds the loose objects that are related to an environment, at a cost that follows the environment's own size. */
import { posix } from 'node:path';
import { getIdentity, type Resource } from '../../manifests/resource';
import { stepThrough, type Steps } from '../../util/steps';
import { makeTieKey, type TieFinder } from './ties';

/** An environment, as far as it decides what joins it. */
export interface JoinHost {
  readonly own: readonly Resource[];
  /**
   * Set if entry points say which policies are deployed. A loose one then joins only from these folders, or with its
   * pods.
   */
  readonly policyFolders?: readonly string[] | undefined;
  readonly takesAll: boolean;
  /** The loose objects of these namespaces join, related or not. */
  readonly namespaces: readonly string[];
}

export interface Join {
  /** The objects that join, each with the key that relates it. */
  readonly joined: ReadonlyMap<Resource, string>;
  /**
   * Related objects that do not join: the environment has its own definition, or its entry points do not deploy them.
   */
  readonly refused: readonly Resource[];
  /** The join stands until a loose object comes or goes that offers a `sought` key, or wants an `offered` one. */
  readonly sought: ReadonlySet<string>;
  readonly offered: ReadonlySet<string>;
}

type Index = Map<string, Set<Resource>>;

/** The reason that is given for an object that joins, related or not. */
export const TAKEN = 'taken';
const ANY_NAMESPACE = makeTieKey('namespaces');
/**
 * Keys that are not followed from a joined object, or one cluster-wide policy would bring every loose workload along.
 */
const ONLY_DIRECT = /^(namespaces|any-pods|astray) /;
/** If more objects than this have a label, that is no sign that a selector meant them and named the wrong namespace. */
const MOST_ASTRAY = 8;

export class LooseIndex {
  private readonly byPath = new Map<string, readonly Resource[]>();
  private readonly offering: Index = new Map();
  private readonly wanting: Index = new Map();
  /**
   * Files that wait to be indexed. Most workspaces have no second environment, and are spared the work of finding ties.
   */
  private readonly unindexed = new Map<string, readonly Resource[]>();
  private changed: Resource[] = [];

  constructor(private readonly finder: TieFinder) {}

  get isEmpty(): boolean {
    return this.byPath.size === 0;
  }

  set(path: string, resources: readonly Resource[]): void {
    if (resources.length > 0 || this.byPath.has(path)) this.unindexed.set(path, resources);
    else this.unindexed.delete(path);
  }

  /** Indexes the files that were set. Returns a test for the joins that this outdates. */
  *update(): Steps<(join: Join, host: Pick<JoinHost, 'takesAll'>) => boolean> {
    for (const [path, resources] of this.unindexed) {
      yield* stepThrough(this.byPath.get(path) ?? [], (resource) => this.fileResource(resource, 'delete'));
      yield* stepThrough(resources, (resource) => this.fileResource(resource, 'add'));
      if (resources.length > 0) this.byPath.set(path, resources);
      else this.byPath.delete(path);
      this.unindexed.delete(path);
    }
    const ties = this.changed.map((resource) => this.finder.getTies(resource));
    this.changed = [];
    return ({ sought, offered }, { takesAll }) =>
      ties.some(
        ({ offers, wants }) =>
          takesAll || offers.some((key) => sought.has(key)) || wants.some((key) => offered.has(key)),
      );
  }

  *join(host: JoinHost): Steps<Join> {
    const [sought, offered] = [new Set(host.namespaces.map((each) => makeTieKey('in', each))), new Set<string>()];
    const found = new Map<Resource, string>();
    if (host.takesAll)
      for (const resources of this.byPath.values()) for (const each of resources) found.set(each, TAKEN);
    yield* stepThrough(host.own, (resource) => {
      const { offers, wants } = this.finder.getTies(resource);
      for (const key of wants) sought.add(key);
      for (const key of offers) offered.add(key);
    });
    const meet = (others: Iterable<Resource> | undefined, key: string): void => {
      for (const other of others ?? []) if (!found.has(other)) found.set(other, key);
    };
    // The first tie that is found is the one that the user is told, and a shared namespace is the plainest.
    for (const key of sought) if (key.startsWith(makeTieKey('in'))) meet(this.offering.get(key), key);
    for (const key of sought) meet(this.listMatching(key, this.offering, offered), key);
    for (const key of offered) meet(this.listMatching(key, this.wanting, this.offering), key);
    for (const [resource] of found) {
      const { wants, companions, isPolicy } = this.finder.getTies(resource);
      // A policy that will be refused must not bring the pods that it selects.
      for (const key of isPolicy && host.policyFolders ? [] : [...wants, ...companions])
        if (sought.size < sought.add(key).size && !ONLY_DIRECT.test(key)) meet(this.offering.get(key), key);
      yield;
    }
    // A Namespace that only shows its labels brings nothing along.
    if (sought.has(ANY_NAMESPACE)) meet(this.offering.get(ANY_NAMESPACE), ANY_NAMESPACE);
    return { ...this.admit(found, host), sought, offered };
  }

  /** The objects of an index under a key. `satisfied` holds the keys that the wanting side already offers itself. */
  private listMatching(key: string, index: Index, satisfied: Pick<Index, 'has'>): Iterable<Resource> {
    const others = index.get(key);
    if (!others || key === ANY_NAMESPACE) return [];
    return key.startsWith(makeTieKey('astray')) && (satisfied.has(key) || others.size > MOST_ASTRAY) ? [] : others;
  }

  private admit(found: Map<Resource, string>, { own, policyFolders }: JoinHost): Pick<Join, 'joined' | 'refused'> {
    if (found.size === 0) return { joined: found, refused: [] };
    const defined = new Set(own.map(getIdentity));
    const folderOf = ({ file }: Resource): string => posix.dirname(file.path);
    const workloads = [...found.keys()].filter((each) => this.finder.getTies(each).hasPods);
    const folders = policyFolders && new Set([...policyFolders, ...workloads.map(folderOf)]);
    const labels = new Set(workloads.flatMap((each) => this.finder.getTies(each).offers));
    // A policy that singles out pods which are applied by hand was written for them.
    const isUndeployed = (resource: Resource): boolean => {
      const { isPolicy, subjectLabels } = this.finder.getTies(resource);
      const isForLoosePods = subjectLabels.length > 0 && subjectLabels.every((label) => labels.has(label));
      return isPolicy && folders !== undefined && !folders.has(folderOf(resource)) && !isForLoosePods;
    };
    const refused = [...found.keys()].filter((each) => defined.has(getIdentity(each)) || isUndeployed(each));
    for (const resource of refused) found.delete(resource);
    return { joined: found, refused };
  }

  private fileResource(resource: Resource, change: 'add' | 'delete'): void {
    const { offers, wants } = this.finder.getTies(resource);
    const fileUnder = (index: Index, key: string): void => {
      const resources = index.get(key) ?? new Set();
      resources[change](resource);
      if (resources.size > 0) index.set(key, resources);
      else index.delete(key);
    };
    for (const key of offers) fileUnder(this.offering, key);
    for (const key of wants) fileUnder(this.wanting, key);
    this.changed.push(resource);
  }
}
