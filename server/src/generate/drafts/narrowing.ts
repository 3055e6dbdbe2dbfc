/** Narrows a rule whose selector takes in more pods than need it, where the extra pods are an end of a promise. */
import type { Ban } from '../../config/intent';
import { includes, parseCidrs, withPrefix } from '../../kubernetes/cidr';
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, type LabelMap } from '../../kubernetes/labels';
import { isSameText } from '../../kubernetes/truth';
import { ANY } from '../../manifests/placeholders';
import { describeBan } from '../../model/conflicts';
import { holdsName } from '../../model/domains';
import type { Endpoint, Pods } from '../../model/endpoints';
import { computeBannedPorts, matchEnd, resolveEnds, type ResolvedEnd } from '../../model/ends';
import type { Model } from '../../model/model';
import { makeAddress, makeStandIn } from '../../model/platform';
import type { PeerSpec, SelectorSpec } from '../../policy/specs';
import { evaluateGates, listGates } from '../../reachability/evaluate';
import { ROLES } from '../../reachability/proof/search';
import { placeHost } from '../../traffic/downloads/destinations';
import { isDefined, unique } from '../../util/collections';
import { listOthers, type RuleDraft } from './rule-drafts';

export type Exclusion = NonNullable<SelectorSpec['matchExpressions']>[number];

const EVERYONE: readonly PeerSpec[] = [
  { namespaceSelector: {} },
  { ipBlock: { cidr: '0.0.0.0/0' } },
  { ipBlock: { cidr: '::/0' } },
];

/** Narrows the peers of a rule to keep the promises. `labels` select the pods of the rule's policy. */
export function narrowPeers(written: RuleDraft, labels: LabelMap, model: Model): RuleDraft {
  return (model.config.never ?? []).reduce((rule, ban) => {
    if (!mayBreak(rule, labels, ban, model)) return rule;
    const end = resolveEnds(ban, model.config)[ROLES[rule.direction].other];
    const needed = rule.flows.flatMap((flow) => listOthers(flow, rule.direction));
    const peers = (rule.peers.length > 0 || end.pods ? rule.peers : EVERYONE)
      .map((peer) => (mayTakeIn(peer, rule, ban, model) ? narrowPeer(peer, end, needed) : peer))
      .filter(isDefined);
    // With no peer left, the rule would admit everyone.
    if (peers.length === 0 || peers.every((peer, at) => peer === rule.peers[at])) return rule;
    return { ...rule, peers, assumptions: [...rule.assumptions, `It is narrowed to keep ${describeBan(ban)}.`] };
  }, written);
}

export function mayBreak(rule: RuleDraft, labels: LabelMap, ban: Ban, model: Model): boolean {
  const { direction, subjects, ports, peers } = rule;
  const subject = imagineSelected(subjects[0].namespace, labels);
  const own = resolveEnds(ban, model.config)[ROLES[direction].own];
  return (
    ports.overlaps(computeBannedPorts(ban)) &&
    matchEnd(own, subject, model.objects) !== 'no' &&
    (peers.length > 0 ? peers : EVERYONE).some((peer) => mayTakeIn(peer, rule, ban, model)) &&
    !(direction === 'egress' && isStoppedOnArrival(subject, rule, ban, model))
  );
}

function mayTakeIn(peer: PeerSpec, { direction, subjects }: RuleDraft, ban: Ban, model: Model): boolean {
  const end = resolveEnds(ban, model.config)[ROLES[direction].other];
  const { ipBlock, domain, namespaceSelector, podSelector } = peer;
  if (ipBlock?.cidr.endsWith('/0') && domain !== undefined) return mayLeadTo(domain, end, model);
  if (ipBlock) {
    const [block, holes] = [parseCidrs([ipBlock.cidr]), parseCidrs(ipBlock.except ?? [])];
    const ranges = end.ranges.filter((range) => !holes.some((hole) => includes(hole, range)));
    const takesDomains = end.domains.length > 0 && ipBlock.cidr.endsWith('/0');
    return takesDomains || matchEnd({ ...end, ranges }, makeAddress('', block), model.objects, domain) !== 'no';
  }
  if (!namespaceSelector && !podSelector) return end.isAnything;
  return listNamespaces(namespaceSelector, subjects[0].namespace).some(
    (namespace) =>
      !(ban.acrossNamespaces && namespace === subjects[0].namespace) &&
      matchEnd(end, imaginePeer(namespace, peer, end), model.objects) !== 'no',
  );
}

/**
 * Whether a domain may lead to an end. A rule for it admits all its addresses, and no exception to a range narrows it.
 */
function mayLeadTo(domain: string, end: ResolvedEnd, model: Model): boolean {
  if (end.domains.some((banned) => holdsName(domain, banned))) return true;
  return matchEnd(end, placeHost('', domain, model), model.objects) !== 'no';
}

