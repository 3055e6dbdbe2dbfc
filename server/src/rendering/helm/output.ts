import { posix } from 'node:path';
import type { SourceFile } from '../../manifests/source-file';
import { groupBy } from '../../util/collections';
import { RELEASE_NAMESPACE, STAND_IN_NAMESPACE } from './release';
import { renderedFile, type RenderedFile } from './template-map';

/**
 * One file for each template that wrote something.
 * @param chart Its `Chart.yaml`, which stands in for the templates of a packed dependency.
 */
export function splitOutput(
  output: string,
  chart: SourceFile,
  templateAt: (path: string) => SourceFile | undefined,
): RenderedFile[] {
  const documents = output
    .replaceAll('\r\n', '\n')
    .replaceAll(STAND_IN_NAMESPACE, RELEASE_NAMESPACE)
    .split(/^---\n# Source: [^/\n]*\//m)
    .slice(1)
    .map((document) => {
      const [source = ''] = document.split('\n', 1);
      return { source, text: `${document.slice(source.length + 1).trimEnd()}\n` };
    });
  return Array.from(
    groupBy(documents, ({ source }) => source),
    ([source, parts]) => {
      const template = templateAt(posix.join(posix.dirname(chart.path), source));
      return renderedFile(template ?? chart, parts.map(({ text }) => text).join('---\n'));
    },
  );
}
