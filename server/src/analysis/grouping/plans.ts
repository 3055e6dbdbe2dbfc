/** Decides which environments there are, and what goes into each. */
import { posix } from 'node:path';
import { EVERY_CLUSTER } from '../../gitops/deployer';
import type { Doubt } from '../../manifests/doubt';
import { compareText, groupBy } from '../../util/collections';
import { isWithin } from '../../util/paths';
import type { Steps } from '../../util/steps';
import { pickFirstFreeName } from '../../util/words';
import type { Root } from '../files/root';
import { LOOSE_ENVIRONMENT } from '../findings/finding';
import { getCommonFolder, sortIntoClusters, type ClusterPlan, type PlacedLayers } from './clusters';
import type { GroupedFiles } from './files';
import type { BuildGap } from './part';
import type { PlainFile } from './plain-files';
import { makeFileRecipe } from './recipes';
import { HOME, type Layer } from './rollout';
import { startAll, type Sources, type StartedRollout } from './starts';
import { findStrays } from './strays';

/** What an environment holds besides the loose manifests that join it. */
export interface Plan {
  readonly name: string;
  /** For a cluster that entry points name: the environment that holds them. */
  readonly hub?: string | undefined;
  readonly root: Root;
  readonly layers: readonly Layer[];
  /** The configuration names the environment, which then takes every loose manifest. */
  readonly isConfigured?: boolean;
  /** Set where entry points deploy folders: the folders of the first entry points, whose loose policies join too. */
  readonly policyFolders?: readonly string[] | undefined;
  /** The environment repeats a build, so it is no evidence of what the builds make. */
  readonly isCopy?: boolean;
  /** Why the environment is probably deployed nowhere. */
  readonly doubt?: Doubt | undefined;
  /** What the environment lacks, whatever its layers give. */
  readonly buildGaps: readonly BuildGap[];
}

/**
 * The doubt about a stray build. Without the cluster that it was written for, what it lacks or blocks proves nothing.
 */
const STRAY: Doubt = {
  cause: 'No cluster of this repository deploys it.',
  remedy: 'Have a cluster deploy it, or list it under "exclude" in .jobnet.yaml.',
};

export function planLooseEnvironment(files: GroupedFiles): Plan {
  return { name: LOOSE_ENVIRONMENT, root: files.roots()[0], layers: [], buildGaps: [] };
}

/** Plans the environments, the loose one first. */
export function* planEnvironments(sources: Sources): Steps<Plan[]> {
  const started = yield* startAll(sources);
  const clusters: ClusterPlan<StartedRollout>[] = [];
  const strays = findStrays(started, sources.inventory);
  const sharing = started.filter((each) => hasEntryPoints(each) && each.kind !== 'configured' && !each.isBootstrap);
  for (const own of groupBy(sharing, (each) => `${strays.has(each)} ${each.root.folder}`).values()) {
    clusters.push(...sortIntoClusters(own, own[0].root.folder).filter(({ members }) => members.some(deploysAnything)));
    yield;
  }
  const clustered = new Set(clusters.flatMap(({ members }) => members));
  const byFirst = new Map(clusters.map((cluster) => [cluster.members[0], cluster]));
  // An entry point that deploys nothing from here says nothing of a cluster, so its file stays loose.
  const isLoose = (each: StartedRollout): boolean => each.kind === 'file' && !each.isBootstrap && !clustered.has(each);
  const plans = started.flatMap((each) => {
    const cluster = clustered.has(each) || isLoose(each) ? byFirst.get(each) : { members: [each] };
    const doubt = strays.has(each) ? STRAY : undefined;
    return cluster ? draftPlans(each, cluster).map((plan) => ({ ...plan, doubt })) : [];
  });
  const loose = started.filter(isLoose);
  const layers = loose.flatMap((each) => each.layers.filter(({ via }) => via));
  const buildGaps = loose.flatMap(({ refusals }) => refusals.map(({ buildGap }) => buildGap));
  return [{ ...planLooseEnvironment(sources.files), layers, buildGaps }, ...plans];
}

/** Plans the environments of files that repeat a build. Those of one folder go together, unless they are variants. */
export function* planBundles(special: ReadonlyMap<string, PlainFile>, { parts, files }: Sources): Steps<Plan[]> {
  const copies = [...special].filter(([, { role }]) => role === 'bundle' || role === 'copy');
  const plans: Plan[] = [];
  for (const [folder, own] of groupBy(
    copies.sort(([a], [b]) => compareText(a, b)),
    ([path]) => posix.dirname(path),
  )) {
    const placed: (PlacedLayers & { isBundle: boolean })[] = [];
    for (const [path, { role }] of own) {
      const layers = [{ part: yield* parts.build(makeFileRecipe(path, files)), cluster: HOME }];
      placed.push({ path, layers, isBundle: role === 'bundle' });
    }
    const root = files.getRoot(`${folder}/`);
    for (const { members, isVariant = members.length === 1 } of sortIntoClusters(placed, folder)) {
      if (!members.some(({ isBundle }) => isBundle)) continue;
      const name = root.toRelative((isVariant && members[0]?.path) || folder) || posix.basename(folder);
      plans.push({ name, root, layers: members.flatMap(({ layers }) => layers), buildGaps: [], isCopy: true });
    }
  }
  return plans;
}

