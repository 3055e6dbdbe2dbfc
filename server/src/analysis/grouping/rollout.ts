/** Follows the entry points in some parts to everything that they deploy, as their controllers would. */
import { findDeployer } from '../../gitops';
import type { Deployer, Reference } from '../../gitops/deployer';
import { describeResource, getIdentity, getNameSpan, type Resource } from '../../manifests/resource';
import type { Steps } from '../../util/steps';
import type { GroupedFiles } from './files';
import type { BuildGap, Part, PartCache } from './part';
import { makeEntryPointRecipe, makeReferenceKey, type Referents } from './recipes';

/** The cluster that holds the first entry points. */
export const HOME = '';

const MOST_ENTRY_POINTS = 2000;
/** How often an entry point may lead to itself. A chart of Applications may deploy itself with other values. */
const MOST_RECURSIONS = 3;

/** A part in a cluster. */
export interface Layer {
  readonly part: Part;
  readonly cluster: string;
  /** The entry point that deploys the part. */
  readonly via?: Visit;
}

/** An entry point, in the layer that holds it. */
export interface Visit {
  readonly entry: Resource;
  readonly deployer: Deployer;
  readonly layer: Layer;
}

export interface RolloutOptions {
  /** Sets the rollout's parts apart from those of other rollouts. */
  readonly key: string;
  readonly parts: PartCache;
  readonly files: GroupedFiles;
  /** Looks for an object that no layer holds. */
  readonly findElsewhere: (reference: Reference, entry: Resource) => Resource | undefined;
}

const indexes = new WeakMap<Part, ReadonlyMap<string, Resource>>();

export class Rollout {
  readonly layers: Layer[] = [];
  /** The entry points that were not followed. */
  readonly refusals: { readonly buildGap: BuildGap; readonly cluster: string }[] = [];
  private readonly seen = new Set<string>();
  private readonly referable = new Map<string, Resource | undefined>();
  private waiting: Visit[] = [];

  constructor(private readonly options: RolloutOptions) {}

  *run(first: readonly Part[]): Steps {
    for (const part of first) this.add({ part, cluster: HOME });
    while (this.waiting.length > 0) for (const visit of this.takeReady()) yield* this.follow(visit);
  }

  private add(layer: Layer): void {
    this.layers.push(layer);
    this.supersedeStart(layer);
    for (const entry of layer.part.entryPoints) {
      const deployer = findDeployer(entry);
      if (deployer && this.admits({ entry, deployer, layer })) this.waiting.push({ entry, deployer, layer });
    }
  }

  /** Replaces a start that deploys itself with its deployed form, which has the patches and variables. */
  private supersedeStart({ via, part, cluster }: Layer): void {
    if (!via || via.layer.via || cluster !== HOME) return;
    const redeployed = new Set(part.resources.map(makeResourceKey));
    if (!redeployed.has(makeResourceKey(via.entry))) return;
    const isStale = ({ entry, layer }: Visit): boolean => layer === via.layer && redeployed.has(makeResourceKey(entry));
    for (const visit of this.waiting.filter(isStale)) this.seen.delete(makeKey(visit));
    this.waiting = this.waiting.filter((visit) => !isStale(visit));
    for (const [key, resource] of getIndex(part)) this.referable.set(`${cluster} ${key}`, resource);
  }

  private admits({ entry, layer }: Visit): boolean {
    const above = listVisitsAbove(layer);
    const depth = above.findIndex((each) => makeKey(each) === makeKey({ entry, layer }));
    const recursions = above.filter((each) => isSameText(each.entry, entry)).length;
    if ((depth !== -1 && !isSelfManagement(above.slice(0, depth + 1))) || recursions >= MOST_RECURSIONS) {
      const circle = [entry, ...above.slice(0, depth > 0 ? depth + 1 : 1).map((each) => each.entry)].reverse();
      const cause = `entry points deploy each other in a circle (${circle.map(describeResource).join(' → ')})`;
      return this.refuse(entry, layer, cause, 'Take one of them out of what the other deploys');
    }
    if (this.seen.has(makeKey({ entry, layer }))) return false;
    this.seen.add(makeKey({ entry, layer }));
    if (this.seen.size !== MOST_ENTRY_POINTS + 1) return this.seen.size <= MOST_ENTRY_POINTS;
    const cause = `this and all after it are past the limit of ${MOST_ENTRY_POINTS} entry points`;
    return this.refuse(entry, layer, cause, 'Check the folders that they deploy by themselves');
  }

