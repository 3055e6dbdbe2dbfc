import { getOpeningSpan, suggestRestrictingFixes, type WideOpening } from '../checking/ports/restrict';
import type { Report, Rule } from '../checking/rule';
import { listDefaultClientFlows } from '../generate/demands/default-clients';
import { PortSet } from '../kubernetes/ports';
import { isPositive, matches, readSelector } from '../kubernetes/selector';
import type { Fix } from '../manifests/edits/edit';
import { Field } from '../manifests/field';
import { deriveNode } from '../manifests/nodes';
import { describeResource, getNameSpan } from '../manifests/resource';
import { isPodGroup, type Endpoint, type Listener, type PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { describeListener } from '../model/ports';
import { describePolicy, listPodsPeers, takesAllPods, type Peer } from '../policy/policy';
import { toSelectorSpec, type PeerSpec } from '../policy/specs';
import { findAdmissions, type AdmittingRule } from '../reachability/query';
import { STRANGER } from '../reachability/strangers';
import { groupBy, isDefined, unique } from '../util/collections';
import { capitalise } from '../util/words';

interface Server {
  readonly group: PodGroup;
  readonly listener: Listener;
}

export const statusServerExposed: Rule = {
  id: 'status-server-exposed',
  concerns: 'pods',
  check: ({ prediction: { pods = [] } }, model) =>
    pods.flatMap((group) =>
      group.listeners
        .filter(({ purpose }) => purpose === 'status')
        .flatMap((listener) => {
          const server = { group, listener };
          const byRule = groupBy(findOthersAdmitted(server, model), ({ rule }) => rule);
          return Array.from(byRule.values(), (admissions) => reportAdmittingRules(admissions, server, model));
        }),
    ),
};

function findOthersAdmitted({ group, listener }: Server, model: Model): AdmittingRule[] {
  const users = (listener.admitAs ?? []).map((spec) =>
    readSelector(Field.root(deriveNode(spec.podSelector ?? {}, group.resource.root.span))),
  );
  const isWanted = (caller: Endpoint): boolean => {
    if (caller.kind === 'address') return true;
    // Labels that match nothing here may well be those of jobs that are never in git.
    if (!isPodGroup(caller)) return caller.labels.all.length === 0;
    const isJob = model.findPrediction(caller.resource)?.isJob === true;
    return caller !== group && !isJob && users.every((selector) => matches(selector, caller.labels) === 'no');
  };
  // A peer that takes whole namespaces is too wide whatever they hold.
  const knownCallers = (peer: Peer): PodGroup[] =>
    peer.kind === 'pods' && !takesAllPods(peer) ? model.selectPods(peer) : [];
  return findAdmissions(model, { pods: group, ports: PortSet.of(listener.port), isWanted, knownCallers });
}

function reportAdmittingRules(
  admissions: readonly [AdmittingRule, ...AdmittingRule[]],
  server: Server,
  model: Model,
): Report {
  const { group, listener } = server;
  const { policy, rule, access, doubts } = admissions.find((each) => !each.access.sure.isEmpty) ?? admissions[0];
  const widePeers = unique(admissions.map(({ peer }) => peer).filter(isDefined));
  const opening = { policy, rule, widePeers, ports: PortSet.of(listener.port) };
  const isOpenToAll = widePeers.length === 0 && admissions.some(({ caller }) => caller === STRANGER);
  const who = isOpenToAll ? 'every pod and every address' : 'more than the pods of jobs';
  const isSure = !access.sure.isEmpty;
  return {
    severity: !listener.dormant && (isSure || doubts.length > 0) ? 'warning' : 'info',
    message: `${capitalise(describePolicy(policy))} ${isSure ? 'opens' : 'may open'} ${describeListener(listener)} to ${who}. Only jobs report there, and others could flood ${describeResource(group.resource)} with requests.`,
    at: getOpeningSpan(opening, group),
    about: String(listener.port),
    doubts,
    exposed: { pods: group, isIsolated: true },
    related: [{ at: getNameSpan(group.resource), message: `Its pods listen on port ${listener.port}.` }],
    fixes: () => restrictToJobs(opening, server, model),
  };
}

function restrictToJobs(opening: WideOpening, { group, listener }: Server, model: Model): Fix[] {
  const admitAs = (listener.admitAs ?? []).flatMap((users) => listUsersWithinScope(opening, users));
  const [assumed] = listDefaultClientFlows(group, [listener], model);
  if (!assumed || admitAs.length === 0) return suggestRestrictingFixes(opening, model, (served) => served);
  const reporting = { ...assumed, admitAs, need: { ...assumed.need, reason: `Jobs report to ${listener.name}.` } };
  return suggestRestrictingFixes(opening, model, (served) => [
    reporting,
    ...served.filter(({ need }) => need.kind !== 'status'),
  ]);
}

/** The status server's users within a rule's scope. The fix must not admit the jobs of a namespace that it left out. */
function listUsersWithinScope({ widePeers }: WideOpening, users: PeerSpec): PeerSpec[] {
  if (widePeers.length === 0) return [users];
  return listPodsPeers(widePeers)
    .filter(({ podSelector }) => !podSelector?.requirements.some(isPositive))
    .map(({ scope }) => ({
      namespaceSelector: typeof scope === 'string' ? undefined : toSelectorSpec(scope),
      podSelector: users.podSelector,
    }));
}
