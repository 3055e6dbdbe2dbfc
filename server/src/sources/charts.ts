import { availableParallelism } from 'node:os';
import type { Workspace } from '../analysis/workspace';
import { inParallel } from '../util/parallel';
import { renderRelease } from './helm';

/** Runs Helm for every chart of a workspace, a few at a time. */
export async function renderCharts(workspace: Workspace): Promise<void> {
  await inParallel(
    workspace.releases(),
    async (release) => workspace.setRendering(release, await renderRelease(release)),
    availableParallelism(),
  );
}
