/** What Generate Network Policy would save, and the graph once it has. */
import { GenerationRun } from '../../analysis/generation/run';
import { Saver, type Saving } from '../../analysis/generation/saving';
import { computeEditedTexts, computeSplices } from '../../analysis/splices';
import { listTargetsAmong, makeTargetId, type Target } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { printPolicies } from '../../generate/generate';
import { readManifests } from '../../manifests/read';
import { runToEnd } from '../../util/steps';
import { findTargetById } from './focus';
import { buildGraph } from './graph';
import { makeLocator } from './remarks';
import type { Graph, OpenedFolds } from './view';

const TRIAL_SOURCE = 'generated policies';

/** What saving would do, with last time's choices. Undefined for a resource that JobNet does not offer to protect. */
export function planSaving(workspace: Workspace, { resource, environment }: Target): Saving | undefined {
  const prediction = environment.model.findPrediction(resource) ?? {};
  const [target] = listTargetsAmong([{ resource, prediction }], environment);
  if (!target) return undefined;
  // Nothing is written, so files outside the workspace cannot be in the way.
  return new Saver(workspace, new GenerationRun([target], (earlier) => earlier), () => undefined).plan(target);
}

export function buildGraphAfter(saving: Saving, workspace: Workspace, target: Target, opened?: OpenedFolds): Graph {
  const id = makeTargetId(target);
  const isRendered = target.resource.provenance === 'helm';
  const texts = computeEditedTexts(computeSplices(workspace, saving.edits) ?? []);
  if (!isRendered && saving.after !== saving.before && !texts.has(saving.path)) texts.set(saving.path, saving.after);
  return workspace.trial((trial) => {
    for (const [path, text] of texts) trial.setText(path, text);
    const graph = (): Graph => ({
      ...buildGraph(findTargetById(workspace, id) ?? target, makeLocator(workspace, new Set(texts.keys())), opened),
      isProposal: true,
    });
    return isRendered ? tryAsRendered(saving, target, graph) : graph();
  });
}

/** The graph with policies put straight into a release's environment, since only Helm can render a new template. */
function tryAsRendered({ generatedScope }: Saving, { environment, resource }: Target, look: () => Graph): Graph {
  const file = { path: TRIAL_SOURCE, text: printPolicies(generatedScope.policies) };
  const { resources } = readManifests(file, { defaultNamespace: resource.namespace, provenance: 'helm' });
  runToEnd(environment.supply(TRIAL_SOURCE, resources));
  try {
    return look();
  } finally {
    runToEnd(environment.supply(TRIAL_SOURCE, []));
  }
}
