/** What `Chart.yaml` says of a chart and its dependencies. */
import { posix } from 'node:path';
import { getText } from '../../manifests/documents';
import { Field } from '../../manifests/field';
import type { Span } from '../../manifests/source-file';
import { CHART_FILE } from './release';
import { parseChartData, type FindFile } from './values';
import { fitsRange } from './versions';

export interface ChartName {
  readonly name: string;
  readonly version: string;
}

export interface Dependency {
  readonly name: string;
  /** The dependency's alias, or else its name. */
  readonly key: string;
  readonly range: string;
  /** The version in the lock file if that still fits, or else the range. */
  readonly pinned: string;
  readonly repository: string;
  /** The paths of the values that turn the dependency on or off. The first that holds a boolean decides. */
  readonly conditions: readonly (readonly string[])[];
  readonly tags: readonly string[];
  readonly at: Span;
}

export function readChartName(folder: string, find: FindFile): ChartName | undefined {
  const root = parseChartData(find(posix.join(folder, CHART_FILE)));
  const chart = root && Field.root(root);
  return chart && { name: chart.get('name').text() ?? '', version: getVersionIn(chart) };
}

/** The dependencies of the chart in a folder. Charts of `apiVersion: v1` list them in `requirements.yaml`. */
export function readDependencies(folder: string, find: FindFile): Dependency[] {
  const listIn = (names: readonly string[]): Field[] =>
    names
      .flatMap((name) => parseChartData(find(posix.join(folder, name))) ?? [])
      .map((root) => Field.root(root).get('dependencies').items())
      .find(({ length }) => length > 0) ?? [];
  const declared = listIn(['requirements.yaml', CHART_FILE]).filter((item) => item.get('name').text());
  const locked = declared.length > 0 ? listIn(['Chart.lock', 'requirements.lock']) : [];
  return declared.map((item) => {
    const [name, range] = [item.get('name').text() ?? '', getVersionIn(item)];
    const versions = locked.filter((each) => each.get('name').text() === name).map(getVersionIn);
    return {
      name,
      key: item.get('alias').text() || name,
      range,
      pinned: versions.find((version) => fitsRange(version, range)) ?? range,
      repository: item.get('repository').text() ?? '',
      conditions: (item.get('condition').text()?.trim().split(',') ?? []).map((path) => path.split('.')),
      tags: item.get('tags').texts(),
      at: item.get('name').span,
    };
  });
}

/** The `version` as it is written. Read as a number, `1.10` would lose its last digit. */
function getVersionIn(holder: Field): string {
  const version = holder.get('version');
  return version.string() ?? (version.exists && version.node?.kind === 'scalar' ? getText(version.node) : '');
}
