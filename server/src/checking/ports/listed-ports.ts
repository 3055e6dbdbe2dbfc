/** What the ingress rules on some pods say about a port, whoever the peers are. */
import type { PortSet } from '../../kubernetes/ports';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { listAllowingRules, type Policy, type PolicyRule } from '../../policy/policy';
import { resolvePort } from '../../reachability/matching';

export interface PolicyAndRule {
  readonly policy: Policy;
  readonly rule: PolicyRule;
}

/** The rules that list one of the ports, or may. A rule with no list is not among them. */
export function findRulesListing(ports: PortSet, group: PodGroup, model: Model): PolicyAndRule[] {
  return listIngressRulesOn(group, model).filter(({ rule }) =>
    rule.ports.some((port) => resolvePort(port, group).possible.overlaps(ports)),
  );
}

/** Whether no rule can open any of the ports to anybody. */
export function isOpenToNobody(ports: PortSet, group: PodGroup, model: Model): boolean {
  return (
    model.listPoliciesOn(group).every(({ doubt }) => !doubt) &&
    listIngressRulesOn(group, model).every(({ rule }) => rule.ports.length > 0) &&
    findRulesListing(ports, group, model).length === 0
  );
}

function listIngressRulesOn(group: PodGroup, model: Model): PolicyAndRule[] {
  return model
    .listPoliciesOn(group)
    .flatMap((policy) => listAllowingRules(policy, 'ingress').map((rule) => ({ policy, rule })));
}
