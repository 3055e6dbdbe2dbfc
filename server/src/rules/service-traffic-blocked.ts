import { suggestAdmissionFixes } from '../checking/blocked-flows/admit';
import {
  byDestination,
  defineBlockedFlowRule,
  dropIfPartlyOpen,
  moveToServer,
  UNPROVEN,
  type Blockades,
} from '../checking/blocked-flows/blocked-flow-rule';
import { getCause } from '../checking/blocked-flows/wording';
import { findRulesListing, isOpenToNobody } from '../checking/ports/listed-ports';
import type { Report, Rule } from '../checking/rule';
import { PortSet } from '../kubernetes/ports';
import { getIdentity } from '../manifests/resource';
import { isPodGroup, type PodGroup } from '../model/endpoints';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { isForMetrics, type Service } from '../model/services';
import { findWriter } from '../policy/dialects';
import { describePolicy, takesAllPods } from '../policy/policy';
import { findBlockades, type Blockade } from '../reachability/blockades';
import { listIsolatingPolicies } from '../reachability/evaluate';
import { listBackendsAt } from '../traffic/backends';
import { capitalise } from '../util/words';

export const serviceTrafficBlocked: Rule = {
  ...defineBlockedFlowRule({
    id: 'service-traffic-blocked',
    kind: 'service',
    about(flow) {
      const caller = isPodGroup(flow.from) ? getIdentity(flow.from.resource) : flow.from.id;
      // Replicas that cannot reach each other are one mistake, whichever ports each setting names.
      return `${caller} ${flow.from === flow.to ? flow.to.id : byDestination(flow)}`;
    },
    fixTitle: ({ flow }) => `Allow ${describeEndpoint(flow.from)} to reach ${String(flow.ports)}`,
    refine(found, blockades, model) {
      const report = dropIfPartlyOpen(found, blockades);
      return report && joinShutOutCallers(report, blockades, model);
    },
  }),
  concerns: 'services',
  check: ({ prediction: { services = [] } }, model) =>
    services.flatMap((service) =>
      service.derived || service.ports.length < 2 ? [] : findPortsLeftOut(service, model),
    ),
};

/** Notes on a Service's ports that a policy leaves out while listing others, which may be on purpose. */
function findPortsLeftOut(service: Service, model: Model): Report[] {
  const backends = service.ports
    .filter((port) => !isForMetrics(service, port))
    .flatMap((port) => listBackendsAt(service, port, model));
  return model.listBackends(service).flatMap((group) => {
    const served = backends.filter((backend) => backend.group === group).map(({ ports }) => ports);
    const closed = PortSet.union(served.filter((ports) => isUnreachable(ports, group, model)));
    if (closed.isEmpty) return [];
    const [listing] = findRulesListing(PortSet.union(served), group, model).filter(
      ({ policy }) => !takesAllPods(policy.subject) && model.governs(policy, group) === 'yes',
    );
    if (!listing) return [];
    const { policy, rule } = listing;
    return {
      severity: 'info',
      message: `${capitalise(describePolicy(policy))} opens some ports of Service "${service.name}", and nothing can reach ${describeEndpoint(group)} on ${String(closed)}. If it has callers there, they are locked out.`,
      at: rule.portsAt.keySpan,
      about: `${group.id} ${String(closed)}`,
      related: [{ at: service.resource.root.get('spec', 'ports').keySpan, message: 'The Service offers these ports.' }],
      fixes: () => [
        {
          title: `Add ${String(closed)} to the rule`,
          edits: findWriter(policy)?.addPorts(rule, closed) ?? [],
          tradeOff: UNPROVEN,
        },
      ],
    };
  });
}

/** Whether nobody can reach some ports, and no caller is known. A known caller's own flow says what is wrong. */
function isUnreachable(ports: PortSet, group: PodGroup, model: Model): boolean {
  return (
    listIsolatingPolicies({ policies: model.listPoliciesOn(group), direction: 'ingress' }).length > 0 &&
    isOpenToNobody(ports, group, model) &&
    !isListedForTcp(ports, group, model) &&
    !model.listFlowsAt(group.resource).some((flow) => flow.to === group && flow.ports.overlaps(ports))
  );
}

/** Whether a rule lists the numbers of some UDP ports for TCP, which is a matter for protocol-mismatch. */
function isListedForTcp(ports: PortSet, group: PodGroup, model: Model): boolean {
  return findRulesListing(PortSet.ofEach(ports.ranges('UDP').flat()), group, model).length > 0;
}

/** Moves a caller's report to the server, where it merges with those of the others. */
function joinShutOutCallers(report: Report, blockades: Blockades, model: Model): Report {
  if (!blockades.every((each) => shutsOutOthers(each, model))) return report;
  const [{ flow }] = blockades;
  const title = `Allow the callers of ${describeEndpoint(flow.to)} to reach ${String(flow.ports)}`;
  return {
    ...moveToServer(report, blockades),
    about: byDestination(flow),
    fixes: (all) => suggestAdmissionFixes(title, all, model),
  };
}

function shutsOutOthers(blockade: Blockade, model: Model): boolean {
  const { flow, gate } = blockade;
  if (gate.direction !== 'ingress' || flow.need.isInferred || !isPodGroup(flow.to) || !getCause(blockade).isGeneral)
    return false;
  return model
    .listFlowsAt(flow.to.resource)
    .some(
      (other) =>
        other.need.kind === flow.need.kind &&
        !other.need.isInferred &&
        other.to === flow.to &&
        other.resource !== flow.resource &&
        other.ports.overlaps(flow.ports) &&
        findBlockades(model, other).length > 0,
    );
}
