/** The policies that are there already, and what they mean for new ones. */
import type { PortSet } from '../kubernetes/ports';
import { isPodGroup, type Endpoint, type PodGroup, type Pods } from '../model/endpoints';
import { listWays, type Demand } from '../model/flows';
import type { Model } from '../model/model';
import { listSpecificDenials } from '../policy/denials';
import { DEFAULT_ORDER, DEFAULT_TIER, DIRECTIONS, type Direction, type Policy } from '../policy/policy';
import { evaluateGate, listIsolatingPolicies } from '../reachability/evaluate';
import { unique } from '../util/collections';
import { assumeEnds } from './demands/assumed-ends';
import { getSubject } from './drafts/rule-drafts';
import { isGeneratedFor, readMarker } from './marker';
import type { Scope } from './scope';

/** What one direction of the policies has to admit. */
export type DemandsByDirection = Readonly<Record<Direction, readonly Demand[]>>;

/**
 * The existing policies around a scope, without those generated for it before, so that generating again gives the same.
 */
export class Surroundings {
  constructor(
    private readonly scope: Scope,
    private readonly model: Model,
  ) {}

  isOurs(policy: Pick<Policy, 'resource'>): boolean {
    return isGeneratedFor(policy, this.scope.target, this.scope.namespace);
  }

  /** The policies that are sure to isolate some pods. */
  listIsolatingPolicies(pods: Pods, direction: Direction): Policy[] {
    return listIsolatingPolicies({ policies: this.listPoliciesOn(pods), direction }).filter(
      (policy) => this.model.governs(policy, pods) === 'yes',
    );
  }

  /** The policies on some pods with a specific Deny that comes too late for what a NetworkPolicy admits. */
  listOvertakenPolicies(pods: Pods, direction: Direction): Policy[] {
    const isLater = ({ tier, order }: Policy): boolean =>
      tier.name === DEFAULT_TIER.name ? order > DEFAULT_ORDER : tier.order > DEFAULT_TIER.order;
    return this.listPoliciesOn(pods).filter(
      (policy) => isLater(policy) && listSpecificDenials(policy, direction).some(({ overrides }) => !overrides),
    );
  }

  /** Whether the policies that were generated for another target have a rule for a demand. */
  isGeneratedElsewhere(demand: Demand, direction: Direction): boolean {
    const subject = getSubject(demand, direction);
    const isGenerated = ({ resource }: Policy): boolean => readMarker(resource) !== undefined;
    const policies = isPodGroup(subject) ? this.listIsolatingPolicies(subject, direction).filter(isGenerated) : [];
    return policies.length > 0 && this.admits(policies, demand, direction);
  }

  /**
   * The demands that lack a rule at their far end, since a connection needs one at each end that is isolated.
   * @param isCovered Whether some pods get policies of their own along with these.
   */
  findDemandsLackingFarRules(demands: readonly Demand[], isCovered: (group: PodGroup) => boolean): DemandsByDirection {
    const own = new Set<Endpoint>(this.scope.subjects);
    const lacking = (direction: Direction, among: readonly Demand[]): Demand[] =>
      among.filter((demand) => {
        const far = getSubject(demand, direction);
        if (own.has(far) || !isPodGroup(far) || isCovered(far)) return false;
        return (
          this.listIsolatingPolicies(far, direction).length > 0 &&
          !this.admits(this.listPoliciesOn(far), demand, direction)
        );
      });
    const touching = demands.filter((demand) => DIRECTIONS.some((direction) => own.has(getSubject(demand, direction))));
    const egress = lacking('egress', touching);
    // A caller finds its destination by name, so it needs DNS too.
    const callers = unique(egress.map(({ from }) => from)).filter(isPodGroup);
    const lookups = callers.flatMap((caller) =>
      this.model.listFlowsAt(caller.resource).filter(({ from, need }) => from === caller && need.kind === 'dns'),
    );
    const unresolved = lookups.filter((flow) => listWays(flow).every((way) => lacking('egress', [way]).length > 0));
    return { ingress: lacking('ingress', touching), egress: [...egress, ...unresolved] };
  }

  private listPoliciesOn(pods: Pods): Policy[] {
    return this.model.listPoliciesOn(pods).filter((policy) => !this.isOurs(policy));
  }

  private admits(policies: readonly Policy[], { from, to, ports }: Demand, direction: Direction): boolean {
    const [subject, other] = direction === 'ingress' ? [to, from] : [from, to];
    if (subject.kind === 'address') return true;
    const { model } = this;
    const opens = (end: Endpoint, wanted: PortSet): boolean =>
      evaluateGate({ model, direction, subject, other: end, policies }).sure.covers(wanted);
    if (other.kind === 'address' && direction === 'ingress') return opens(other, ports);
    return assumeEnds(other, ports, subject, model).every((part) => part.ends.every((end) => opens(end, part.ports)));
  }
}
