import { openConnections } from '../../server/src/analysis/connections';
import { Run } from '../../server/src/analysis/generation/run';
import { provedFixes } from '../../server/src/analysis/fixes/offers';
import { namespaceTargets, targetsAmong } from '../../server/src/analysis/targets';
import type { Workspace } from '../../server/src/analysis/workspace';
import { completionsAt } from '../../server/src/features/completion';
import { definitionsAt } from '../../server/src/features/definition';
import { hoverAt } from '../../server/src/features/hover';
import { referencesAt } from '../../server/src/features/labels/references';
import { lensesIn } from '../../server/src/features/lenses';
import { previewOf } from '../../server/src/features/preview/preview';
import { viewOf } from '../../server/src/features/view';
import { printPolicies } from '../../server/src/generate/generate';

/** Asks a workspace what the front ends ask, and returns the failures that it recorded. Cursors wrap around. */
export function exercise(workspace: Workspace, cursors: number[]) {
  for (const finding of workspace.findings()) Array.from(provedFixes(workspace, finding));
  for (const environment of workspace.environments()) {
    Array.from(openConnections(environment.model));
    for (const targets of [targetsAmong(environment.subjects(), environment), namespaceTargets([environment])]) {
      const outcomes = new Run(targets, () => ({ egress: true, monitoring: true })).together();
      for (const { policies } of outcomes) printPolicies(policies);
    }
  }
  for (const path of workspace.paths()) {
    const file = workspace.file(path)!;
    const offsets = cursors.map((cursor) => cursor % (file.text.length + 1));
    const view = viewOf(workspace, file);
    lensesIn(view);
    for (const place of offsets.map((offset) => ({ ...view, offset }))) {
      for (const ask of [hoverAt, completionsAt, definitionsAt]) ask(place);
      referencesAt(place, workspace.environments());
    }
    for (const variant of ['written', 'generated'] as const)
      previewOf(workspace, { cursor: { path, offset: offsets[0] } }, variant);
  }
  return workspace.failures().map(({ message }) => message);
}