/** Whether a promise's namespaces refuse a caller, so that a rule that lets it out breaks nothing. */
function isStoppedOnArrival(caller: Pods, { ports }: RuleDraft, ban: Ban, model: Model): boolean {
  const { to } = resolveEnds(ban, model.config);
  if ((to.pods?.namespace ?? to.pods?.namespaceLabels) === undefined) return false;
  const names = unique([...model.objects.ofType('Namespace').map(({ name }) => name), ...model.listPodNamespaces()]);
  const targets = names
    .filter((name) => !(ban.acrossNamespaces && name === caller.namespace))
    .map((name) => imagineSelected(name, to.pods?.labels ?? {}))
    .filter((target) => matchEnd(to, target, model.objects) !== 'no');
  const forbidden = ports.intersect(computeBannedPorts(ban));
  // The policies of the caller's own namespace may be among those that are being written.
  return (
    (targets.length > 0 || ban.acrossNamespaces === true) &&
    targets.every(
      (target) =>
        target.namespace !== caller.namespace &&
        !evaluateGates(listGates(model, caller, target, 'ingress')).possible.overlaps(forbidden),
    )
  );
}

/** A peer without what an end takes in. Undefined if nothing is left of it. */
function narrowPeer(peer: PeerSpec, end: ResolvedEnd, needed: readonly Endpoint[]): PeerSpec | undefined {
  const { ipBlock, podSelector, namespaceSelector } = peer;
  if (ipBlock) {
    const [block] = parseCidrs([ipBlock.cidr]);
    if (!block || end.isAnything) return peer;
    if (end.ranges.some((range) => includes(range, block))) return undefined;
    const holes = end.ranges.filter((range) => includes(block, range)).map(withPrefix);
    const except = unique([...(ipBlock.except ?? []), ...holes]);
    return holes.length > 0 ? { ...peer, ipBlock: { ...ipBlock, except } } : peer;
  }
  const pods = needed.filter((each) => each.kind === 'pods');
  const byLabel = findExclusion(end.pods?.labels, pods);
  if (byLabel) return { ...peer, podSelector: excludeFromSelector(podSelector, byLabel) };
  if (!namespaceSelector || listNamespaces(namespaceSelector, ANY)[0] !== ANY) return peer;
  const { namespace, namespaceLabels = {} } = end.pods ?? {};
  const [[key, value] = []] = Object.entries(namespace ? { [NAMESPACE_NAME_LABEL]: namespace } : namespaceLabels);
  if (key === undefined || value === undefined) return peer;
  return {
    ...peer,
    namespaceSelector: excludeFromSelector(namespaceSelector, { key, operator: 'NotIn', values: [value] }),
  };
}

/** A requirement that excludes one of a promise's labels which none of the pods has. */
export function findExclusion(labels: LabelMap | undefined, pods: readonly Pods[]): Exclusion | undefined {
  const [key, value] =
    Object.entries(labels ?? {}).find(([key, value]) =>
      pods.every((each) => isSameText(each.labels.get(key)?.value ?? '', value) === 'no'),
    ) ?? [];
  return key === undefined || value === undefined ? undefined : { key, operator: 'NotIn', values: [value] };
}

export function excludeFromSelector(selector: SelectorSpec | undefined, exclusion: Exclusion): SelectorSpec {
  return { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), exclusion] };
}

/** The names that a selector lists, or else a placeholder. */
function listNamespaces(selector: SelectorSpec | undefined, own: string): readonly string[] {
  if (!selector) return [own];
  const listed = selector.matchExpressions?.find(
    ({ key, operator }) => key === NAMESPACE_NAME_LABEL && operator === 'In',
  );
  return listed?.values ?? [selector.matchLabels?.[NAMESPACE_NAME_LABEL] ?? ANY];
}

function imagineSelected(namespace: string, labels: LabelMap): Pods {
  return makeStandIn('', namespace, Labels.UNKNOWN.with(makeAddedLabels('a selector', labels)));
}

/** The pods that a peer stands for. A key that excludes the value that `end` asks for counts as absent. */
function imaginePeer(
  namespace: string,
  { podSelector = {}, namespaceSelector = {} }: PeerSpec,
  end: ResolvedEnd,
): Pods {
  const { labels = {}, namespaceLabels, namespace: name = '' } = end.pods ?? {};
  const labelsOf = ({ matchLabels = {}, matchExpressions = [] }: SelectorSpec, asked: LabelMap): Labels =>
    Labels.NONE.with(makeAddedLabels('a selector', matchLabels)).withOthersBut(
      matchExpressions.flatMap(({ key, operator, values }) =>
        operator === 'NotIn' && values?.includes(asked[key] ?? '') ? key : [],
      ),
    );
  const pods = makeStandIn('', namespace, labelsOf(podSelector, labels));
  const asked = { ...namespaceLabels, [NAMESPACE_NAME_LABEL]: name };
  return namespace === ANY ? { ...pods, namespaceLabels: labelsOf(namespaceSelector, asked) } : pods;
}
