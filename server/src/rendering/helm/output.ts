import { posix } from 'node:path';
import type { SourceFile } from '../../manifests/source-file';
import { groupBy } from '../../util/collections';
import type { Deferred, Steps } from '../../util/steps';
import { CHART_FILE, type HelmFailure, type Release, type Subchart } from './release';
import { makeRenderedFile, type RenderedFile } from './template-map';
import type { FindFile } from './values';

export interface ChartOutput extends RenderedFile {
  /** The keys that lead to the subchart that wrote this output. */
  readonly keys: readonly string[];
}

/** One file for each template that wrote something. `Chart.yaml` stands in for the templates of a packed dependency. */
export function* splitOutput(output: string, release: Release, templateAt: FindFile): Steps<ChartOutput[]> {
  const documents = output
    .replaceAll('\r\n', '\n')
    .split(/^---\n# Source: [^/\n]*\//m)
    .slice(1)
    .map((document) => {
      const [source = ''] = document.split('\n', 1);
      return { source, text: `${document.slice(source.length + 1).trimEnd()}\n` };
    });
  const files: ChartOutput[] = [];
  for (const [source, parts] of groupBy(documents, ({ source }) => source)) {
    const { folder, path, keys } = locateTemplate(
      { path: source, folder: release.chart, keys: [] },
      release.subcharts ?? [],
    );
    const template = templateAt(posix.join(folder, path)) ?? templateAt(posix.join(folder, CHART_FILE));
    if (template) files.push({ ...makeRenderedFile(template, parts.map(({ text }) => text).join('---\n')), keys });
    yield;
  }
  return files;
}

interface ChartPosition {
  readonly folder: string;
  /** The path of the template, relative to the chart's folder. */
  readonly path: string;
  readonly keys: readonly string[];
}

/** Follows a path of Helm's output into subcharts. Helm names a subchart by its alias, wherever its folder is. */
function locateTemplate(position: ChartPosition, subcharts: readonly Subchart[]): ChartPosition {
  const [, name, path = ''] = /^charts\/([^/]+)\/(.*)/.exec(position.path) ?? [];
  const subchart = subcharts.find(({ key }) => key === name) ?? subcharts.find((each) => each.name === name);
  if (subchart?.folder === undefined) return position;
  return locateTemplate({ folder: subchart.folder, path, keys: [...position.keys, subchart.key] }, subchart.subcharts);
}

/** What Helm made of the files on disk. */
export type Rendering = Rendered | HelmFailure;

export interface Rendered {
  readonly release: Release;
  /** The values files as Helm read them, by path. The defaults of the charts are among them. */
  readonly valuesFiles: ReadonlyMap<string, SourceFile | undefined>;
  readonly files: Deferred<readonly ChartOutput[]>;
}
