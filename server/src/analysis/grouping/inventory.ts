/** Finds what an environment could start from: kustomizations, charts and the entries of the configuration. */
import { posix } from 'node:path';
import ignore from 'ignore';
import { RELEASE_NAME, type EnvironmentSettings } from '../../config/sections';
import type { SourceFile } from '../../manifests/source-file';
import { CHART_FILE, isChartContent, type Release } from '../../rendering/helm/release';
import { isKustomization, KUSTOMIZATION_NAMES } from '../../rendering/kustomize/kustomization';
import { isComponent, listUnusedKustomizations } from '../../rendering/kustomize/roots';
import { compareText } from '../../util/collections';
import { isWithin, listFoldersAbove } from '../../util/paths';
import type { Steps } from '../../util/steps';
import { isBuildFile, type Root } from '../files/root';
import { locateFirstLine, type GroupedFiles } from './files';
import { listCommentedOut } from './fragments';
import type { BuildGap, Recipe } from './part';
import { makeChartRecipe, makeKustomizationRecipe } from './recipes';

/** Something that is deployed by itself, unless another start turns out to use it. */
export interface Start {
  readonly kind: 'configured' | 'kustomization' | 'chart' | 'file';
  /** The file that stands for the start. */
  readonly path: string;
  readonly name: string;
  readonly root: Root;
  readonly recipes: readonly Recipe[];
  /** Whether the start has a plain manifest to itself. */
  readonly takes?: ((path: string) => boolean) | undefined;
  /** What the start lacks, whatever its recipes give. */
  readonly buildGaps?: readonly BuildGap[];
}

export interface Inventory {
  readonly configured: readonly Start[];
  /** The kustomizations that no other one uses, and the charts. */
  readonly found: readonly Start[];
  /** Every kustomization, by folder. */
  readonly kustomizations: ReadonlyMap<string, SourceFile>;
  /** Components that no kustomization uses. They are no environment, but their files are not loose either. */
  readonly spareComponents: readonly Recipe[];
  readonly chartFolders: readonly string[];
  /** Whether a file is a template or other content of a chart. */
  isInChart(path: string): boolean;
  /** The files and folders that are commented out of some kustomization. */
  readonly commentedOut: ReadonlySet<string>;
  /** Whether a file lies in the folder of a kustomization, or just below it. */
  isNearKustomization(path: string): boolean;
}

/** Flux has a custom resource named Kustomization, which is a manifest whatever its file is called. */
const FLUX_OBJECT = /^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/m;

