import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import type { Workspace } from '../analysis/workspace';
import { renderRelease } from './helm';

/** Runs Helm for every release of a workspace, a few at a time. What a chart deploys can ask for further ones. */
export async function renderCharts(workspace: Workspace): Promise<void> {
  for (;;) {
    const waiting = workspace.listReleases().filter((release) => !workspace.buildFiles.rendering(release));
    if (waiting.length === 0) return;
    await pMap(waiting, async (release) => workspace.setRendering(release, await renderRelease(release)), {
      concurrency: availableParallelism(),
    });
  }
}
