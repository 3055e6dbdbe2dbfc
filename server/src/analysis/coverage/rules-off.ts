/** A rule that is off hides its findings, and the flows that it would report are blocked all the same. */
import { CONFIG_FILE } from '../../config/schema';
import { atLeast } from '../../config/severity';
import type { Doubt } from '../../manifests/doubt';
import type { Flow } from '../../model/flows';
import type { Environment } from '../environment';
import type { Workspace } from '../workspace';

export function* flowsHiddenByRules(workspace: Workspace, environment: Environment): Iterable<[Flow, Doubt]> {
  const { rules = {} } = environment.model.config;
  if (!Object.values(rules).includes('off')) return;
  for (const path of workspace.paths()) {
    if (workspace.rootOf(path).excludes(path)) continue;
    for (const { rule, report } of environment.reportsIn(path)) {
      if (rules[rule] !== 'off' || report.doubts?.length || !atLeast(report.severity, 'warning')) continue;
      const doubt = {
        cause: `A policy blocks traffic that is needed, and the rule ${rule} is off.`,
        remedy: `Turn it on in ${CONFIG_FILE}, or set it to info.`,
      };
      for (const { flow } of report.blockades ?? []) yield [flow, doubt];
    }
  }
}
