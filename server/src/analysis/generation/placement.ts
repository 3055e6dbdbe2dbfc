/** Where generated policies are saved, and the form that they need to come out of Kustomize as they were meant. */
import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { findStatedNamespace } from '../../generate/policy-value';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { isUntitledPath, toVisibleSpan } from '../../manifests/source-file';
import { CHART_FILE, isChartContent } from '../../rendering/helm/release';
import { isFetchedPath } from '../../rendering/remote';
import { isDefined, unique } from '../../util/collections';
import { isWithin } from '../../util/paths';
import type { Environment } from '../environment';
import { findReference } from '../findings/fetched-reports';
import { getNamespaceContents, shareTarget, type AnyTarget, type NamespaceTarget, type Target } from '../targets';
import type { Workspace } from '../workspace';
import {
  addsToSelectors,
  BuildLayers,
  findNamespaceIn,
  keepsNamespace,
  withThoseAbove,
  type BuildLayer,
} from './layers';
import type { GeneratedScope, GenerationRun } from './run';

export interface Placement {
  readonly generatedScope: GeneratedScope;
  readonly folder: string;
  /** The kustomization that has to list the file. */
  readonly kustomization?: Field | undefined;
  readonly isTemplate?: boolean;
  /** The path of the untitled document that holds the target. Nothing lies beside it, so it takes the policies too. */
  readonly untitled?: string;
}

export class Placer {
  private readonly layers = new Map<Environment, BuildLayers>();
  private readonly placements = new Map<AnyTarget, Placement>();
  /** The files of the workspace itself. Nothing is saved in a base outside it. */
  private readonly ownPaths: ReadonlySet<string>;

  constructor(
    private readonly workspace: Workspace,
    private readonly run: GenerationRun,
  ) {
    this.ownPaths = new Set(workspace.listPaths());
  }

  place(target: AnyTarget): Placement {
    const placed = this.placements.get(target);
    if (placed) return placed;
    const shared = shareTarget(target, this.workspace.listEnvironments());
    const placement = this.placeBesideReference(shared) ?? this.placeInBuild(shared) ?? this.placeBesideAnchor(shared);
    this.placements.set(target, placement);
    return placement;
  }

  /** Places the policies of a fetched job beside the text that brings it in, since nothing is saved in the cache. */
  private placeBesideReference(target: AnyTarget): Placement | undefined {
    const anchor = 'resource' in target ? target.resource : findAnchor(target);
    if (!anchor || !isFetchedPath(getPath(anchor))) return undefined;
    const { environment } = target;
    const path = findReference(getPath(anchor), this.workspace.listInputs(environment))?.file.path;
    const layers = this.getLayers(environment);
    const namespace = 'resource' in target ? anchor.namespace : target.namespace;
    const listing =
      layers.all.find((layer) => layer.path === path) ?? layers.findLayersListing(path ?? '', namespace)[0];
    const root = withThoseAbove(listing).at(-1);
    if (root) return this.placeInLayer(target, root, [root]);
    const generatedScope = this.run.generate(target);
    if (path === undefined) return { generatedScope, folder: this.workspace.getRoot('').folder };
    const chart = this.workspace.listReleases().find((release) => isChartContent(release.chart, path))?.chart;
    return chart === undefined
      ? { generatedScope, folder: posix.dirname(path) }
      : { generatedScope, folder: posix.join(chart, 'templates'), isTemplate: true };
  }

  private placeInBuild(target: AnyTarget): Placement | undefined {
    const anchor = 'resource' in target ? target.resource : findAnchor(target);
    if (!anchor || !this.isInLayer(anchor, target.environment)) return undefined;
    const placement = 'resource' in target ? this.placeBesideSource(target) : this.placeInLayerOfNamespace(target);
    if (placement) return placement;
    const layers = this.getLayers(target.environment);
    const [holder = layers.findRootReading(getPath(anchor))] = layers.findLayersListing(
      getPath(anchor),
      'resource' in target ? anchor.namespace : target.namespace,
    );
    const root = withThoseAbove(holder).at(-1);
    return root && this.placeInLayer(target, root, [root]);
  }

  private placeBesideAnchor(target: AnyTarget): Placement {
    const anchor = 'resource' in target ? target.resource : findAnchor(target);
    const generatedScope = this.run.generate(target);
    if (!anchor || anchor.provenance === 'cluster')
      return { generatedScope, folder: this.workspace.getRoot('').folder };
    const path = getPath(anchor);
    if (isUntitledPath(path)) return { generatedScope, folder: this.workspace.getRoot(path).folder, untitled: path };
    const isTemplate = anchor.provenance === 'helm';
    // The objects of a packed dependency are shown in Chart.yaml.
    const below = isTemplate && posix.basename(path) === CHART_FILE ? 'templates' : '';
    return { generatedScope, folder: posix.join(posix.dirname(path), below), isTemplate };
  }

