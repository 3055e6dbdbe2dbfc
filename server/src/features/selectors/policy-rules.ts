/** The rules of policies, as the editor finds them. */
import { matches } from '../../kubernetes/selector';
import type { Resource } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { getServiceLabels, type Service } from '../../model/services';
import {
  DIRECTIONS,
  listPodsPeers,
  listRules,
  type Direction,
  type Policy,
  type PolicyRule,
  type ServicePeer,
} from '../../policy/policy';
import { unique } from '../../util/collections';
import { isAt, listSubjectsAt, type CursorPlace } from '../view';
import { listPodsMatching, type Match } from './selectable';
import { listPolicies } from './written';

export interface PlacedRule {
  readonly policy: Policy;
  readonly direction: Direction;
  readonly rule: PolicyRule;
}

/** The rule at the cursor. One text may be lowered to several, of which the one with the port at the cursor wins. */
export function findRuleAt(place: CursorPlace): PlacedRule | undefined {
  const found = listSubjectsAt(place)
    .flatMap(listPolicies)
    .flatMap((policy) =>
      DIRECTIONS.flatMap((direction) => listRules(policy, direction).map((rule) => ({ policy, direction, rule }))),
    )
    .filter(({ rule: { field } }) => !field.node?.derived && isAt(place, field.fullSpan));
  return found.find(({ rule }) => rule.ports.some(({ field }) => isAt(place, field.fullSpan))) ?? found[0];
}

/** The pod groups that a policy applies to. */
export function listGovernedGroups(policy: Policy, model: Model): Match<PodGroup>[] {
  return listPodsMatching(policy.subject, model);
}

/** The pod groups whose ports a rule is about. */
export function listRuleDestinations({ policy, direction, rule }: PlacedRule, model: Model): PodGroup[] {
  if (direction === 'ingress') return listGovernedGroups(policy, model).map(({ target }) => target);
  if (rule.peers.length === 0) return model.selectPods({ resource: policy.resource });
  const behindServices = rule.peers
    .filter((peer) => peer.kind === 'service')
    .flatMap((peer) => listServicesNamedBy(peer, policy.resource, model))
    .flatMap((service) => model.listBackends(service));
  return unique([...listPodsPeers(rule.peers).flatMap((peer) => model.selectPods(peer)), ...behindServices]);
}

export function listServicesNamedBy(
  { namespace, service: wanted }: ServicePeer,
  from: Resource,
  model: Model,
): Service[] {
  return model
    .listServicesIn(namespace === undefined ? undefined : [namespace], from)
    .filter((service) =>
      typeof wanted === 'string' ? service.name === wanted : matches(wanted, getServiceLabels(service)) === 'yes',
    );
}
