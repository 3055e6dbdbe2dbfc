/** The objects of a Helm release. Helm itself runs outside the analysis, which is handed its output. */
import { posix } from 'node:path';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { isDefined, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import { BuildError } from '../failure';
import type { Inputs } from '../inputs';
import { listApiVersionsDefinedBy } from './capabilities';
import { findSubcharts } from './dependencies';
import { readObjects, reviseOutput, type Revisions } from './objects';
import type { Rendered } from './output';
import type { HelmFailure, Release } from './release';
import { doubtSwitchedOff } from './switched-off';
import { standInForUnserved } from './unserved';
import { listCharts, type Chart } from './values';
import { findWrittenObjects } from './written-objects';

const NO_REVISIONS: Revisions = new Map();
/** The most earlier outputs that are tried for changed values, since each try parses a whole output. */
const MOST_SIMILAR = 8;

/**
 * The objects of a release. An object with no namespace gets the release's. Empty if the chart lacks a dependency.
 * @param at The text that asks for the release.
 * @throws BuildError while Helm runs, and if it failed.
 */
export function* renderChart(inputs: Inputs, wanted: Release, at: Span): Steps<Resource[]> {
  for (const values of wanted.values) if (typeof values === 'string') inputs.find(values);
  inputs.charts.add(wanted.chart);
  const subcharts = findSubcharts(inputs, wanted, at);
  if (!subcharts) return [];
  const charts = listCharts({ ...wanted, subcharts }, (path) => inputs.peek(path));
  const definitions = wanted.skipsCrds ? [] : yield* readDefinitions(inputs, charts);
  const apiVersions = unique([...(wanted.apiVersions ?? []), ...definitions.flatMap(listApiVersionsDefinedBy)]);
  const release = { ...wanted, subcharts, apiVersions };
  const { rendered, revisions } = yield* findOutput(inputs, release, at);
  const objects = yield* readObjects(inputs, charts, rendered, revisions);
  const unserved: Resource[] = [];
  for (const [chart, own] of objects) {
    const written = findWrittenObjects(inputs, chart.folder);
    const standIns = standInForUnserved(release, chart, written, own);
    const doubts = [doubtSwitchedOff(inputs, chart, written, own), ...standIns.map((each) => each.standsInFor)];
    inputs.doubts.push(...doubts.filter(isDefined));
    unserved.push(...standIns);
    yield;
  }
  return [...[...objects.values()].flat(), ...unserved, ...definitions];
}

/**
 * Helm's output for a release. Until Helm has seen the current values, an earlier output is revised to match them.
 * @throws BuildError
 */
function* findOutput(inputs: Inputs, release: Release, at: Span): Steps<{ rendered: Rendered; revisions: Revisions }> {
  const rendering = inputs.findRendering(release);
  if (rendering && 'files' in rendering) {
    const isSaved = [...rendering.valuesFiles].every(([path, file]) => inputs.peek(path)?.text === file?.text);
    const revisions = isSaved ? NO_REVISIONS : yield* reviseOutput(inputs, release, rendering);
    const cause = 'the chart has not been rendered with its changed values yet';
    if (!revisions) inputs.failures.push({ at, cause, kind: 'pending', remedy: 'Save them', chart: release.chart });
    return { rendered: rendering, revisions: revisions ?? NO_REVISIONS };
  }
  for (const rendered of rendering ? [] : inputs.listSimilarRenderings(release).slice(0, MOST_SIMILAR)) {
    const revisions = yield* reviseOutput(inputs, release, rendered);
    if (revisions) return { rendered, revisions };
  }
  throw describeFailure(inputs, release, at, rendering);
}

function describeFailure(inputs: Inputs, { chart }: Release, at: Span, failure: HelmFailure | undefined): BuildError {
  if (!failure)
    return new BuildError(at, 'the chart has not been rendered yet', {
      kind: 'pending',
      remedy: 'Wait for Helm',
      chart,
    });
  const folder = inputs.getFolderArgument(chart);
  const remedies = {
    'install-helm': 'Install Helm 3.16 or later',
    'build-dependencies': `Run "helm dependency build ${folder}"`,
    'trust-workspace': 'Trust the workspace',
  };
  const remedy = failure.remedy
    ? remedies[failure.remedy]
    : `Make "helm template ${folder}" work, name the values that it needs under "environments"`;
  return new BuildError(at, `the chart was not rendered, because ${failure.failure}`, {
    kind: 'failed',
    remedy,
    chart,
  });
}

/** Reads the files in `crds/`, which Helm installs without rendering them. */
function* readDefinitions(inputs: Inputs, charts: readonly Chart[]): Steps<Resource[]> {
  const paths = unique(charts.flatMap(({ folder }) => inputs.listFilesBelow(posix.join(folder, 'crds'))));
  const found: (readonly Resource[])[] = [];
  for (const file of paths.flatMap((path) => inputs.find(path) ?? []))
    found.push((yield* inputs.getManifests(file)).resources);
  return found.flat();
}
