import { defaultClientFlows } from '../generate/default-clients';
import { PortSet } from '../kubernetes/ports';
import { isPositive, matches, readSelector, type Requirement, type Selector } from '../kubernetes/selector';
import type { Fix } from '../manifests/edits/edit';
import { Field } from '../manifests/field';
import { derivedNode } from '../manifests/nodes';
import { describeResource, nameSpan } from '../manifests/resource';
import { type Listener, type PodGroup } from '../model/endpoints';
import { describeListener } from '../model/listeners';
import type { Model } from '../model/model';
import { allowingRules, describePolicy, podsPeersOf, type Peer } from '../policy/policy';
import { specOf, type PeerSpec } from '../policy/specs';
import { capitalised } from '../util/words';
import { opensPort, restrictingFixes, spanOf, type Opening } from './support/restrict';
import type { Report, Rule } from './support/rule';

interface Server {
  readonly group: PodGroup;
  readonly listener: Listener;
}

export const statusServerExposed: Rule = {
  id: 'status-server-exposed',
  onlyWith: 'pods',
  check: ({ prediction: { pods = [] } }, model) =>
    pods.flatMap((group) =>
      group.listeners
        .filter(({ purpose }) => purpose === 'status')
        .flatMap((listener) =>
          openingsOf({ group, listener }, model).map((each) => reportOn(each, { group, listener }, model)),
        ),
    ),
};

function openingsOf(server: Server, model: Model): Opening[] {
  const { group, listener } = server;
  const policies = model.policiesOn(group).filter(({ doubt }) => !doubt);
  return policies.flatMap((policy) =>
    allowingRules(policy, 'ingress')
      .filter((rule) => opensPort(rule, group, listener.port))
      .flatMap((rule) => {
        const widePeers = rule.peers.filter((peer) => admitsOthers(peer, server, model));
        const isWide = rule.peers.length === 0 || widePeers.length > 0;
        return isWide ? [{ policy, rule, widePeers, ports: PortSet.of(listener.port) }] : [];
      }),
  );
}

function admitsOthers(peer: Peer, server: Server, model: Model): boolean {
  if (peer.kind !== 'pods') return peer.kind === 'addresses';
  const { podSelector } = peer;
  if (podSelector?.requirements.some(({ operator }) => !operator)) return false;
  if (!podSelector?.requirements.some(isPositive)) return true;
  const users = (server.listener.admitAs ?? []).map((spec) =>
    readSelector(Field.root(derivedNode(spec.podSelector ?? {}, peer.field.span))),
  );
  if (users.some(({ requirements }) => requirements.every((wanted) => implies(podSelector, wanted)))) return false;
  // Labels that match nothing here may well be those of jobs that are never in git.
  return model
    .podsSelected(peer)
    .filter((group) => group !== server.group && matches(podSelector, group.labels) === 'yes')
    .some(
      (group) =>
        !model.predictionOf(group.resource)?.isJob &&
        users.every((selector) => matches(selector, group.labels) === 'no'),
    );
}

function implies({ requirements }: Selector, wanted: Requirement): boolean {
  return requirements.some(
    (given) =>
      given.key === wanted.key &&
      (wanted.operator === 'Exists'
        ? isPositive(given)
        : given.operator === wanted.operator && given.values.every((value) => wanted.values.includes(value))),
  );
}

function reportOn(opening: Opening, server: Server, model: Model): Report {
  const { group, listener } = server;
  const who = opening.widePeers.length > 0 ? 'more than the pods of jobs' : 'every pod and every address';
  return {
    severity: !listener.dormant && model.governs(opening.policy, group) === 'yes' ? 'warning' : 'info',
    message: `${capitalised(describePolicy(opening.policy))} opens ${describeListener(listener)} to ${who}. Only jobs report there, and others could flood ${describeResource(group.resource)} with requests.`,
    at: spanOf(opening, group),
    about: String(listener.port),
    exposed: { pods: group, isIsolated: true },
    related: [{ at: nameSpan(group.resource), message: `Its pods listen on port ${listener.port}.` }],
    fixes: () => restrictToJobs(opening, server, model),
  };
}

function restrictToJobs(opening: Opening, { group, listener }: Server, model: Model): Fix[] {
  const admitAs = (listener.admitAs ?? []).flatMap((users) => withinScopeOf(opening, users));
  const [assumed] = defaultClientFlows(group, [listener], model);
  if (!assumed || admitAs.length === 0) return restrictingFixes(opening, model, (served) => served);
  const reporting = { ...assumed, admitAs, need: { ...assumed.need, reason: `Jobs report to ${listener.name}.` } };
  return restrictingFixes(opening, model, (served) => [
    reporting,
    ...served.filter(({ need }) => need.kind !== 'status'),
  ]);
}

/** The fix must not admit the jobs of a namespace that the rule left out. */
function withinScopeOf({ widePeers }: Opening, users: PeerSpec): PeerSpec[] {
  if (widePeers.length === 0) return [users];
  return podsPeersOf(widePeers)
    .filter(({ podSelector }) => !podSelector?.requirements.some(isPositive))
    .map(({ scope }) => ({
      namespaceSelector: typeof scope === 'string' ? undefined : specOf(scope),
      podSelector: users.podSelector,
    }));
}
