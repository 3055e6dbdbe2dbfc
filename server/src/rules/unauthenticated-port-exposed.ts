import { defaultClientFlows, unattended } from '../generate/default-clients';
import { NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import { isPositive } from '../kubernetes/selector';
import type { Fix } from '../manifests/edits/edit';
import { isLiteral } from '../manifests/placeholders';
import { describeResource, nameSpan } from '../manifests/resource';
import { type Endpoint, type Listener, type PodGroup } from '../model/endpoints';
import { describeListener, isUnguarded, listenerPorts } from '../model/listeners';
import type { Model } from '../model/model';
import { allowingRules, describePolicy, podsPeersOf, type Peer, type Policy, type PolicyRule } from '../policy/policy';
import { namespacesSpec } from '../policy/specs';
import { verdictOn } from '../reachability/access';
import { accessBetween, gatesOf, sideAccess } from '../reachability/evaluate';
import { imagineAddresses, imagineSelected } from '../reachability/witnesses';
import { unique, uniqueBy } from '../util/collections';
import { capitalised, listed } from '../util/words';
import { opensPort, restrictingFixes, spanOf, type Opening } from './support/restrict';
import type { Report, Rule } from './support/rule';

/** Who gets in through a peer that no namespace and no address range limits. The widest comes first. */
const AUDIENCES = {
  everyone: 'every pod and every address',
  addresses: 'every address',
  pods: 'every pod of every namespace',
  labelled: 'any pod that takes the right labels, in every namespace',
};
type Audience = keyof typeof AUDIENCES;

interface Exposed {
  readonly group: PodGroup;
  readonly listener: Listener;
}

export const unauthenticatedPortExposed: Rule = {
  id: 'unauthenticated-port-exposed',
  check: ({ prediction: { policies = [], pods = [] } }, model) => [
    ...policies
      .filter(({ doubt }) => !doubt)
      .flatMap((policy) => allowingRules(policy, 'ingress').flatMap((rule) => reportOn(policy, rule, model) ?? [])),
    ...pods.flatMap((group) => (group.listeners.some(isUnguarded) ? behindBalancers(group, model) : [])),
  ],
};

/** A rule for the addresses of nodes looks narrow, and yet admits whoever a load balancer lets in. */
function behindBalancers(group: PodGroup, model: Model): Report[] {
  const unguarded = listenerPorts(group.listeners.filter(isUnguarded));
  return model
    .flowsAt(group.resource)
    .filter(({ from, to, need }) => to === group && need.kind === 'client' && isAnywhere(from))
    .filter(
      ({ from, ports }) =>
        unguarded.overlaps(ports) && verdictOn(accessBetween(model, from, group), ports) === 'unknown',
    )
    .map(({ evidence }) => ({
      severity: 'info',
      message: `This may let any address run code in ${describeResource(group.resource)}, because policies can see a node in place of the client. Set loadBalancerSourceRanges, or turn on authentication.`,
      at: evidence,
      about: 'load balancer',
    }));
}

function isAnywhere(endpoint: Endpoint): boolean {
  return endpoint.kind === 'address' && endpoint.admittedAs.length === 0;
}

function reportOn(policy: Policy, rule: PolicyRule, model: Model): Report | undefined {
  const audience = widestAudience(rule);
  if (!audience) return undefined;
  const exposed = exposedBy(policy, rule, model);
  const worst = exposed.find((each) => isCertain(each, policy, audience, model));
  const { group } = worst ?? exposed[0] ?? {};
  if (!group) return undefined;

  const isNarrowed = audience === 'labelled';
  const widePeers = rule.peers.filter((peer) => {
    const own = audienceOf(peer);
    return isNarrowed ? own === audience : own !== undefined && own !== 'labelled';
  });
  const hasExceptions =
    audience === 'addresses' &&
    widePeers.every((peer) => peer.kind !== 'addresses' || peer.blocks.some(({ except }) => except.length > 0));
  const whom = hasExceptions ? 'every address that it does not except' : AUDIENCES[audience];
  const ports = listenerPorts(exposed.map(({ listener }) => listener));
  const opening = { policy, rule, widePeers, ports };
  const own = exposed.filter((each) => each.group === group).map(({ listener }) => listener);
  const what = listed(own.map(describeListener));
  const guard = own.some(({ mayBeAuthenticated }) => mayBeAuthenticated)
    ? 'Unless something that the files do not show turns on authentication,'
    : 'No authentication covers that, so';
  return {
    severity: worst && !isNarrowed ? 'warning' : 'info',
    message: `${capitalised(describePolicy(policy))} opens ${what} of ${describeResource(group.resource)} to ${whom}. ${guard} whoever connects can run code in the job.`,
    at: spanOf(opening, group),
    about: isNarrowed ? 'labelled pods' : 'strangers',
    exposed: { pods: group, isIsolated: true },
    related: uniqueBy(exposed, (each) => each.group.resource).map((each) => ({
      at: nameSpan(each.group.resource),
      message: `Its pods listen on port ${each.listener.port}.`,
    })),
    fixes: () => (isNarrowed ? limitToNamespaces(opening, model) : restrictToClients(opening, exposed, model)),
  };
}

function widestAudience({ peers }: PolicyRule): Audience | undefined {
  if (peers.length === 0) return 'everyone';
  const audiences = peers.map(audienceOf);
  return (['addresses', 'pods', 'labelled'] as const).find((audience) => audiences.includes(audience));
}

function audienceOf(peer: Peer): Audience | undefined {
  if (peer.kind === 'addresses')
    return peer.blocks.some(({ cidr }) => cidr.text.endsWith('/0')) ? 'addresses' : undefined;
  if (peer.kind !== 'pods' || typeof peer.scope === 'string' || peer.condition) return undefined;
  const { podSelector, scope } = peer;
  const isEverywhere = scope.requirements.every(
    ({ key, operator }) => key === NAMESPACE_NAME_LABEL && operator === 'Exists',
  );
  if (!isEverywhere) return undefined;
  return podSelector?.requirements.some(isPositive) ? 'labelled' : 'pods';
}

function exposedBy(policy: Policy, rule: PolicyRule, model: Model): Exposed[] {
  return model
    .podsSelected(policy.subject)
    .flatMap((group) =>
      group.listeners
        .filter((listener) => isUnguarded(listener) && opensPort(rule, group, listener.port))
        .map((listener) => ({ group, listener })),
    );
}

/** Another policy may close again what the rule opens. */
function isCertain({ group, listener }: Exposed, policy: Policy, audience: Audience, model: Model): boolean {
  if (listener.mayBeAuthenticated || model.governs(policy, group) !== 'yes') return false;
  const strangers = [...(audience === 'pods' ? [] : imagineAddresses([policy])), imagineSelected({})[0]];
  const getsIn = (stranger: Endpoint): boolean =>
    sideAccess(gatesOf(model, stranger, group, 'ingress')).sure.has(listener.port);
  return audience === 'labelled' || strangers.some(getsIn);
}

/** A port that awaits clients, when the workspace shows none, stays open to the default ones. */
function restrictToClients(opening: Opening, exposed: readonly Exposed[], model: Model): Fix[] {
  const assumed = exposed.flatMap(({ group, listener }) =>
    unattended(group, model.flowsAt(group.resource)).includes(listener)
      ? defaultClientFlows(group, [listener], model)
      : [],
  );
  return restrictingFixes(opening, model, (served) => [...served, ...assumed]);
}

/** Only when the workspace shows where the labelled pods are. */
function limitToNamespaces({ policy: { resource, writer }, widePeers }: Opening, model: Model): Fix[] {
  const edits = podsPeersOf(widePeers).flatMap((peer) => {
    const values = unique(
      model.podsSelected({ resource, podSelector: peer.podSelector }).map(({ namespace }) => namespace),
    );
    if (values.length === 0 || !values.every(isLiteral)) return [];
    return writer?.selectNamespaces(peer, namespacesSpec(values)) ?? [];
  });
  return [{ title: 'Restrict the rule to the namespaces of the pods that it names', edits }];
}
