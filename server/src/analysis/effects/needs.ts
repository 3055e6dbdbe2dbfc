/** What a safe fix may open: the flows that the files show, to the peers that they show. */
import { draftRules, getSubject, listOthers } from '../../generate/drafts/rule-drafts';
import { PortSet } from '../../kubernetes/ports';
import type { Resource } from '../../manifests/resource';
import { isPodGroup, type Endpoint, type Pods } from '../../model/endpoints';
import { listWays, type Demand, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { NODES } from '../../model/platform';
import { computeListenerPorts, isUnguarded } from '../../model/ports';
import { lowerPeers } from '../../policy/dialects';
import type { Direction } from '../../policy/policy';
import { opensAllPorts, type PeerSpec } from '../../policy/specs';
import { matchPeers } from '../../reachability/matching';
import { listDnsLookups } from '../../traffic/dns/lookups';
import type { Probe } from './probes';

/**
 * Makes a function that gives the ports which the ends of a probe need between them.
 * @param anchor Any object of the environment.
 * @param model The model before the edit, so that no fix can justify itself.
 */
export function makeNeededPortsFinder(anchor: Resource, model: Model): (probe: Probe) => PortSet {
  const known = { ingress: new Map<Pods, Want[]>(), egress: new Map<Pods, Want[]>() };
  return ({ direction, subject, other }) => {
    const wants =
      known[direction].get(subject.before) ??
      listDemandsOn(subject.before, direction, model).map((demand) => getWant(demand, direction, anchor, model));
    known[direction].set(subject.before, wants);
    const met = wants.filter(({ isMetBy }) => isMetBy(other));
    return PortSet.union(met.map(({ ports }) => (opensAllPorts({ peers: [{}], ports }) ? PortSet.ALL : ports)));
  };
}

interface Want {
  readonly ports: PortSet;
  readonly isMetBy: (other: Probe['other']) => boolean;
}

/** Whom a demand lets a safe fix admit. For a peer that is in no file, the rule that JobNet would generate decides. */
function getWant(demand: Demand, direction: Direction, anchor: Resource, model: Model): Want {
  const domain = direction === 'egress' && demand.to.kind === 'address' ? demand.to.domain : undefined;
  const isNamed = ({ after }: Probe['other']): boolean =>
    domain !== undefined && after.kind === 'address' && after.domain === domain;
  // The addresses that would stand in for a name are the internet, which no safe fix opens.
  if (domain !== undefined && !hasKnownPlace(demand.to)) return { ports: demand.ports, isMetBy: isNamed };
  const peers = listOthers(demand, direction);
  const isStated = direction === 'ingress' && demand.admitAs !== undefined && demand.from.kind === 'pods';
  const assumed = peers.every(isPodGroup) && !isStated ? [] : [isStated ? demand : { ...demand, admitAs: undefined }];
  const rules = draftRules(assumed, direction, model).map(({ peers: specs, subjects: [subject] }) => ({
    subject,
    rule: { peers: lowerPeers(specs, { ...anchor, namespace: subject.namespace }) },
  }));
  return {
    ports: demand.ports,
    isMetBy: ({ before, after: other }) =>
      isNamed({ before, after: other }) ||
      peers.some((peer) => isSameOrHelper(before, peer)) ||
      rules.some(({ subject, rule }) => matchPeers({ model, direction, subject, other, policies: [] }, rule) !== 'no'),
  };
}

function listDemandsOn(subject: Pods, direction: Direction, model: Model): Demand[] {
  // Every pod looks up names, also those that no file shows.
  const lookups = (direction === 'egress' ? listDnsLookups(model.config) : []).flatMap(
    ({ alternatives = [], ...lookup }) => [{}, ...alternatives].map((way) => ({ ...lookup, ...way, from: subject })),
  );
  // Building again makes new resources, so the subject's own may not be the one that the model has.
  const resources = subject.resource ? model.objects.namesakesOf(subject.resource) : [];
  const flows = resources
    .filter(({ file }) => file.path === subject.resource?.file.path)
    .flatMap((resource) => model.listFlowsAt(resource))
    .filter((flow) => isSameOrHelper(subject, getSubject(flow, direction)))
    .flatMap(listWays);
  return [...lookups, ...flows.filter((flow) => isShown(flow, model))];
}

/**
 * Whether an end is the meant group, or a short-lived helper of its job, which a selector for the job may cover too.
 */
function isSameOrHelper(end: Endpoint, meant: Endpoint): boolean {
  if (!isPodGroup(end) || !isPodGroup(meant)) return false;
  const ownerOf = ({ id, role }: typeof end): string => (role === undefined ? id : id.slice(0, -role.length));
  return end.id === meant.id || (end.identity.incidental === true && ownerOf(end) === ownerOf(meant));
}

function isShown(flow: Flow, model: Model): boolean {
  const { from, to, need } = flow;
  const isAssumedScraper = need.kind === 'metrics' && !isPodGroup(from) && !model.config.peers?.scraper;
  const isPlaced = hasKnownPlace(from) && (hasKnownPlace(to) || (to.kind === 'address' && to.domain !== undefined));
  return !isAssumedScraper && isPlaced && !publishesCode(flow.carries ?? flow, model);
}

function hasKnownPlace(end: Endpoint): boolean {
  return end.kind === 'pods' || (end !== NODES && end.ranges.every(({ text }) => !text.endsWith('/0')));
}

/**
 * Whether a flow opens a port that runs code to more than the job, its operator, and callers that ask for it
 * themselves.
 */
function publishesCode(flow: Flow, model: Model): boolean {
  const { from, to, ports, need, resource } = flow;
  if (!isPodGroup(to) || !computeListenerPorts(to.listeners.filter(isUnguarded)).overlaps(ports)) return false;
  if (need.kind === 'job' || (isPodGroup(from) && from.resource === resource)) return false;
  return need.kind !== 'operator' || draftRules([flow], 'ingress', model).some(({ peers }) => peers.some(isAnywhere));
}

function isAnywhere({ namespaceSelector }: PeerSpec): boolean {
  return namespaceSelector !== undefined && Object.keys(namespaceSelector).length === 0;
}
