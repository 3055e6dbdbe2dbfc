/** A rule for domains that admits nothing, because the DNS proxy never sees an answer for the name. */
import { draftRules, toRuleSpec } from '../../generate/drafts/rule-drafts';
import type { Edit, Fix } from '../../manifests/edits/edit';
import { describeEndpoint, type Flow, type FlowKind } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET } from '../../model/platform';
import { findWriter } from '../../policy/dialects';
import { describePolicy, listAllowingRules, type Peer, type Policy, type PolicyRule } from '../../policy/policy';
import type { Blockade } from '../../reachability/blockades';
import { listGates } from '../../reachability/evaluate';
import type { Gate } from '../../reachability/gate';
import { matchRule } from '../../reachability/matching';
import { findLookupFault } from '../../reachability/outside-peers';
import { findDenyingRule } from '../../reachability/reasons';
import { capitalise } from '../../util/words';
import type { Report } from '../rule';
import { describeBlocked, pickWorst } from './wording';

const ONLY_BY_PROXY = 'only works for lookups that pass the DNS proxy, and no rule for these pods sends them there';
const USE_PROXY = 'Send DNS lookups through the DNS proxy';

interface EgressRule {
  readonly policy: Policy;
  readonly rule: PolicyRule;
}

/** Rewrites a report to name the unseen lookups as its cause. Undefined if they are not the cause. */
export function explainUnseenLookups(
  report: Report,
  blockades: readonly [Blockade, ...Blockade[]],
): Report | undefined {
  const worst = pickWorst(blockades);
  const { gate, closed } = worst;
  const idle = findIdleRule(worst);
  if (!idle || findDenyingRule(gate, closed)) return undefined;
  const names = `${capitalise(describePolicy(idle.policy))} admits domains in ${idle.rule.peersAt.key}`;
  const blocked = capitalise(describeBlocked(worst));
  const filter = listEgressRules(gate).find(({ rule }) => rule.filters === 'lookups');
  const message = filter
    ? `${blocked}. ${names}, but the DNS rules of ${describePolicy(filter.policy)} do not let the pods look up ${gate.host ?? ''}.`
    : `${blocked}. ${names}, which ${ONLY_BY_PROXY}.`;
  const title = filter ? 'Let the DNS proxy look up every name' : USE_PROXY;
  return {
    ...report,
    message,
    at: (filter ? filter.rule.portsAt : idle.rule.peersAt).keySpan,
    fixes: () => makeProxyEdits(gate, idle.policy).map((edits): Fix => ({ title, edits })),
  };
}

/** A note on each rule whose domains admit nothing. Where the pods show a download, its blocked flow says more. */
export function noteIdleDomains(policies: readonly Policy[], model: Model): Report[] {
  return policies.flatMap((policy) => {
    const rule = listAllowingRules(policy, 'egress').find(({ peers }) => peers.some(needsProxy));
    const gates = (rule ? model.selectPods(policy.subject) : [])
      .filter((group) => model.governs(policy, group) === 'yes')
      .flatMap((group) => listGates(model, group, INTERNET, 'egress'))
      .filter((gate) => findLookupFault(gate) === 'unfiltered');
    const [gate] = gates;
    if (!rule || !gate || gates.some((each) => findFlows(each, 'download').length > 0)) return [];
    return {
      severity: 'info',
      message: `This admits nothing for ${describeEndpoint(gate.subject)}: it ${ONLY_BY_PROXY}.`,
      at: rule.peersAt.keySpan,
      restsOnAbsence: true,
      fixes: () => makeProxyEdits(gate, policy).map((edits): Fix => ({ title: USE_PROXY, edits })),
    };
  });
}

function needsProxy(peer: Peer): boolean {
  return peer.kind === 'domains' && peer.needsLookupFilter === true;
}

export function findFlows({ model, subject }: Gate, kind: FlowKind): Flow[] {
  const flows = subject.resource ? model.listFlowsAt(subject.resource) : [];
  return flows.filter(({ from, need }) => from === subject && need.kind === kind);
}

/** A rule that could admit the flow if the proxy saw the lookups. */
function findIdleRule({ gate, closed }: Blockade): EgressRule | undefined {
  const trust = (peer: Peer): Peer => (peer.kind === 'domains' ? { ...peer, needsLookupFilter: false } : peer);
  const idle = listEgressRules(gate).find(
    ({ rule }) =>
      rule.peers.some(needsProxy) &&
      matchRule(gate, { ...rule, peers: rule.peers.map(trust) }).possible.overlaps(closed),
  );
  return idle && findLookupFault(gate) ? idle : undefined;
}

/**
 * Ways to send lookups through the proxy. Those that affect only the pods of the policy with the domains come first.
 */
export function makeProxyEdits(gate: Gate, host: Policy): Edit[][] {
  const lookups = findFlows(gate, 'dns');
  const admits = (rule: PolicyRule, { to, ports }: Flow): boolean =>
    matchRule({ ...gate, other: to, host: undefined }, rule).sure.overlaps(ports);
  const inPlace = listEgressRules(gate)
    .filter(({ rule }) => !rule.filters && lookups.some((flow) => admits(rule, flow)))
    .map(({ policy, rule }) => ({ policy, edits: findWriter(policy)?.filterLookups?.(rule) ?? [] }));
  const added = draftRules(lookups, 'egress', gate.model).flatMap(
    (draft) => findWriter(host)?.addRule(host, { ...toRuleSpec(draft), lookups: ['*'] }) ?? [],
  );
  const editsIn = (isHost: boolean): Edit[][] =>
    inPlace.filter(({ policy }) => (policy === host) === isHost).map(({ edits }) => edits);
  return [...editsIn(true), added, ...editsIn(false)].filter(({ length }) => length > 0);
}

function listEgressRules({ policies }: Gate): EgressRule[] {
  return policies.flatMap((policy) => listAllowingRules(policy, 'egress').map((rule) => ({ policy, rule })));
}
