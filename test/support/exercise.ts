import { listOpenConnections } from '../../server/src/analysis/connections';
import { proveFixes } from '../../server/src/analysis/fixes/offers';
import { GenerationRun } from '../../server/src/analysis/generation/run';
import { listNamespaceTargets, listTargetsAmong } from '../../server/src/analysis/targets';
import type { Workspace } from '../../server/src/analysis/workspace';
import { findCompletions } from '../../server/src/features/completion';
import { listDefinitionsAt } from '../../server/src/features/definition';
import { findHover } from '../../server/src/features/hover';
import { findReferencesAt } from '../../server/src/features/labels/references';
import { listLensesIn } from '../../server/src/features/lenses';
import { buildOverview } from '../../server/src/features/preview/overview/overview';
import { buildPreview } from '../../server/src/features/preview/preview';
import { listRegions } from '../../server/src/features/preview/regions';
import { openView } from '../../server/src/features/view';
import { printPolicies } from '../../server/src/generate/generate';
import { runToEnd } from '../../server/src/util/steps';

/** Asks a workspace what the front ends ask, and returns the failures that it recorded. Cursors wrap around. */
export function exercise(workspace: Workspace, cursors: number[]) {
  for (const finding of workspace.listFindings()) Array.from(proveFixes(workspace, finding));
  for (const environment of workspace.listEnvironments()) {
    Array.from(listOpenConnections(environment.model));
    for (const targets of [
      listTargetsAmong(environment.listSubjects(), environment),
      listNamespaceTargets([environment]),
    ]) {
      const outcomes = new GenerationRun(targets, () => ({ egress: true, monitoring: true })).generateTogether();
      for (const { policies } of outcomes) printPolicies(policies);
    }
  }
  for (const path of workspace.listPaths()) {
    const file = workspace.file(path)!;
    const offsets = cursors.map((cursor) => cursor % (file.text.length + 1));
    const view = openView(workspace, file);
    listLensesIn(view);
    for (const place of offsets.map((offset) => ({ ...view, offset }))) {
      for (const ask of [findHover, listDefinitionsAt]) ask(place);
      findCompletions(place, workspace, { isAsked: true });
      findReferencesAt(place, workspace.listEnvironments());
    }
    for (const variant of ['written', 'generated'] as const)
      buildPreview(workspace, { cursor: { path, offset: offsets[0] } }, variant);
  }
  for (const { region } of listRegions(workspace, {})) runToEnd(buildOverview(workspace, region));
  return workspace.listFailures().map(({ message }) => message);
}
