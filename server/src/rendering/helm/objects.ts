/** Reads Helm's output as it would be for the templates and values as they are now, which may not be saved yet. */
import { posix } from 'node:path';
import type { Node } from '../../manifests/nodes';
import { readManifestsInSteps } from '../../manifests/read';
import type { Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import type { Steps } from '../../util/steps';
import type { Inputs } from '../inputs';
import { followEdits } from './follow-edits';
import { followValues } from './follow-values';
import type { ChartOutput, Rendered } from './output';
import { CHART_FILE, getNamespace, type Release } from './release';
import { StandIns } from './stand-ins';
import { makeRenderedFile, type RenderedFile } from './template-map';
import { listCharts, type Chart } from './values';

/** The objects of a release, by the chart whose templates wrote them. */
export type ChartObjects = Map<Chart, Resource[]>;

/** The text that the output has now, for those files where that differs from what Helm wrote. */
export type Revisions = ReadonlyMap<ChartOutput, string>;

interface OutputReading {
  readonly chart: Chart;
  readonly template: SourceFile;
  readonly revision: string | undefined;
  readonly resources: readonly Resource[];
}

/** The most readings that are cached for one output. Releases can render alike with their values in different files. */
const MOST_READINGS = 8;
const knownReadings = new WeakMap<ChartOutput, readonly OutputReading[]>();

/** Revises an earlier rendering for the current values of a release. Undefined if only Helm can tell the result. */
export function* reviseOutput(inputs: Inputs, release: Release, rendered: Rendered): Steps<Revisions | undefined> {
  const outputs = yield* rendered.files;
  const standIns = new StandIns(rendered.release);
  const earlier = listCharts({ ...rendered.release, subcharts: release.subcharts }, (path) =>
    rendered.valuesFiles.get(path),
  );
  const sources = new Map<RenderedFile, ChartOutput>();
  const changes = listCharts(release, (path) => inputs.peek(path)).map((after, at) => {
    const before = earlier[at] ?? after;
    const files = listOutputs(after, outputs).flatMap((output) => {
      const template = findTemplate(inputs, output);
      const file =
        template && makeRenderedFile(template, followEdits(output, template).text, { chart: before, standIns });
      if (file) sources.set(file, output);
      return file ?? [];
    });
    return { before, after, files };
  });
  const texts = followValues(inputs, changes, standIns);
  return (
    texts &&
    new Map([...sources].flatMap(([file, output]) => (texts.has(file) ? [[output, texts.get(file) ?? '']] : [])))
  );
}

export function* readObjects(
  inputs: Inputs,
  charts: readonly [Chart, ...Chart[]],
  rendered: Rendered,
  revisions: Revisions,
): Steps<ChartObjects> {
  const objects: ChartObjects = new Map(charts.map((chart) => [chart, []]));
  const standIns = new StandIns(rendered.release);
  const refine = (root: Node): Node => standIns.restore(root);
  const options = { defaultNamespace: getNamespace(rendered.release), provenance: 'helm', refine } as const;
  for (const output of yield* rendered.files) {
    const [template, revision] = [findTemplate(inputs, output), revisions.get(output)];
    const chart = charts.find((each) => isOutputOf(each, output)) ?? charts[0];
    if (!template) continue;
    const known = knownReadings.get(output) ?? [];
    let reading = known.find(
      (each) => each.template === template && each.revision === revision && each.chart.hasSourcesOf(chart),
    );
    if (!reading) {
      const file = makeRenderedFile(template, revision ?? followEdits(output, template).text, { chart, standIns });
      reading = { chart, template, revision, resources: (yield* readManifestsInSteps(file, options)).resources };
      knownReadings.set(output, [reading, ...known.slice(0, MOST_READINGS - 1)]);
    }
    for (const resource of reading.resources) objects.get(chart)?.push(resource);
  }
  return objects;
}

function listOutputs(chart: Chart, outputs: readonly ChartOutput[]): ChartOutput[] {
  return outputs.filter((output) => isOutputOf(chart, output));
}

function isOutputOf({ keys }: Chart, output: ChartOutput): boolean {
  return keys.join('/') === output.keys.join('/');
}

/** The template of an output. `Chart.yaml` is only peeked at: a chart whose file is read loses its own environment. */
function findTemplate(inputs: Inputs, { path }: ChartOutput): SourceFile | undefined {
  return posix.basename(path) === CHART_FILE ? inputs.peek(path) : inputs.find(path);
}
