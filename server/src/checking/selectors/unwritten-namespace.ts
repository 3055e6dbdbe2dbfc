/** An object that names no namespace is filed under `default`, but gets its true one when it is applied. */
import { isPositive } from '../../kubernetes/selector';
import type { Doubt } from '../../manifests/doubt';
import type { Resource } from '../../manifests/resource';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Objects } from '../../model/objects';
import { PLATFORM_NAMESPACE } from '../../model/platform';
import type { Selection } from '../../model/selections';
import { listAllowingRules, listPodsPeers } from '../../policy/policy';
import type { Blockade } from '../../reachability/blockades';
import { evaluateGate } from '../../reachability/evaluate';
import type { Intent } from '../../reachability/gate';
import { findNamedNamespace } from './other-namespace';

export const UNWRITTEN_NAMESPACE: Doubt = {
  cause: 'An object that names no namespace gets one when it is applied, which need not be "default".',
  remedy: 'Write the namespace in its file, or set defaultNamespace in .jobnet.yaml.',
};

type Settled = Pick<Objects, 'config'>;

export function lacksNamespace(resource: Resource | undefined, { config }: Settled): boolean {
  if (resource?.namespace !== 'default' || config.defaultNamespace !== undefined) return false;
  const { provenance, root } = resource;
  return (provenance === 'file' || provenance === 'kustomize') && !root.get('metadata', 'namespace').text();
}

/** The doubt for a report that rests on the namespace of objects that name none. */
export function doubtUnwrittenNamespace(resources: readonly (Resource | undefined)[], model: Settled): Doubt[] {
  return resources.some((resource) => lacksNamespace(resource, model)) ? [UNWRITTEN_NAMESPACE] : [];
}

/** The doubt for a report that a selector's pods are in another namespace, if the two may meet once applied. */
export function doubtSeparation(selection: Selection, matching: readonly Pods[], model: Model): Doubt[] {
  const isOwn = selection.use !== 'peer' && selection.scope === selection.resource.namespace;
  const mayMeet = (pods: Pods): boolean =>
    isPodGroup(pods) &&
    ((isOwn && lacksNamespace(selection.resource, model)) || mayMeetOnceApplied(selection, pods, model));
  return matching.some(mayMeet) ? [UNWRITTEN_NAMESPACE] : [];
}

/** Whether a flow would pass if the objects that name no namespace were applied in the one that a rule looks in. */
export function mayPassOnceApplied({ gate, closed, flow }: Blockade, model: Model): boolean {
  const { other, policies, direction } = gate;
  if (!isPodGroup(other)) return false;
  const parts = policies
    .flatMap((policy) => listAllowingRules(policy, direction))
    .flatMap(({ peers }) => listPodsPeers(peers))
    .filter((peer) => mayMeetOnceApplied(peer, other, model))
    .map((peer) => (typeof peer.scope === 'string' ? peer : peer.scope));
  if (parts.length === 0) return false;
  const intent: Intent = { selects: (part, pods) => pods === other && parts.some((each) => each === part) };
  const { possible } = evaluateGate({ ...gate, intents: [intent] });
  return flow.anyPort ? possible.overlaps(closed) : possible.covers(closed);
}

/** Whether a peer may find some pods once both are applied. Something has to suggest that it is meant for them. */
function mayMeetOnceApplied(
  { resource, scope, podSelector }: Pick<Selection, 'resource' | 'scope' | 'podSelector'>,
  pods: PodGroup,
  model: Model,
): boolean {
  const namesPods = podSelector?.requirements.some(isPositive) ?? false;
  const looksBeside = scope === resource.namespace;
  // Nobody applies a job in the namespace of its operator.
  if (!lacksNamespace(pods.resource, model))
    return looksBeside && namesPods && lacksNamespace(resource, model) && !model.objects.isOperator(pods.resource);
  if (namesPods || looksBeside) return true;
  const name = findNamedNamespace(scope);
  return name === undefined || !belongsToOthers(name, resource, model);
}

function belongsToOthers(name: string, resource: Resource, model: Model): boolean {
  return (
    PLATFORM_NAMESPACE.test(name) ||
    model.wellKnownPods.some(({ namespace }) => namespace === name) ||
    model.evidentlySelectsSome({ resource, scope: name }, ({ namespace }) => namespace === name)
  );
}
