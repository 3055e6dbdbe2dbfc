/** The rules of policies, as the editor finds them. */
import { matches } from '../kubernetes/selector';
import type { Resource } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { labelsOf, type Service } from '../model/services';
import {
  DIRECTIONS,
  podsPeersOf,
  rulesOf,
  type Direction,
  type Policy,
  type PolicyRule,
  type ServicePeer,
} from '../policy/policy';
import { unique } from '../util/collections';
import { podsMatching, type Match } from './selectable';
import { policiesOf } from './selectors';
import { isAt, subjectsAt, type Place } from './view';

export interface PlacedRule {
  readonly policy: Policy;
  readonly direction: Direction;
  readonly rule: PolicyRule;
}

/** One text may be lowered to several rules, of which the one with the port at the cursor comes first. */
export function ruleAt(place: Place): PlacedRule | undefined {
  const found = subjectsAt(place)
    .flatMap(policiesOf)
    .flatMap((policy) =>
      DIRECTIONS.flatMap((direction) => rulesOf(policy, direction).map((rule) => ({ policy, direction, rule }))),
    )
    .filter(({ rule: { field } }) => !field.node?.derived && isAt(place, field.fullSpan));
  return found.find(({ rule }) => rule.ports.some(({ field }) => isAt(place, field.fullSpan))) ?? found[0];
}

/** The pod groups that a policy applies to. */
export function governedBy(policy: Policy, model: Model): Match<PodGroup>[] {
  return podsMatching(policy.subject, model);
}

/** The pod groups whose ports a rule is about. */
export function destinationsOf({ policy, direction, rule }: PlacedRule, model: Model): PodGroup[] {
  if (direction === 'ingress') return governedBy(policy, model).map(({ target }) => target);
  if (rule.peers.length === 0) return model.podsSelected({ resource: policy.resource });
  const behindServices = rule.peers
    .filter((peer) => peer.kind === 'service')
    .flatMap((peer) => servicesNamedBy(peer, policy.resource, model))
    .flatMap((service) => model.backendsOf(service));
  return unique([...podsPeersOf(rule.peers).flatMap((peer) => model.podsSelected(peer)), ...behindServices]);
}

export function servicesNamedBy({ namespace, service: wanted }: ServicePeer, from: Resource, model: Model): Service[] {
  return model
    .servicesIn(namespace === undefined ? undefined : [namespace], from)
    .filter((service) =>
      typeof wanted === 'string' ? service.name === wanted : matches(wanted, labelsOf(service)) === 'yes',
    );
}
