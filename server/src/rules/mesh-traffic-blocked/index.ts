import { defineBlockedFlowRule } from '../../checking/blocked-flows/blocked-flow-rule';
import type { Report, Rule } from '../../checking/rule';
import { PortSet } from '../../kubernetes/ports';
import { getNameSpan } from '../../manifests/resource';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import { describeEndpoint } from '../../model/flows';
import { findTunnelPortBetween } from '../../model/mesh';
import type { Model } from '../../model/model';
import { findWriter } from '../../policy/dialects';
import {
  describePolicy,
  DIRECTIONS,
  listAllowingRules,
  listPodsPeers,
  type Direction,
  type Policy,
  type PolicyRule,
} from '../../policy/policy';
import { findBlockades, type Blockade } from '../../reachability/blockades';
import { evaluateGates, listGates } from '../../reachability/evaluate';
import { capitalise } from '../../util/words';
import { reportPlainTextCalls } from './plain-text-calls';

const ID = 'mesh-traffic-blocked';
const TUNNEL = 'tunnel';

/** Reports the flows that every pod of the mesh needs, such as those to its control plane. */
const shared = defineBlockedFlowRule({
  id: ID,
  kind: 'mesh',
  fixTitle: ({ flow: { from, to, ports } }) =>
    `Add the mesh rule for ${describeEndpoint(isPodGroup(from) ? to : from)} on ${String(ports)}`,
});

const throughTunnel = defineBlockedFlowRule({
  id: ID,
  kind: 'mesh',
  about: () => TUNNEL,
  fixTitle: ({ flow }) => `Add the mesh rule for the tunnel on ${String(flow.ports)}`,
  refine: (report, [{ flow }]) => ({ ...report, message: `${report.message} ${flow.need.reason}` }),
});

export const meshTrafficBlocked: Rule = {
  id: ID,
  blocked: {
    kind: 'mesh',
    *report(blockades, model) {
      // When the port that was asked for is closed too, the rule for that flow reports it.
      const isAlone = ({ flow: { carries, to } }: Blockade): boolean =>
        !!carries && (carries.to !== to || findBlockades(model, carries).length === 0);
      yield* (
        shared.blocked?.report(
          blockades.filter(({ flow }) => !flow.carries),
          model,
        ) ?? []
      );
      yield* throughTunnel.blocked?.report(blockades.filter(isAlone), model) ?? [];
    },
  },
  check: ({ resource, prediction: { pods, policies = [] } }, model) => [
    ...(pods?.some(({ mesh }) => mesh) ? reportPlainTextCalls(resource, model) : []),
    ...policies
      .filter(({ doubt, createdBy }) => !doubt && createdBy === undefined)
      .flatMap((policy) => DIRECTIONS.flatMap((direction) => [...reportRulesWithoutTunnel(policy, direction, model)])),
  ],
};

/** Reports the rules that leave out the tunnel. A rule shows that its peers are meant to connect, even with no flow. */
function* reportRulesWithoutTunnel(policy: Policy, direction: Direction, model: Model): Iterable<Report> {
  const limited = listAllowingRules(policy, direction).filter(({ ports }) =>
    ports.some(({ protocol }) => protocol === 'TCP'),
  );
  if (limited.length === 0 || !model.admission.hasTunnels()) return;
  const subject = model
    .selectPods(policy.subject)
    .find((group) => group.mesh && model.governs(policy, group) === 'yes');
  if (!subject) return;
  for (const rule of limited) {
    const peer = listPeers(rule, policy, direction, model).find((other) => {
      const [from, to] = direction === 'ingress' ? [other, subject] : [subject, other];
      const port = other === subject ? undefined : findTunnelPortBetween(from, to);
      return port !== undefined && !evaluateGates(listGates(model, from, to, direction)).possible.has(port);
    });
    if (!peer?.mesh) continue;
    const [{ name, tunnelPort: port, cause }, ports] = [peer.mesh, rule.portsAt];
    yield {
      severity: rule.peers.length === 0 && isForOutsiders(subject, rule, model) ? 'info' : 'warning',
      message: `${capitalise(describePolicy(policy))} does not open port ${port}, so this rule admits no traffic between ${describeEndpoint(peer)} and ${describeEndpoint(subject)}. ${name} carries traffic between pods of the mesh on that port, whatever port they ask for.`,
      at: ports.keySpan,
      about: TUNNEL,
      related: [
        { at: cause, message: 'This puts the pods in the mesh.' },
        { at: getNameSpan(peer.resource), message: 'The rule is for these pods.' },
      ],
      fixes: () => [
        {
          title: `Add the mesh rule for the tunnel on ${String(PortSet.of(port))}`,
          edits: findWriter(policy)?.addPorts(rule, PortSet.of(port)) ?? [],
        },
      ],
    };
  }
}

/**
 * The groups that a rule is for. With no peers, that is the neighbours for ingress, and usually the outside for egress.
 */
function listPeers(
  { peers }: PolicyRule,
  { resource, subject }: Policy,
  direction: Direction,
  model: Model,
): PodGroup[] {
  if (peers.length === 0) return direction === 'ingress' ? model.selectPods({ resource, scope: subject.scope }) : [];
  return listPodsPeers(peers).flatMap((peer) => {
    const isEverywhere = typeof peer.scope !== 'string' && peer.scope.requirements.length === 0 && !peer.podSelector;
    if (direction === 'egress' && isEverywhere) return [];
    return model.selectPods(peer).filter((group) => model.selects(peer, group) === 'yes');
  });
}

/**
 * Whether a rule may be for the API server or a scraper, which call from outside the mesh on the port that it names.
 */
function isForOutsiders(subject: PodGroup, { ports }: PolicyRule, model: Model): boolean {
  const served = model
    .listServices(subject)
    .filter(
      (service) =>
        model.admission.listWebhooksCalling(service).length > 0 ||
        service.ports.some(({ name }) => name?.includes('metrics')),
    );
  return served.length > 0 || ports.some(({ name }) => name?.includes('metrics'));
}
