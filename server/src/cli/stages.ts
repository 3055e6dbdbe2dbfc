/** The long stages of a run, each of which shows its progress. */
import type { Environment } from '../analysis/environment';
import type { Workspace } from '../analysis/workspace';
import { renderCharts } from '../sources/charts';
import { loadWorkspace, type LoadOptions } from '../sources/load';
import { canShowProgress, clearProgress, PROGRESS_INTERVAL_MS, showProgress, withProgress } from './progress';

export function readFiles(paths: readonly string[], home: string, options: LoadOptions = {}): Workspace {
  return withProgress('Reading files', (onFile) => loadWorkspace(paths, home, { ...options, onFile }));
}

export async function renderWorkspace(workspace: Workspace): Promise<void> {
  if (!canShowProgress()) return renderCharts(workspace);
  buildEnvironments(workspace);
  let releases = workspace.listReleases();
  const countRendered = (): number => releases.filter((release) => workspace.buildFiles.rendering(release)).length;
  const show = (): void => {
    // What a chart deploys can ask for further ones.
    if (countRendered() === releases.length) releases = workspace.listReleases();
    showProgress('Rendering charts', countRendered(), releases.length);
  };
  if (releases.length > 0) show();
  const timer = setInterval(show, PROGRESS_INTERVAL_MS);
  try {
    await renderCharts(workspace);
  } finally {
    clearInterval(timer);
    clearProgress();
  }
}

export function analyseWorkspace(workspace: Workspace): void {
  if (!canShowProgress()) return void workspace.settle();
  const environments = buildEnvironments(workspace);
  for (const [done, environment] of environments.entries())
    environment.settle(makeProgressReporter('Analysing environments', done, environments.length));
  workspace.settle(makeProgressReporter('Collecting findings'));
  clearProgress();
}

function buildEnvironments(workspace: Workspace): Environment[] {
  return workspace.updateBuilds(makeProgressReporter('Building environments'));
}

/** A `shouldPause` that never pauses, and redraws the progress line each time that the analysis asks. */
function makeProgressReporter(...line: Parameters<typeof showProgress>): () => boolean {
  return () => {
    showProgress(...line);
    return false;
  };
}
