/** The rules of policies, as the editor finds them. */
import type { PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { DIRECTIONS, podsPeersOf, rulesOf, type Direction, type Policy, type PolicyRule } from '../policy/policy';
import { unique } from '../util/collections';
import { podsMatching, type Match } from './selectable';
import { policiesOf } from './selectors';
import { isAt, subjectsAt, type Place } from './view';

export interface PlacedRule {
  readonly policy: Policy;
  readonly direction: Direction;
  readonly rule: PolicyRule;
}

export function ruleAt(place: Place): PlacedRule | undefined {
  return subjectsAt(place)
    .flatMap(policiesOf)
    .flatMap((policy) =>
      DIRECTIONS.flatMap((direction) => rulesOf(policy, direction).map((rule) => ({ policy, direction, rule }))),
    )
    .find(({ rule: { field } }) => !field.node?.derived && isAt(place, field.fullSpan));
}

/** The pod groups that a policy applies to. */
export function governedBy(policy: Policy, model: Model): Match<PodGroup>[] {
  return podsMatching(policy.subject, model);
}

/** The pod groups whose ports a rule is about. */
export function destinationsOf({ policy, direction, rule }: PlacedRule, model: Model): PodGroup[] {
  if (direction === 'ingress') return governedBy(policy, model).map(({ target }) => target);
  if (rule.peers.length === 0) return model.podsSelected({ resource: policy.resource });
  return unique(podsPeersOf(rule.peers).flatMap((peer) => model.podsSelected(peer)));
}
