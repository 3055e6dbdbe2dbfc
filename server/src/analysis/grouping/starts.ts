/** Builds whatever nothing else deploys, and follows the entry points in it. */
import { posix } from 'node:path';
import { findDeployer } from '../../gitops';
import type { Reference } from '../../gitops/deployer';
import { getType, type Resource } from '../../manifests/resource';
import { CHART_FILE } from '../../rendering/helm/release';
import { compareText, groupBy } from '../../util/collections';
import { isWithin, listFoldersAbove } from '../../util/paths';
import type { Steps } from '../../util/steps';
import type { GroupedFiles } from './files';
import { isPatch } from './fragments';
import type { Inventory, Start } from './inventory';
import type { Part, PartCache } from './part';
import { makeFileRecipe } from './recipes';
import { Rollout } from './rollout';

/** A start, with everything that follows from it. */
export interface StartedRollout extends Start, Pick<Rollout, 'layers' | 'refusals'> {
  readonly isBootstrap: boolean;
}

export interface Sources {
  readonly inventory: Inventory;
  /** The entry points as they are written, by path. */
  readonly entryPoints: ReadonlyMap<string, readonly Resource[]>;
  readonly parts: PartCache;
  readonly files: GroupedFiles;
}

/** Follows every start: those of the inventory in its order, then the files that hold entry points. */
export function* startAll(sources: Sources): Steps<StartedRollout[]> {
  const { inventory, entryPoints, files } = sources;
  const all = [...inventory.configured.map((start) => withOwnEntryPoints(start, sources)), ...inventory.found];
  for (const path of [...entryPoints.keys()].sort(compareText)) {
    const [root, file] = [files.getRoot(path), files.file(path)];
    if (file && isPatch(file, inventory.kustomizations, files)) continue;
    all.push({ kind: 'file', path, name: root.toRelative(path), root, recipes: [makeFileRecipe(path, files)] });
  }
  const rankOf = makeRanker(sources);
  const findElsewhere = makeWrittenObjectFinder(sources);
  let candidates = all.toSorted((a, b) => rankOf(a) - rankOf(b));
  for (;;) {
    const [started, users] = [new Map<Start, StartedRollout>(), new Map<string, Start>()];
    for (const start of candidates) {
      if (start.kind !== 'configured' && users.has(start.path)) continue;
      const result = yield* runStart(start, sources, findElsewhere);
      started.set(start, result);
      for (const { part } of result.layers)
        for (const path of listPathsUsedBy(part)) if (path !== start.path) users.set(path, start);
    }
    // A later start may turn out to deploy an earlier one, which then must not count as a user of others.
    const used = new Set([...started.keys()].filter(({ kind, path }) => kind !== 'configured' && users.has(path)));
    if (used.size === 0) return all.flatMap((start) => started.get(start) ?? []);
    candidates = candidates.filter((start) => !used.has(start));
  }
}

export function* listPathsUsedBy({ inputs }: Part): Iterable<string> {
  yield* inputs.read.keys();
  for (const chart of inputs.charts) yield posix.join(chart, CHART_FILE);
}

function* runStart(start: Start, { parts, files }: Sources, findWritten: Finder): Steps<StartedRollout> {
  const own: Part[] = [];
  for (const recipe of start.recipes) own.push(yield* parts.build(recipe));
  const isBootstrap = own.some(({ entryPoints }) => entryPoints.some(isBootstrapEntry));
  // A cluster that is bootstrapped from here holds only what is deployed to it.
  const findElsewhere = isBootstrap ? () => undefined : findWritten;
  const rollout = new Rollout({ key: `${start.path} ${start.name}`, parts, files, findElsewhere });
  yield* rollout.run(own);
  yield;
  return { ...start, layers: rollout.layers, refusals: rollout.refusals, isBootstrap };
}

/** Adds the entry points among a configured environment's manifests, which deploy to that environment. */
function withOwnEntryPoints(start: Start, { entryPoints, files }: Sources): Start {
  if (!start.takes) return start;
  const paths = [...entryPoints.keys()].filter(start.takes).sort(compareText);
  return { ...start, recipes: [...start.recipes, ...paths.map((path) => makeFileRecipe(path, files))] };
}

/** Ranks starts. Those that are likeliest to deploy others get the lowest ranks, so that few are built in vain. */
function makeRanker({ inventory, entryPoints }: Sources): (start: Start) => number {
  const ranks = new Map<string, number>();
  for (const [path, entries] of entryPoints) {
    const deploysFolders = entries.some((entry) => findDeployer(entry)?.deploysFolders);
    const rank = entries.some(isBootstrapEntry) ? 1 : deploysFolders ? 3 : 5;
    const folder = posix.dirname(path);
    ranks.set(folder, Math.min(rank, ranks.get(folder) ?? rank));
    // A file beside a kustomization is probably its input, and is passed over once that has been built.
    ranks.set(path, inventory.isNearKustomization(path) ? 6 : rank + 1);
  }
  return ({ kind, path }) => {
    if (kind === 'kustomization') return ranks.get(posix.dirname(path)) ?? 5;
    return kind === 'configured' ? 0 : (ranks.get(path) ?? 7);
  };
}

function isBootstrapEntry(entry: Resource): boolean {
  return findDeployer(entry)?.isBootstrap?.(entry) ?? false;
}

type Finder = (reference: Reference, entry: Resource) => Resource | undefined;

/** Makes a finder of objects as the files spell them. It takes the nearest, and none if two are equally near. */
function makeWrittenObjectFinder({ files, inventory }: Sources): Finder {
  let byName: ReadonlyMap<string, readonly Resource[]> | undefined;
  const written = (): Resource[] =>
    files
      .paths()
      .filter((path) => !inventory.isInChart(path))
      .flatMap((path) => files.file(path) ?? [])
      .flatMap((file) => files.manifests(file).value.resources);
  return ({ type, namespace, name }, entry) => {
    byName ??= groupBy(written(), (resource) => `${getType(resource)}/${resource.name}`);
    const namesakes = (byName.get(`${type}/${name}`) ?? []).filter(
      (each) => each.namespace === namespace || !each.root.get('metadata', 'namespace').exists,
    );
    const nearest = listFoldersAbove(entry.file.path)
      .map((folder) => namesakes.filter(({ file }) => isWithin(folder, file.path)))
      .find(({ length }) => length > 0);
    return nearest?.length === 1 ? nearest[0] : undefined;
  };
}
