/** A rule for domains admits nothing unless the plugin sees the answers to the lookups of its pods. */
import { groupBy } from '../../util/collections';
import type { Needs } from '../demands/needs';
import { makeKeyOfEnd } from '../scope';
import { draftOrderedRules, mergeRules, type PolicyContents } from './policy-contents';
import type { RuleDraft } from './rule-drafts';

/**
 * The DNS proxy lets every name through, as Services and search paths make many. The rules for domains set the limit.
 */
const EVERY_NAME = ['*'];

/** Gives each policy with domains its own rule for DNS, so that the lookups of other pods do not pass the proxy. */
export function addLookupRules(
  sections: readonly PolicyContents[],
  needs: readonly Needs[],
): readonly PolicyContents[] {
  if (!sections.some(namesDomains)) return sections;
  const views = needs.map(({ demands, shared }) => {
    const lookups = demands.filter(({ need }) => need.kind === 'dns');
    return { shared, byCaller: groupBy(lookups, ({ from }) => makeKeyOfEnd(from)) };
  });
  return sections.map((section) => {
    if (!namesDomains(section)) return section;
    const drafts = views.flatMap(({ shared, byCaller }) => {
      const lookups = section.selection.pods.flatMap((pods) => byCaller.get(makeKeyOfEnd(pods)) ?? []);
      return mergeRules(draftOrderedRules(lookups, 'egress', shared));
    });
    const proxied = mergeRules(drafts).map((rule) => ({ ...rule, lookups: EVERY_NAME }));
    const others = section.rules.filter((rule) => !proxied.some((each) => replaces(each, rule)));
    return { ...section, rules: [...proxied, ...others] };
  });
}

function namesDomains({ rules }: PolicyContents): boolean {
  return rules.some(({ peers }) => peers.some(({ domain }) => domain !== undefined));
}

function replaces(proxied: RuleDraft, { direction, peers, ports }: RuleDraft): boolean {
  const hasPeers = JSON.stringify(proxied.peers) === JSON.stringify(peers);
  return direction === 'egress' && hasPeers && proxied.ports.covers(ports);
}