  private refuse(entry: Resource, { cluster }: Layer, cause: string, remedy: string): false {
    this.refusals.push({ buildGap: { at: getNameSpan(entry), kind: 'unsupported', cause, remedy }, cluster });
    return false;
  }

  /** The entry points to follow next. One that misses an object goes last, since another layer may yet bring it. */
  private takeReady(): Visit[] {
    const { waiting } = this;
    const complete = waiting.filter((visit) => ![...this.getReferents(visit, false).values()].includes(undefined));
    const folders = waiting.filter(({ deployer }) => deployer.deploysFolders);
    const own = waiting.filter(({ entry, deployer, layer }) => !layer.via && deployer.mayDeployItself?.(entry));
    const ready =
      [own.slice(0, 1), complete, folders.slice(0, Math.ceil(folders.length / 4))].find(({ length }) => length) ??
      waiting;
    const taken = new Set(ready);
    this.waiting = waiting.filter((visit) => !taken.has(visit));
    return ready;
  }

  private *follow(visit: Visit): Steps {
    const { key, parts, files } = this.options;
    const recipe = makeEntryPointRecipe(
      `${key} ${makeKey(visit)}`,
      { ...visit, referents: this.getReferents(visit, true) },
      files,
    );
    const cluster = visit.deployer.cluster?.(visit.entry) ?? visit.layer.cluster;
    this.add({ part: yield* parts.build(recipe), cluster, via: visit });
    yield;
  }

  private getReferents({ entry, deployer, layer }: Visit, mayLookElsewhere: boolean): Referents {
    const referents = new Map<string, Resource | undefined>();
    const referrers = [entry];
    for (const referrer of referrers) {
      for (const reference of deployer.references?.(referrer) ?? []) {
        const key = makeReferenceKey(reference);
        if (referents.has(key)) continue;
        const found =
          this.findIn(layer.cluster, key) ??
          (mayLookElsewhere ? this.options.findElsewhere(reference, entry) : undefined);
        referents.set(key, found);
        if (found) referrers.push(found);
      }
    }
    return referents;
  }

  private findIn(cluster: string, key: string): Resource | undefined {
    let found = this.referable.get(`${cluster} ${key}`);
    for (const layer of found ? [] : this.layers)
      if (layer.cluster === cluster) found ??= getIndex(layer.part).get(key);
    this.referable.set(`${cluster} ${key}`, found);
    return found;
  }
}

/** The entry points that led to a layer, the nearest first. */
export function listVisitsAbove({ via }: Layer): Visit[] {
  return via ? [via, ...listVisitsAbove(via.layer)] : [];
}

/** Whether a circle is a controller that keeps itself up to date, by deploying its own file or the controller. */
function isSelfManagement(circle: readonly Visit[]): boolean {
  const deploying = circle.filter(({ deployer }) => !deployer.isGenerator);
  return deploying.length <= 1 || deploying.some(({ deployer, entry }) => deployer.deploysController?.(entry));
}

function makeKey({ entry, layer }: Pick<Visit, 'entry' | 'layer'>): string {
  return `${layer.cluster} ${getIdentity(entry)}`;
}

function isSameText(a: Resource, b: Resource): boolean {
  return makeResourceKey(a) === makeResourceKey(b);
}

function makeResourceKey({ file, root }: Resource): string {
  return `${root.node?.start ?? 0} ${file.path}`;
}

function getIndex(part: Part): ReadonlyMap<string, Resource> {
  const index = indexes.get(part) ?? new Map(part.resources.map((resource) => [getIdentity(resource), resource]));
  indexes.set(part, index);
  return index;
}
