/** Which names some pods can look up, where a proxy filters their lookups. */
import { some, type Truth } from '../kubernetes/truth';
import type { Doubt } from '../manifests/doubt';
import { listWays, type Flow } from '../model/flows';
import type { Model } from '../model/model';
import {
  describePolicy,
  listAllowingRules,
  takesEveryName,
  type DomainPattern,
  type Policy,
  type PolicyRule,
} from '../policy/policy';
import { capitalise } from '../util/words';
import { listGates, listIsolatingPolicies } from './evaluate';
import type { Gate } from './gate';
import { matchRule } from './matching';
import { matchHost } from './outside-peers';

/** All the rules that admit lookups at one DNS server, of which at least one filters them. */
export interface LookupFilter {
  readonly gate: Gate;
  readonly openings: readonly LookupOpening[];
}

interface LookupOpening {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  readonly isSure: boolean;
}

/**
 * The filters on a lookup, one for each choice among alternative policies. They are for the first DNS server that has
 * any, since a filter that names a server shows that the cluster has it.
 */
export function findLookupFilters(model: Model, lookup: Flow): LookupFilter[] {
  const ways = listWays(lookup).map(({ from, to, ports }) =>
    listGates(model, from, to, 'egress').map((gate) => {
      const openings = gate.policies.flatMap((policy) =>
        listAllowingRules(policy, 'egress').flatMap((rule) => {
          const { sure, possible } = matchRule(gate, rule);
          const isSure = sure.overlaps(ports) && model.governs(policy, gate.subject) === 'yes';
          return possible.overlaps(ports) ? { policy, rule, isSure } : [];
        }),
      );
      return { gate, openings };
    }),
  );
  // The proxy refuses nothing for pods that no policy isolates.
  const isInForce = ({ gate, openings }: LookupFilter): boolean =>
    listIsolatingPolicies(gate).length > 0 && openings.some(({ rule, isSure }) => isSure && rule.lookups);
  return ways.find((way) => way.some(isInForce))?.filter(isInForce) ?? [];
}

/** Whether a filter lets a name through. A rule that admits the same traffic unfiltered lets every name through. */
export function letsThrough({ openings }: LookupFilter, name: string | undefined): Truth {
  return some(openings, ({ rule: { lookups }, isSure }) => {
    const byName = !lookups || lookups.some(takesEveryName) ? 'yes' : matchHost(lookups, name);
    return byName === 'yes' && !isSure ? 'unknown' : byName;
  });
}

export function listPatterns({ openings }: LookupFilter): DomainPattern[] {
  return openings.flatMap(({ rule }) => rule.lookups ?? []);
}

export function doubtFilter(policy: Policy, rule: PolicyRule, what: string, remedy: string): Doubt {
  return { cause: `${capitalise(describePolicy(policy))} filters lookups, and ${what}.`, remedy, at: rule.field.span };
}
