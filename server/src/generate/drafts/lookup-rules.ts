/** A rule for domains admits nothing unless the plugin sees the answers to the lookups of its pods. */
import { groupBy } from '../../util/collections';
import type { Needs } from '../demands/needs';
import { makeEndKey } from '../scope';
import { draftOrderedRules, mergeRules, type PolicyContents } from './policy-contents';
import type { RuleDraft } from './rule-drafts';

/**
 * The DNS proxy lets every name through, as Services and search paths make many. The rules for domains set the limit.
 */
const EVERY_NAME = ['*'];

/** Gives each policy with domains its own rule for DNS, so that the lookups of other pods do not pass the proxy. */
export function addLookupRules(
  contents: readonly PolicyContents[],
  needs: readonly Needs[],
): readonly PolicyContents[] {
  if (!contents.some(namesDomains)) return contents;
  const views = needs.map(({ demands, shared }) => {
    const lookups = demands.filter(({ need }) => need.kind === 'dns');
    return { shared, byCaller: groupBy(lookups, ({ from }) => makeEndKey(from)) };
  });
  return contents.map((policy) => {
    if (!namesDomains(policy)) return policy;
    const drafts = views.flatMap(({ shared, byCaller }) => {
      const lookups = policy.selection.pods.flatMap((pods) => byCaller.get(makeEndKey(pods)) ?? []);
      return mergeRules(draftOrderedRules(lookups, 'egress', shared));
    });
    const proxied = mergeRules(drafts).map((rule) => ({ ...rule, lookups: EVERY_NAME }));
    const others = policy.rules.filter((rule) => !proxied.some((each) => replaces(each, rule)));
    return { ...policy, rules: [...proxied, ...others] };
  });
}

function namesDomains({ rules }: PolicyContents): boolean {
  return rules.some(({ peers }) => peers.some(({ domain }) => domain !== undefined));
}

function replaces(proxied: RuleDraft, { direction, peers, ports }: RuleDraft): boolean {
  const hasPeers = JSON.stringify(proxied.peers) === JSON.stringify(peers);
  return direction === 'egress' && hasPeers && proxied.ports.covers(ports);
}
