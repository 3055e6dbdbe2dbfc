import { availableParallelism } from 'node:os';
import type { Workspace } from '../analysis/workspace';
import { renderRelease } from './helm';

/** Runs Helm for every chart of a workspace, a few at a time. */
export async function renderCharts(workspace: Workspace): Promise<void> {
  const waiting = workspace.releases().values();
  const work = async (): Promise<void> => {
    for (const release of waiting) workspace.setRendering(release, await renderRelease(release));
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
}
