/** The charts that a kustomization renders, as `kustomize build --enable-helm` does. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, Unsupported } from '../failure';
import { renderChart } from '../helm/chart';
import { CHART_FILE, VALUES_FILE, type Release } from '../helm/release';
import { isAbsent, mapChildren } from '../tree';
import type { BuildContext } from './build-context';
import { withKustomizeTypes } from './documents';
import { readSetting, readSettingItems } from './kustomization';
import { BuildObject, describeId, makeKey } from './objects';
import { getReferencedFile, resolveReference } from './references';

/** What the older field `helmChartInflationGenerator` calls the settings of `helmCharts`. */
const OLDER_NAMES = new Map(
  Object.entries({
    name: 'chartName',
    version: 'chartVersion',
    repo: 'chartRepoUrl',
    valuesFile: 'values',
    valuesInline: 'valuesLocal',
  }),
);

/** @param globals The map that holds `chartHome`, if the entry does not. */
export function* addChart(context: BuildContext, entry: Field, globals: Field = entry): Steps {
  const name = readOption(entry, 'name');
  if (!name.text()) throw new BuildError(entry.span, 'the name of a chart is expected here');
  const nameTemplate = readOption(entry, 'nameTemplate').text();
  if (nameTemplate?.includes('‹'))
    throw new Unsupported(readOption(entry, 'nameTemplate').span, 'JobNet does not name a release from a template');
  const isSet = (key: string): boolean => readOption(entry, key).boolean() === true;
  const chart = locateChart(context, entry, globals);
  const release: Release = {
    chart,
    name: nameTemplate ?? readOption(entry, 'releaseName').text() ?? 'release-name',
    namespace: readOption(entry, 'namespace').text() ?? context.namespace ?? 'default',
    values: listValues(context, entry, chart),
    apiVersions: readOption(entry, 'apiVersions').texts(),
    kubeVersion: readOption(entry, 'kubeVersion').text(),
    skipsHooks: isSet('skipHooks'),
    skipsCrds: !isSet('includeCRDs'),
  };
  const { objects } = context.gathered;
  const taken = new Set(objects.map(({ id }) => makeKey(id)));
  const repeats: BuildObject[] = [];
  yield* stepThrough(yield* renderChart(context.inputs, release, name.span), ({ root: { node }, incomplete }) => {
    const object = node && new BuildObject(withKustomizeTypes(node), incomplete, true);
    if (object) (taken.has(makeKey(object.id)) ? repeats : objects).push(object);
  });
  if (repeats[0]) throw new BuildError(name.span, `${describeId(repeats[0].id)} is already in the build`);
}

function readOption(entry: Field, name: string): Field {
  const [current, older] = [readSetting(entry, name), OLDER_NAMES.get(name)];
  return current.exists || older === undefined ? current : readSetting(entry, older);
}

/** The folder of a chart. Like Kustomize, it only pulls a chart that is not in `chartHome` yet. */
function locateChart(context: BuildContext, entry: Field, globals: Field): string {
  const home = [entry, globals].map((each) => readSetting(each, 'chartHome')).find(({ exists }) => exists);
  const [name = '', version = '', url = ''] = ['name', 'version', 'repo'].map((key) => readOption(entry, key).text());
  const at = readOption(entry, 'name');
  const written = posix.join(home?.text() ?? 'charts', url && version ? `${name}-${version}` : '', name);
  const folder = resolveReference(context, home ?? at, written);
  if (context.inputs.find(posix.join(folder, CHART_FILE))) return folder;
  if (url === '') throw new BuildError(at.span, `"${written}" holds no chart, and no repo is given`);
  return context.inputs.requireFetched({ kind: 'chart', url, name, version }, at.span);
}

function listValues(context: BuildContext, entry: Field, chart: string): Release['values'] {
  const [valuesFile, { node }, merge] = [
    readOption(entry, 'valuesFile'),
    readOption(entry, 'valuesInline'),
    readOption(entry, 'valuesMerge'),
  ];
  const mode = merge.text() ?? 'override';
  if (!['override', 'merge', 'replace'].includes(mode))
    throw new BuildError(merge.span, '"valuesMerge" must be override, merge or replace');
  const given = valuesFile.exists ? [getReferencedFile(context, valuesFile).path] : [];
  const additional = readSettingItems(entry, 'additionalValuesFiles').map(
    (each) => getReferencedFile(context, each).path,
  );
  if (node?.kind !== 'map' || node.entries.length === 0) return [...given, ...additional];
  if (mode === 'replace') return [node, ...additional];
  if (mode === 'override') return [...given, withoutNulls(node), ...additional];
  const defaults = [posix.join(chart, VALUES_FILE)].filter((path) => context.inputs.find(path));
  return [withoutNulls(node), ...(valuesFile.exists ? given : defaults), ...additional];
}

/** Kustomize drops a null as it merges, so Helm never sees it and keeps the chart's default. */
function withoutNulls(node: Node): Node {
  if (node.kind !== 'map') return node;
  return mapChildren({ ...node, entries: node.entries.filter(({ value }) => !isAbsent(value)) }, withoutNulls);
}
