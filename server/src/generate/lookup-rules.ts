/** A rule for domains admits nothing unless the plugin sees the answers to the lookups of its pods. */
import { groupBy } from '../util/collections';
import { merged, orderedRules, type Section } from './layout';
import type { Needs } from './needs';
import type { RuleDraft } from './rule-drafts';
import { keyOfEnd } from './scope';

/** Services and search paths make many names, so the proxy lets all through. The rules for domains set the limit. */
const EVERY_NAME = ['*'];

/** Each policy with such a rule gets its own rule for DNS, so that the lookups of other pods do not pass the proxy. */
export function addLookupRules(sections: readonly Section[], needs: readonly Needs[]): readonly Section[] {
  if (!sections.some(namesDomains)) return sections;
  const views = needs.map(({ demands, shared }) => {
    const lookups = demands.filter(({ need }) => need.kind === 'dns');
    return { shared, byCaller: groupBy(lookups, ({ from }) => keyOfEnd(from)) };
  });
  return sections.map((section) => {
    if (!namesDomains(section)) return section;
    const drafts = views.flatMap(({ shared, byCaller }) => {
      const lookups = section.selection.pods.flatMap((pods) => byCaller.get(keyOfEnd(pods)) ?? []);
      return merged(orderedRules(lookups, 'egress', shared));
    });
    const proxied = merged(drafts).map((rule) => ({ ...rule, lookups: EVERY_NAME }));
    const others = section.rules.filter((rule) => !proxied.some((each) => replaces(each, rule)));
    return { ...section, rules: [...proxied, ...others] };
  });
}

function namesDomains({ rules }: Section): boolean {
  return rules.some(({ peers }) => peers.some(({ domain }) => domain !== undefined));
}

function replaces(proxied: RuleDraft, { direction, peers, ports }: RuleDraft): boolean {
  const hasPeers = JSON.stringify(proxied.peers) === JSON.stringify(peers);
  return direction === 'egress' && hasPeers && proxied.ports.covers(ports);
}
