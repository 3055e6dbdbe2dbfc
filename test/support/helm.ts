import { Workspace } from '../../server/src/analysis/workspace';
import type { Node } from '../../server/src/manifests/nodes';
import { parseSpan } from '../../server/src/manifests/parse';
import { renderChart } from '../../server/src/rendering/helm/chart';
import type { Release } from '../../server/src/rendering/helm/release';
import { Inputs } from '../../server/src/rendering/inputs';
import { renderCharts } from '../../server/src/sources/charts';
import { renderRelease } from '../../server/src/sources/helm';
import { DISK, loadWorkspace } from '../../server/src/sources/load';
import { runToEnd } from '../../server/src/util/steps';
import { temporaryFolder } from './folder';
import type { Files } from './workspace';

export function inlineValues(text: string): Node {
  const file = { path: '/release.yaml', text };
  return parseSpan({ file, start: 0, end: text.length }, text).root!;
}

/** Builds one release as an entry point does, with the real Helm. */
export async function deployRelease(release: Release) {
  const workspace = new Workspace({ roots: [release.chart], disk: DISK });
  const build = () => {
    const inputs = new Inputs(workspace.buildFiles);
    return { inputs, resources: runToEnd(inputs.run(renderChart(inputs, release, inlineValues('{}')))) ?? [] };
  };
  for (const each of build().inputs.releases.values()) workspace.setRendering(each, await renderRelease(each));
  return build();
}

/** @param fields Those of its `Chart.yaml`. */
export function chartFiles(folder: string, files: Files, fields: object = {}): Files {
  const chart = { apiVersion: 'v2', name: folder.split('/').at(-1), version: '1.0.0', ...fields };
  return Object.fromEntries(
    Object.entries({ 'Chart.yaml': chart, ...files }).map(([path, contents]) => [`${folder}/${path}`, contents]),
  );
}

/** Reads files from disk and renders their charts, as the command line does. */
export async function analyseCharts(files: Files) {
  const folder = temporaryFolder(files);
  const workspace = loadWorkspace([folder], folder);
  await renderCharts(workspace);
  return workspace;
}
