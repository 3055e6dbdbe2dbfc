/** Decides which environments there are, and what goes into each. */
import { posix } from 'node:path';
import ignore from 'ignore';
import { RELEASE_NAME, type EnvironmentSettings } from '../../config/environments';
import type { SourceFile } from '../../manifests/source-file';
import { CHART_FILE, type Release } from '../../rendering/helm/release';
import { isKustomization, KUSTOMIZATION_NAMES } from '../../rendering/kustomize/kustomization';
import { isComponent, unusedKustomizations } from '../../rendering/kustomize/roots';
import { compareText } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { firstFreeName } from '../../util/words';
import { isWithin, type Root } from '../files';
import { LOOSE_ENVIRONMENT } from '../findings';
import { isChartContent } from './chart-part';
import { commentedOut } from './fragments';
import { firstLine, type GroupedFiles, type Omission } from './part';

/** What an environment holds besides the loose manifests. */
export interface Plan {
  readonly name: string;
  readonly root: Root;
  readonly kustomizations: readonly string[];
  readonly releases: readonly Release[];
  /** Whether it has a plain manifest to itself. */
  readonly takes?: (path: string) => boolean;
  /** What it lacks whatever its builds give. */
  readonly omissions?: readonly Omission[];
}

export interface Layout {
  /** The loose environment comes first. */
  readonly plans: readonly Plan[];
  /** By folder. */
  readonly kustomizations: ReadonlyMap<string, SourceFile>;
  /** Components that nothing uses. They are no environment, but their files are not loose either. */
  readonly spareComponents: readonly string[];
  readonly chartFolders: readonly string[];
}

/** Flux has a custom resource named Kustomization, which is a manifest whatever its file is called. */
const FLUX_OBJECT = /^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/m;

/** Whether a change to the file can change the layout. */
export function shapesLayout(path: string): boolean {
  return isKustomization(path) || posix.basename(path) === CHART_FILE;
}

export function loosePlan(files: GroupedFiles): Plan {
  return { name: LOOSE_ENVIRONMENT, root: files.roots()[0], kustomizations: [], releases: [] };
}

export function* layoutOf(files: GroupedFiles): Steps<Layout> {
  const markers = files
    .paths()
    .filter((path) => shapesLayout(path) && !files.rootOf(path).excludes(path))
    .sort(compareText)
    .flatMap((path) => files.file(path) ?? []);
  const charts = markers.filter(({ path, text }) => !isKustomization(path) && /^["']?name["']? *:/m.test(text));
  const chartFolders = charts.map(folderOf);
  const isOutsideCharts = (file: SourceFile): boolean =>
    !chartFolders.some((chart) => posix.join(chart, CHART_FILE) !== file.path && isChartContent(chart, file.path));
  const kustomizations = markers.filter(
    (file) => isKustomization(file.path) && isOutsideCharts(file) && !FLUX_OBJECT.test(file.text),
  );
  const unused = yield* unusedKustomizations(kustomizations, files);

  const configured = files
    .roots()
    .flatMap((root) =>
      Object.entries(root.config.environments ?? {}).map(([name, settings]) =>
        configuredPlan(name, settings, root, files),
      ),
    );
  const taken = new Set(
    configured.flatMap((plan) => [...plan.kustomizations, ...plan.releases.map(({ chart }) => chart)]),
  );
  const planAt = (file: SourceFile): Plan => {
    const root = files.rootOf(file.path);
    const name = posix.relative(root.folder, folderOf(file)) || posix.basename(root.folder);
    return { name, root, kustomizations: [], releases: [] };
  };
  // An optional piece of another kustomization is not meant to stand alone, so what it lacks proves nothing.
  const optional = new Set(kustomizations.flatMap(commentedOut));
  const missingRest = (file: SourceFile): Omission[] =>
    optional.has(folderOf(file))
      ? [
          {
            at: firstLine(file),
            kind: 'optional',
            cause: 'it is an optional piece of another kustomization',
            remedy: 'List it there',
          },
        ]
      : [];
  const found = [
    ...unused
      .filter((file) => !isComponent(file) && !taken.has(file.path))
      .map((file) => ({ ...planAt(file), kustomizations: [file.path], omissions: missingRest(file) })),
    ...charts
      .filter((file) => isOutsideCharts(file) && !taken.has(folderOf(file)) && !/^type: *["']?library/m.test(file.text))
      .map((file) => ({ ...planAt(file), releases: [defaultRelease(file)] })),
  ];
  return {
    plans: withDistinctNames([loosePlan(files), ...configured, ...found]),
    kustomizations: new Map(kustomizations.map((file) => [folderOf(file), file])),
    spareComponents: unused.filter(isComponent).map(({ path }) => path),
    chartFolders,
  };
}

function configuredPlan(name: string, settings: EnvironmentSettings, root: Root, files: GroupedFiles): Plan {
  const omissions: Omission[] = [];
  const find = (folder: string, names: readonly string[]): SourceFile[] => {
    const found = names.flatMap((each) => files.file(posix.join(root.folder, folder, each)) ?? []).slice(0, 1);
    const file = files.file(root.configPath);
    if (found.length === 0 && file) {
      const start = Math.max(file.text.indexOf(folder, file.text.indexOf(name) + name.length), 0);
      omissions.push({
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
  return {
    name,
    root,
    kustomizations: (settings.kustomize ?? [])
      .flatMap((folder) => find(folder, KUSTOMIZATION_NAMES))
      .map(({ path }) => path),
    releases: (settings.charts ?? []).flatMap(({ path, release, namespace, values = [] }) =>
      find(path, [CHART_FILE]).map((file) => ({
        chart: folderOf(file),
        name: release ?? defaultRelease(file).name,
        namespace,
        values: values.map((each) => posix.join(root.folder, each)),
      })),
    ),
    takes: patterns && ((path) => isWithin(root.folder, path) && patterns.ignores(posix.relative(root.folder, path))),
    omissions,
  };
}

/** Most releases are named after their chart. */
function defaultRelease(chart: SourceFile): Release {
  const name = /^name: *["']?([^\s"']+)/m.exec(chart.text)?.[1] ?? '';
  return { chart: folderOf(chart), name: RELEASE_NAME.test(name) ? name : 'release', namespace: undefined, values: [] };
}

/** The folders of a multi-root workspace often have the same layout, and their own names tell them apart. */
function withDistinctNames(plans: readonly Plan[]): Plan[] {
  const names = new Set<string>();
  return plans.map((plan, at) => {
    const isShared = at > 0 && plans.some((other) => other.name === plan.name && other.root !== plan.root);
    const stem = isShared ? `${posix.basename(plan.root.folder)}/${plan.name}` : plan.name;
    const name = firstFreeName(stem, (each) => names.has(each));
    names.add(name);
    return { ...plan, name };
  });
}

function folderOf({ path }: SourceFile): string {
  return posix.dirname(path);
}