  /** Places policies beside their job. A job in a base serves every overlay, so they have to be the same in all. */
  private placeBesideSource(target: Target): Placement | undefined {
    const path = getPath(target.resource);
    const [layer] = this.getLayers(target.environment).findLayersListing(path, target.resource.namespace);
    if (!layer || !this.ownPaths.has(layer.path)) return undefined;
    const twins = this.workspace.listEnvironmentsOf(path).flatMap((environment) =>
      environment
        .listSubjectsIn(path)
        .filter(({ resource }) => resource.root.node?.start === target.resource.root.node?.start)
        .map(({ resource }) => ({ environment, resource })),
    );
    const above = unique(twins.map(({ environment }) => environment)).flatMap((each) => this.getLayers(each).all);
    const written = twins.flatMap(({ resource }) => findStatedNamespace(resource.root) ?? []);
    const namespace = written.find(({ node }) => node?.file.path === path)?.text() ?? null;
    const options = {
      style: { namespace, expressions: above.some(addsToSelectors) },
      isConfined: above.some((each) => twins.some(({ resource }) => findNamespaceIn(each) === resource.namespace)),
    };
    const generatedScope = this.run.generate(target, options);
    const text = printPolicies(generatedScope.policies);
    const isShared = twins.every((twin) => printPolicies(this.run.generate(twin, options).policies) === text);
    // Kustomize reads no file above the folder of a kustomization.
    const folder = isWithin(layer.folder, path) ? posix.dirname(path) : layer.folder;
    return isShared ? { generatedScope, folder, kustomization: layer.kustomization } : undefined;
  }

  /** The lowest layer that holds the namespace and all its pods, and whose every build needs the same policies. */
  private placeInLayerOfNamespace(target: NamespaceTarget): Placement | undefined {
    const { environment, namespace } = target;
    const holdersOf = (resources: readonly Resource[]): BuildLayer[] =>
      resources
        .filter((resource) => this.isInLayer(resource, environment))
        .flatMap((resource) => this.getLayers(environment).findLayersListing(getPath(resource), namespace));
    const { declared, inside } = getNamespaceContents(target);
    // An environment of several builds may declare the namespace in one, and have the pods in another.
    const whole = listLayersAboveAll(holdersOf([...inside, ...(declared ? [declared] : [])]));
    const candidates = whole.length > 0 ? whole : listLayersAboveAll(holdersOf(inside));
    const [holder] = holdersOf(inside);
    // Below the layer that gives the pods their namespace, they are not in it yet.
    const naming = withThoseAbove(holder).find((layer) => findNamespaceIn(layer) === namespace);
    for (const layer of candidates.slice(Math.max(naming ? candidates.indexOf(naming) : 0, 0))) {
      const placement = this.ownPaths.has(layer.path) ? this.placeInSharedLayer(target, layer) : undefined;
      if (placement) return placement;
    }
    return undefined;
  }

  private placeInSharedLayer(target: NamespaceTarget, layer: BuildLayer): Placement | undefined {
    const environments = this.workspace.listEnvironmentsOf(layer.path);
    const uses = environments.flatMap((each) => this.getLayers(each).all.filter(({ path }) => path === layer.path));
    if (!uses.every((use) => keepsNamespace(use, target.namespace))) return undefined;
    const above = uses.flatMap(withThoseAbove);
    const placement = this.placeInLayer(target, layer, above);
    const text = printPolicies(placement.generatedScope.policies);
    const isShared = environments
      .filter((environment) => environment !== target.environment)
      .every(
        (environment) =>
          printPolicies(this.placeInLayer({ ...target, environment }, layer, above).generatedScope.policies) === text,
      );
    return isShared ? placement : undefined;
  }

  /** @param changing The layers that will change the policies. */
  private placeInLayer(
    target: AnyTarget,
    { kustomization, folder }: BuildLayer,
    changing: readonly BuildLayer[],
  ): Placement {
    const generatedScope = this.run.generate(target, {
      style: { expressions: changing.some(addsToSelectors) },
      isConfined: changing.some((layer) => findNamespaceIn(layer) !== undefined),
    });
    return { generatedScope, folder, kustomization };
  }

  private isInLayer(resource: Resource, environment: Environment): boolean {
    const { provenance, namespace } = resource;
    if (provenance !== 'file') return provenance === 'kustomize';
    return this.getLayers(environment).findLayersListing(getPath(resource), namespace).length > 0;
  }

  private getLayers(environment: Environment): BuildLayers {
    const layers = this.layers.get(environment) ?? new BuildLayers(this.workspace, environment);
    this.layers.set(environment, layers);
    return layers;
  }
}

export function getPath({ root }: Resource): string {
  return toVisibleSpan(root.span).file.path;
}

/**
 * The resource beside which a namespace's policies are saved. What is built comes before what is loose, which other
 * environments share. The Namespace comes before the pods only if its folder holds them too.
 */
export function findAnchor(target: NamespaceTarget): Resource | undefined {
  const { declared, inside } = getNamespaceContents(target);
  const holdsPods =
    declared && inside.every((resource) => isWithin(posix.dirname(getPath(declared)), getPath(resource)));
  const candidates = (holdsPods ? [declared, ...inside] : [...inside, declared]).filter(isDefined);
  return candidates.find(({ provenance }) => provenance === 'kustomize' || provenance === 'helm') ?? candidates[0];
}

/** The layers that are, or include, every one of the given layers. The lowest comes first. */
function listLayersAboveAll(layers: readonly BuildLayer[]): BuildLayer[] {
  const chains = unique(layers).map(withThoseAbove);
  return chains[0]?.filter((layer) => chains.every((chain) => chain.includes(layer))) ?? [];
}
