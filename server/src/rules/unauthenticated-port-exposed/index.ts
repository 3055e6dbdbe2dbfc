import { getOpeningSpan, opensPort, suggestRestrictingFixes, type WideOpening } from '../../checking/ports/restrict';
import type { Report, Rule } from '../../checking/rule';
import { listDefaultClientFlows, listUnattendedListeners } from '../../generate/demands/default-clients';
import { PortSet } from '../../kubernetes/ports';
import { isPositive } from '../../kubernetes/selector';
import type { Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, getNameSpan } from '../../manifests/resource';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { computeListenerPorts, isUnguarded } from '../../model/ports';
import { findWriter } from '../../policy/dialects';
import { describePolicy, listPodsPeers, type Peer } from '../../policy/policy';
import { makeNamespacesSpec } from '../../policy/specs';
import { computeAccessByDefault, findAdmissions, type AdmittingRule } from '../../reachability/query';
import { isAnyAddress, isInAnyNamespace, STRANGER } from '../../reachability/strangers';
import { groupBy, isDefined, minBy, unique } from '../../util/collections';
import { capitalise } from '../../util/words';
import { describeExposure } from './exposure';
import { reportPublished } from './published';

/**
 * Who gets in, the widest first. Labels keep out nobody who can create a pod, but show that someone chose the callers.
 */
const AUDIENCES = ['addresses', 'pods', 'labelled'] as const;
type Audience = (typeof AUDIENCES)[number];

export const unauthenticatedPortExposed: Rule = {
  id: 'unauthenticated-port-exposed',
  concerns: 'pods',
  *check({ prediction: { pods = [] } }, model) {
    for (const group of pods) {
      const ports = computeListenerPorts(group.listeners.filter(isUnguarded));
      if (ports.isEmpty) continue;
      const admissions = findAdmissions(model, {
        pods: group,
        ports,
        isWanted: (caller) => !!findAudience(caller),
        skipsPeer: isForOneNamespace,
      });
      for (const ofRule of groupBy(admissions, ({ rule }) => rule).values()) yield reportRule(ofRule, group, model);
      yield* reportPublished(group, ports, admissions, model);
      yield* reportLeftOut(group, pods, model);
    }
  },
};

function isForOneNamespace(peer: Peer): boolean {
  return listPodsPeers([peer]).some(({ scope }) => typeof scope === 'string');
}

function findAudience(caller: Endpoint): Audience | undefined {
  if (caller.kind === 'address') return isAnyAddress(caller) ? 'addresses' : undefined;
  if (!isInAnyNamespace(caller)) return undefined;
  return caller.labels.all.length > 0 || caller.accountLabels?.all.length ? 'labelled' : 'pods';
}

function reportRule(admissions: readonly [AdmittingRule, ...AdmittingRule[]], group: PodGroup, model: Model): Report {
  const isLabelled = ({ caller }: AdmittingRule): boolean => findAudience(caller) === 'labelled';
  const isNarrowed = admissions.every(isLabelled);
  const wide = admissions.filter((each) => isLabelled(each) === isNarrowed);
  const rank = ({ caller, access }: AdmittingRule): number =>
    AUDIENCES.findIndex((each) => each === findAudience(caller)) + (access.sure.isEmpty ? AUDIENCES.length : 0);
  const worst = minBy(wide, rank) ?? admissions[0];
  const { policy, rule, peer, access } = worst;
  const { what, harm, listeners, severity, doubts } = describeExposure(group, worst);
  const opening = {
    policy,
    rule,
    widePeers: unique(wide.map((each) => each.peer).filter(isDefined)),
    ports: access.possible,
  };
  const whom = peer ? describeAudience(worst, peer) : describeEveryone(wide);
  return {
    severity: isNarrowed ? 'info' : severity,
    message: `${capitalise(describePolicy(policy))} ${access.sure.isEmpty ? 'may open' : 'opens'} ${what} to ${whom}. ${harm}`,
    at: getOpeningSpan(opening, group),
    about: isNarrowed ? 'labelled pods' : 'strangers',
    doubts,
    exposed: { pods: group, isIsolated: true },
    related: listeners
      .slice(0, 1)
      .map(({ port }) => ({ at: getNameSpan(group.resource), message: `Its pods listen on port ${port}.` })),
    fixes: () => (isNarrowed ? limitToNamespaces(opening, model) : restrictToClients(opening, model)),
  };
}

