import { posix } from 'node:path';
import type { Node } from '../../manifests/nodes';
import { makePlaceholder } from '../../manifests/placeholders';
import { compareText, unique } from '../../util/collections';
import { isWithin } from '../../util/paths';

export const CHART_FILE = 'Chart.yaml';
export const VALUES_FILE = 'values.yaml';

/** The paths that belong to a chart. Its other folders, such as one of examples, hold ordinary manifests. */
const CHART_CONTENTS = /^(templates|charts|crds|files|ci|tests)\/|^(Chart|requirements|values[^/]*)\.\w+$/;

/** What `helm template` is asked for. Paths are absolute. */
export interface Release {
  /** The folder of the chart. */
  readonly chart: string;
  readonly name: string;
  readonly namespace: string | undefined;
  /** The paths of values files, and values that are written elsewhere. Later ones win. */
  readonly values: readonly (string | Node)[];
  /** The chart's own `values.yaml` is left out, unless `values` lists it. */
  readonly replacesDefaults?: boolean;
  /** What the cluster serves beside the built-in kinds, as `group/version` or `group/version/Kind`. */
  readonly apiVersions?: readonly string[] | undefined;
  readonly kubeVersion?: string | undefined;
  readonly skipsHooks?: boolean;
  /** The files in `crds/` are not installed. */
  readonly skipsCrds?: boolean;
  /** The chart's dependencies, which `renderChart` fills in. */
  readonly subcharts?: readonly Subchart[] | undefined;
}

/** A dependency of a chart, other than an archive in its `charts/`. */
export interface Subchart {
  readonly name: string;
  /** The subchart's alias, or else its name. */
  readonly key: string;
  /** The subchart's folder. Undefined if it is turned off and was not found. */
  readonly folder: string | undefined;
  readonly isOn: boolean;
  /** The path, among its parent's values, of the value that turns the subchart on or off. */
  readonly condition: readonly string[] | undefined;
  readonly subcharts: readonly Subchart[];
}

export type HelmResult = { readonly output: string } | HelmFailure;

export interface HelmFailure {
  /** A clause, such as `helm is not on PATH`. */
  readonly failure: string;
  /** What to do about the failure, unless that is to correct the chart. */
  readonly remedy?: 'install-helm' | 'build-dependencies' | 'trust-workspace';
}

const knownKeys = new WeakMap<Release, string>();

/** A key that is equal for releases that Helm would render alike. */
export function makeReleaseKey(release: Release): string {
  const { chart, name, namespace, values, apiVersions = [], kubeVersion, subcharts = [] } = release;
  const key =
    knownKeys.get(release) ??
    JSON.stringify([
      [chart, name, namespace, apiVersions.toSorted(compareText), kubeVersion],
      [release.replacesDefaults === true, release.skipsHooks === true],
      subcharts.map(toSubchartKey),
      values.map((each) => (typeof each === 'string' ? each : printSorted(each))).filter((each) => each !== '{}'),
    ]);
  knownKeys.set(release, key);
  return key;
}

function toSubchartKey({ key, folder, subcharts }: Subchart): unknown {
  return [key, folder, subcharts.map(toSubchartKey)];
}

/** Prints a value with its keys sorted, so that equal values give equal text. */
export function printSorted(node: Node): string {
  if (node.kind === 'scalar') return JSON.stringify(node.value);
  if (node.kind === 'list') return `[${node.items.map(printSorted).join()}]`;
  const entries = node.entries.map(({ key, value }) => `${JSON.stringify(key)}:${printSorted(value)}`);
  return `{${entries.sort(compareText).join()}}`;
}

/** The namespace of a release. If none is configured, it is a placeholder that the release's objects share. */
export function getNamespace({ name, namespace }: Release): string {
  return namespace ?? makePlaceholder(`${name}-namespace`);
}

/** The folder of a release's chart, followed by those of its dependencies. */
export function listChartFolders({ chart, subcharts = [] }: Release): string[] {
  const foldersOf = (each: Subchart): string[] =>
    each.folder === undefined ? [] : [each.folder, ...each.subcharts.flatMap(foldersOf)];
  return unique([chart, ...subcharts.flatMap(foldersOf)]);
}

export function isChartContent(chart: string, path: string): boolean {
  return isWithin(chart, path) && CHART_CONTENTS.test(posix.relative(chart, path));
}

/** Whether a subchart lies where Helm looks for it. */
export function isPlacedIn(parent: string | undefined, folder: string): boolean {
  return parent !== undefined && posix.dirname(folder) === posix.join(parent, 'charts');
}

/** Whether a file in `charts/` has the name that `helm package` gives to a chart's archive. */
export function isArchiveOf(chart: string, file: string): boolean {
  return file.startsWith(chart) && /^(-v?\d+(\.\d.*)?)?\.tgz$/.test(file.slice(chart.length));
}