function hasEntryPoints({ layers }: StartedRollout): boolean {
  return layers.some(({ via }) => via);
}

function deploysAnything({ layers }: StartedRollout): boolean {
  return layers.some(
    ({ via, part }) => via && (part.resources.length > part.entryPoints.length || part.inputs.charts.size > 0),
  );
}

/** One plan for the cluster that holds the entry points, and one for each other that they deploy something to. */
function draftPlans(first: StartedRollout, { members, isVariant }: ClusterPlan<StartedRollout>): Plan[] {
  const name = getName(first, isVariant ? [first] : members);
  const layers = members.flatMap(withoutRedeployed);
  const isFilled = new Set(layers.filter(({ part }) => part.resources.length > 0).map(({ cluster }) => cluster));
  isFilled.delete(EVERY_CLUSTER);
  const everywhere = layers.filter(({ cluster }) => cluster === EVERY_CLUSTER);
  const placeOf = ({ cluster }: { cluster: string }): string => (isFilled.has(cluster) ? cluster : HOME);
  const refusals = members.flatMap((member) => member.refusals);
  const missedAnywhere = layers.filter(({ via }) => via?.deployer.isGenerator);
  const byCluster = groupBy(layers, placeOf);
  for (const [cluster, own] of byCluster) if (cluster !== HOME) own.push(...everywhere);
  return [HOME, ...[...byCluster.keys()].filter((cluster) => cluster !== HOME)].map((cluster) => ({
    name: cluster === HOME ? name : cluster,
    hub: cluster === HOME ? undefined : name,
    root: first.root,
    layers: byCluster.get(cluster) ?? [],
    isConfigured: cluster === HOME && first.kind === 'configured',
    policyFolders: byCluster.get(cluster)?.some(isDeployedFolder)
      ? members.filter(({ kind }) => kind === 'file' && cluster === HOME).map(({ path }) => posix.dirname(path))
      : undefined,
    buildGaps: [
      ...(cluster === HOME ? members.flatMap(({ buildGaps = [] }) => buildGaps) : []),
      ...missedAnywhere.filter((layer) => placeOf(layer) !== cluster).flatMap(({ part }) => part.buildGaps),
      ...refusals.filter((each) => placeOf(each) === cluster).map(({ buildGap }) => buildGap),
    ],
  }));
}

function isDeployedFolder({ via, part }: Layer): boolean {
  return via?.deployer.deploysFolders === true && part.resources.length > part.entryPoints.length;
}

/** The layers of a rollout. A start that deploys itself is in the cluster once, as it is deployed. */
function withoutRedeployed(started: StartedRollout): readonly Layer[] {
  return findRedeployer(started) ? started.layers.filter(({ via }) => via) : started.layers;
}

function findRedeployer({ kind, path, layers }: StartedRollout): Layer | undefined {
  if (kind === 'configured' || kind === 'chart') return undefined;
  return layers.find(({ via, cluster, part }) => via && cluster === HOME && part.inputs.read.has(path));
}

function getName(first: StartedRollout, members: readonly StartedRollout[]): string {
  if (first.kind === 'configured' || !hasEntryPoints(first)) return first.name;
  const paths = members.map(({ path }) => path);
  const deployed = members.length === 1 ? findRedeployer(first)?.part.inputs.kustomizations[0]?.folder : undefined;
  const folder = deployed !== undefined && isWithin(deployed, first.path) ? deployed : getCommonFolder(paths);
  const isAlone = members.length === 1 && first.kind === 'file' && deployed === undefined;
  return isAlone ? first.name : first.root.toRelative(folder) || posix.basename(first.root.folder);
}

/** Makes the names of plans distinct. Folders of a multi-root workspace often look alike, so their names are added. */
export function withDistinctNames(plans: readonly Plan[]): Plan[] {
  const [names, namesakes] = [new Set<string>(), groupBy(plans, ({ name }) => name)];
  return plans.map((plan, at) => {
    const others = namesakes.get(plan.name)?.filter((other) => other !== plan) ?? [];
    const isShared = at > 0 && others.some((other) => other.root !== plan.root);
    const hub = others.some((other) => other.root === plan.root) ? plan.hub : undefined;
    const stem = [isShared && posix.basename(plan.root.folder), hub, plan.name].filter(Boolean).join('/');
    const name = pickFirstFreeName(stem, (each) => names.has(each));
    names.add(name);
    return { ...plan, name };
  });
}