function describeEveryone(admissions: readonly AdmittingRule[]): string {
  const admits = (audience: Audience): boolean => admissions.some(({ caller }) => findAudience(caller) === audience);
  if (!admits('pods')) return 'every address';
  return admits('addresses') ? 'every pod and every address' : 'every pod of every namespace';
}

function describeAudience({ caller }: AdmittingRule, peer: Peer): string {
  if (caller.kind === 'address') {
    const isWhole = peer.kind !== 'addresses' || peer.blocks.some(({ except }) => except.length === 0);
    return isWhole && !peer.and ? 'every address' : 'every address that it does not except';
  }
  if (findAudience(caller) === 'labelled')
    return `any pod that takes the right ${caller.labels.all.length > 0 ? 'labels' : 'service account'}, in every namespace`;
  const rulesOut = listPodsPeers([peer]).some(
    ({ podSelector, scope, condition }) =>
      condition !== undefined ||
      [podSelector, scope].some((each) => typeof each === 'object' && !each.requirements.every(isPositive)),
  );
  return rulesOut ? 'every pod of every namespace that it does not rule out' : 'every pod of every namespace';
}

/** Reports open pods in a job whose other pods are isolated. A job with no policy at all only gets a hint elsewhere. */
function reportLeftOut(group: PodGroup, siblings: readonly PodGroup[], model: Model): Report[] {
  const ports = computeListenerPorts(group.listeners.filter(isUnguarded));
  const entry = computeAccessByDefault(model, STRANGER, group, ports);
  const isIsolated = (other: PodGroup): boolean =>
    computeAccessByDefault(model, STRANGER, other, PortSet.ALL).access.possible.isEmpty;
  if (entry.access.sure.isEmpty || !siblings.some(isIsolated)) return [];
  const { what, harm } = describeExposure(group, entry);
  return [
    {
      severity: 'info',
      message: `Policies isolate only some pods of the job, and leave ${what} open to every pod of every namespace. ${harm}`,
      at: getNameSpan(group.resource),
      about: `left out of ${describeResource(group.resource)}`,
      restsOnAbsence: true,
      exposed: { pods: group, isIsolated: false },
    },
  ];
}

/** Mends the rule for all the pods of its policy. A port that awaits clients, and has none, keeps the default ones. */
function restrictToClients(opening: WideOpening, model: Model): Fix[] {
  const exposed = model
    .selectPods(opening.policy.subject)
    .flatMap((group) =>
      group.listeners
        .filter((listener) => isUnguarded(listener) && opensPort(opening.rule, group, listener.port))
        .map((listener) => ({ group, listener })),
    );
  const assumed = exposed.flatMap(({ group, listener }) =>
    listUnattendedListeners(group, model.listFlowsAt(group.resource)).includes(listener)
      ? listDefaultClientFlows(group, [listener], model)
      : [],
  );
  const ports = computeListenerPorts(exposed.map(({ listener }) => listener));
  return suggestRestrictingFixes({ ...opening, ports }, model, (served) => [...served, ...assumed]);
}

/** The fix that limits a rule to the namespaces of its labelled pods, if the workspace shows where those are. */
function limitToNamespaces({ policy, widePeers }: WideOpening, model: Model): Fix[] {
  const { resource } = policy;
  const edits = listPodsPeers(widePeers).flatMap((peer) => {
    const { podSelector, condition } = peer;
    const values = unique(model.selectPods({ resource, podSelector, condition }).map(({ namespace }) => namespace));
    if (values.length === 0 || !values.every(isLiteral)) return [];
    return findWriter(policy)?.selectNamespaces(peer, makeNamespacesSpec(values)) ?? [];
  });
  return [{ title: 'Restrict the rule to the namespaces of the pods that it names', edits }];
}
