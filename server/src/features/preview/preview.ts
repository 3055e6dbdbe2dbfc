import { makeTargetId } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { getDisplayName } from '../../manifests/resource';
import { isDefined } from '../../util/collections';
import { formatList } from '../../util/words';
import { findFocus, type FocusQuery } from './focus';
import { buildGraphAfter, planSaving } from './generated';
import { buildGraph } from './graph';
import { toMermaid } from './mermaid';
import { printOperatorPolicies } from './operator-policies';
import { nameNamespace, getPodsNamespace, listTrailTo } from './regions';
import { makeLocator } from './remarks';
import type { Preview, Variant } from './view';

const NO_POLICY_FILE = '# No NetworkPolicy is needed: with this profile, the rules go into the resource itself.\n';

/** The preview of the resource in focus. Undefined when the workspace has nothing to show. */
export function buildPreview(workspace: Workspace, query: FocusQuery, variant: Variant): Preview | undefined {
  const focus = findFocus(workspace, query);
  if (!focus) return undefined;
  const { resource, environment } = focus;
  const namespace = getPodsNamespace(resource, environment.model);
  const described = {
    target: makeTargetId(focus),
    kind: resource.kind,
    name: getDisplayName(resource),
    context: [nameNamespace(namespace), ...(workspace.listEnvironments().length > 1 ? [environment.name] : [])].join(
      ' · ',
    ),
    trail: listTrailTo({ environment: environment.name, namespace }),
    operatorYaml: printOperatorPolicies(focus),
  };
  const saving = planSaving(workspace, focus);
  const tried = variant === 'generated' ? saving : undefined;
  const opened = described.target === query.current ? query.opened : undefined;
  // A trial rebuilds parts of the model, so it comes last.
  const graph = tried
    ? buildGraphAfter(tried, workspace, focus, opened)
    : buildGraph(focus, makeLocator(workspace), opened);
  const steps = tried?.steps.length ? `Saving will also ${formatList(tried.steps)}.` : undefined;
  return {
    ...described,
    notes: [focus.note, steps, ...(tried?.notes ?? [])].filter(isDefined),
    graph,
    mermaid: toMermaid(graph),
    generatedYaml: saving ? saving.yaml || NO_POLICY_FILE : '',
  };
}
