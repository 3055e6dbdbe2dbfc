/** Finds the chart of a HelmRelease: in this repository, or among those that have been fetched. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { BuildError, Unsupported } from '../../rendering/failure';
import { CHART_FILE } from '../../rendering/helm/release';
import type { DeployContext } from '../deployer';
import { getPathInSource } from '../repositories';
import { findKnownText, locateArtifact, requireSource } from './sources';

export interface ChartSource {
  readonly folder: string;
  /** The files that replace the chart's own values, if there are any. */
  readonly valuesFiles: readonly string[];
}

/** @throws BuildError */
export function locateChart(release: Resource, context: DeployContext): ChartSource {
  const spec = release.root.get('spec');
  const ref = spec.get('chartRef');
  if (!ref.exists) return locateBySpec(spec.get('chart', 'spec'), release, context);
  const source = requireSource(ref, release, context);
  const own = source.root.get('spec');
  if (source.kind === 'HelmChart') return locateBySpec(own, source, context);
  if (source.kind !== 'OCIRepository')
    throw new Unsupported(ref.span, `JobNet does not read charts from the kind ${source.kind}`, KEEP_IT);
  const url = getUrl(source);
  const version = ['digest', 'semver', 'tag'].map((key) => findKnownText(own.get('ref', key))).find(Boolean) ?? '';
  const remote = { kind: 'chart', url: url.replace(/\/[^/]*$/, ''), name: posix.basename(url), version } as const;
  return { folder: context.inputs.requireFetched(remote, ref.get('name').span), valuesFiles: [] };
}

const KEEP_IT = 'Keep the chart in the repository, as a folder';

/** @param spec The spec of a HelmChart, or of the template for one in a HelmRelease. */
function locateBySpec(spec: Field, holder: Resource, context: DeployContext): ChartSource {
  const { inputs } = context;
  const [chart, ref] = [spec.get('chart'), spec.get('sourceRef')];
  const name = findKnownText(chart);
  if (!name) throw new BuildError(chart.span, 'no chart is named here');
  if (ref.get('kind').text() === 'HelmRepository') {
    const url = getUrl(requireSource(ref, holder, context));
    const version = (findKnownText(spec.get('version')) ?? '').replace(/^\*$/, '');
    const folder = inputs.requireFetched({ kind: 'chart', url, name, version }, chart.span);
    return { folder, valuesFiles: findValuesFiles(spec, folder, context) };
  }
  if (name.endsWith('.tgz')) throw new Unsupported(chart.span, 'JobNet does not read a packaged chart', KEEP_IT);
  const { top } = locateArtifact(ref, holder, chart, context);
  const folder = getPathInSource(top, name);
  if (!inputs.find(posix.join(folder, CHART_FILE)))
    throw new BuildError(chart.span, `"${name}" holds no ${CHART_FILE}`);
  return { folder, valuesFiles: findValuesFiles(spec, top, context) };
}

function getUrl({ root }: Resource): string {
  const field = root.get('spec', 'url');
  const url = findKnownText(field);
  if (!url) throw new BuildError(field.span, 'the source has no URL');
  return url.replace(/\/+$/, '');
}

function findValuesFiles(spec: Field, top: string, { inputs }: DeployContext): string[] {
  const items = [spec.get('valuesFile'), ...spec.get('valuesFiles').items()].filter(({ exists }) => exists);
  return items.flatMap((item) => {
    const path = getPathInSource(top, findKnownText(item) ?? '');
    if (inputs.find(path)) return [path];
    if (spec.get('ignoreMissingValuesFiles').boolean() === true) return [];
    throw new BuildError(item.span, `"${item.text() ?? ''}" does not exist or cannot be read`);
  });
}
