/** The charts that a kustomization renders, as `kustomize build --enable-helm` does. */
import { posix } from 'node:path';
import type { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { stepThrough, type Steps } from '../../util/steps';
import { BuildError, Unsupported } from '../failure';
import { renderChart } from '../helm/chart';
import { CHART_FILE, VALUES_FILE, type Release } from '../helm/release';
import { isAbsent, mapChildren } from '../tree';
import { withKustomizeTypes } from './documents';
import { setting, settingItems } from './kustomization';
import { BuildObject, describeId, keyOf } from './objects';
import { referencedFile, resolve } from './references';
import type { Scope } from './scope';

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

/** @param globals What holds `chartHome`, unless the entry does. */
export function* addChart(scope: Scope, entry: Field, globals: Field = entry): Steps {
  const name = option(entry, 'name');
  if (!name.text()) throw new BuildError(entry.span, 'the name of a chart is expected here');
  const nameTemplate = option(entry, 'nameTemplate').text();
  if (nameTemplate?.includes('‹'))
    throw new Unsupported(option(entry, 'nameTemplate').span, 'JobNet does not name a release from a template');
  const isSet = (key: string): boolean => option(entry, key).boolean() === true;
  const chart = findChart(scope, entry, globals);
  const release: Release = {
    chart,
    name: nameTemplate ?? option(entry, 'releaseName').text() ?? 'release-name',
    namespace: option(entry, 'namespace').text() ?? scope.namespace ?? 'default',
    values: listValues(scope, entry, chart),
    apiVersions: option(entry, 'apiVersions').texts(),
    kubeVersion: option(entry, 'kubeVersion').text(),
    skipsHooks: isSet('skipHooks'),
    skipsCrds: !isSet('includeCRDs'),
  };
  const { objects } = scope.gathered;
  const taken = new Set(objects.map(({ id }) => keyOf(id)));
  const repeats: BuildObject[] = [];
  yield* stepThrough(yield* renderChart(scope.inputs, release, name.span), ({ root: { node }, incomplete }) => {
    const object = node && new BuildObject(withKustomizeTypes(node), incomplete, true);
    if (object) (taken.has(keyOf(object.id)) ? repeats : objects).push(object);
  });
  if (repeats[0]) throw new BuildError(name.span, `${describeId(repeats[0].id)} is already in the build`);
}

function option(entry: Field, name: string): Field {
  const [current, older] = [setting(entry, name), OLDER_NAMES.get(name)];
  return current.exists || older === undefined ? current : setting(entry, older);
}

/** Kustomize only pulls a chart that is not in its home yet. */
function findChart(scope: Scope, entry: Field, globals: Field): string {
  const home = [entry, globals].map((each) => setting(each, 'chartHome')).find(({ exists }) => exists);
  const [name = '', version = '', url = ''] = ['name', 'version', 'repo'].map((key) => option(entry, key).text());
  const at = option(entry, 'name');
  const written = posix.join(home?.text() ?? 'charts', url && version ? `${name}-${version}` : '', name);
  const folder = resolve(scope, home ?? at, written);
  if (scope.inputs.find(posix.join(folder, CHART_FILE))) return folder;
  if (url === '') throw new BuildError(at.span, `"${written}" holds no chart, and no repo is given`);
  return scope.inputs.fetched({ kind: 'chart', url, name, version }, at.span);
}

function listValues(scope: Scope, entry: Field, chart: string): Release['values'] {
  const [valuesFile, { node }, merge] = [
    option(entry, 'valuesFile'),
    option(entry, 'valuesInline'),
    option(entry, 'valuesMerge'),
  ];
  const mode = merge.text() ?? 'override';
  if (!['override', 'merge', 'replace'].includes(mode))
    throw new BuildError(merge.span, '"valuesMerge" must be override, merge or replace');
  const given = valuesFile.exists ? [referencedFile(scope, valuesFile).path] : [];
  const additional = settingItems(entry, 'additionalValuesFiles').map((each) => referencedFile(scope, each).path);
  if (node?.kind !== 'map' || node.entries.length === 0) return [...given, ...additional];
  if (mode === 'replace') return [node, ...additional];
  if (mode === 'override') return [...given, withoutNulls(node), ...additional];
  const defaults = [posix.join(chart, VALUES_FILE)].filter((path) => scope.inputs.find(path));
  return [withoutNulls(node), ...(valuesFile.exists ? given : defaults), ...additional];
}

/** Kustomize drops a null as it merges, so Helm never sees it and keeps the chart's default. */
function withoutNulls(node: Node): Node {
  if (node.kind !== 'map') return node;
  return mapChildren({ ...node, entries: node.entries.filter(({ value }) => !isAbsent(value)) }, withoutNulls);
}