export function* takeInventory(files: GroupedFiles): Steps<Inventory> {
  const markers = files
    .paths()
    .filter((path) => isBuildFile(path) && !files.getRoot(path).excludes(path))
    .sort(compareText)
    .flatMap((path) => files.file(path) ?? []);
  const charts = markers.filter(({ path, text }) => !isKustomization(path) && /^["']?name["']? *:/m.test(text));
  const chartFolders = charts.map(getFolder);
  const chartSet = new Set(chartFolders);
  const chartsAround = (path: string): string[] =>
    chartSet.size === 0
      ? []
      : listFoldersAbove(path).filter((folder) => chartSet.has(folder) && isChartContent(folder, path));
  const isOutsideCharts = ({ path }: SourceFile): boolean =>
    chartsAround(path).every((chart) => posix.join(chart, CHART_FILE) === path);
  const kustomizations = markers.filter(
    (file) => isKustomization(file.path) && isOutsideCharts(file) && !FLUX_OBJECT.test(file.text),
  );
  const unused = yield* listUnusedKustomizations(kustomizations, files);

  const configured = files
    .roots()
    .flatMap((root) =>
      Object.entries(root.config.environments ?? {}).map(([name, settings]) =>
        makeConfiguredStart(name, settings, root, files),
      ),
    );
  const startAt = (kind: Start['kind'], file: SourceFile, recipe: Recipe): Start => {
    const root = files.getRoot(file.path);
    const name = posix.relative(root.folder, getFolder(file)) || posix.basename(root.folder);
    return { kind, path: file.path, name, root, recipes: [recipe] };
  };
  // An optional piece of another kustomization is not meant to stand alone, so what it lacks proves nothing.
  const optional = new Set(kustomizations.flatMap(listCommentedOut));
  const missingRest = (file: SourceFile): BuildGap[] =>
    optional.has(getFolder(file))
      ? [
          {
            at: locateFirstLine(file),
            kind: 'optional',
            cause: 'it is an optional piece of another kustomization',
            remedy: 'List it there',
          },
        ]
      : [];
  const found = [
    ...unused
      .filter((file) => !isComponent(file))
      .map((file) => ({
        ...startAt('kustomization', file, makeKustomizationRecipe(file.path, files)),
        buildGaps: missingRest(file),
      })),
    ...charts
      .filter((file) => isOutsideCharts(file) && !/^type: *["']?library/m.test(file.text))
      .map((file) => startAt('chart', file, makeChartRecipe(makeDefaultRelease(file), files))),
  ];
  const byFolder = new Map(kustomizations.map((file) => [getFolder(file), file]));
  return {
    configured,
    found,
    kustomizations: byFolder,
    spareComponents: unused.filter(isComponent).map(({ path }) => makeKustomizationRecipe(path, files)),
    chartFolders,
    isInChart: (path) => chartsAround(path).length > 0,
    commentedOut: optional,
    isNearKustomization: (path) =>
      listFoldersAbove(path)
        .slice(0, 2)
        .some((folder) => byFolder.has(folder)),
  };
}

function makeConfiguredStart(name: string, settings: EnvironmentSettings, root: Root, files: GroupedFiles): Start {
  const buildGaps: BuildGap[] = [];
  const find = (folder: string, names: readonly string[]): SourceFile[] => {
    const found = names.flatMap((each) => files.file(posix.join(root.folder, folder, each)) ?? []).slice(0, 1);
    const file = files.file(root.configPath);
    if (found.length === 0 && file) {
      const start = Math.max(file.text.indexOf(folder, file.text.indexOf(name) + name.length), 0);
      buildGaps.push({
        at: { file, start, end: start + folder.length },
        kind: 'failed',
        cause: `"${folder}" has no ${names[0] ?? ''}`,
        remedy: 'Correct the path',
      });
    }
    return found;
  };
  const patterns =
    settings.manifests &&
    ignore({ ignorecase: false }).add(settings.manifests.map((pattern) => pattern.replace(/^\.\//, '/')));
  const kustomizations = (settings.kustomize ?? []).flatMap((folder) => find(folder, KUSTOMIZATION_NAMES));
  const releases = (settings.charts ?? []).flatMap(({ path, release, namespace, apiVersions, values = [] }) =>
    find(path, [CHART_FILE]).map((file) => ({
      chart: getFolder(file),
      name: release ?? makeDefaultRelease(file).name,
      namespace,
      apiVersions,
      values: values.map((each) => posix.join(root.folder, each)),
    })),
  );
  return {
    kind: 'configured',
    path: root.configPath,
    name,
    root,
    recipes: [
      ...kustomizations.map(({ path }) => makeKustomizationRecipe(path, files)),
      ...releases.map((release) => makeChartRecipe(release, files)),
    ],
    takes: patterns && ((path) => isWithin(root.folder, path) && patterns.ignores(posix.relative(root.folder, path))),
    buildGaps,
  };
}

/** The release for a chart that nothing configures. Most releases are named after their chart. */
function makeDefaultRelease(chart: SourceFile): Release {
  const name = /^name: *["']?([^\s"']+)/m.exec(chart.text)?.[1] ?? '';
  return {
    chart: getFolder(chart),
    name: RELEASE_NAME.test(name) ? name : 'release',
    namespace: undefined,
    values: [],
  };
}

function getFolder({ path }: SourceFile): string {
  return posix.dirname(path);
}
