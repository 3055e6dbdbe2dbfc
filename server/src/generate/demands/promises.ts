/** Keeps generated policies from breaking a promise, and says which needs go without a rule for that. */
import type { Ban } from '../../config/intent';
import { PortSet } from '../../kubernetes/ports';
import { describeBan, findConflicts } from '../../model/conflicts';
import { computeBannedPorts, resolveEnds } from '../../model/ends';
import { describeEndpoint, type Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { ROLES } from '../../reachability/proof/search';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { findExclusion, mayBreak, narrowPeers, type Exclusion } from '../drafts/narrowing';
import type { PolicyContents } from '../drafts/policy-contents';
import type { RuleDraft } from '../drafts/rule-drafts';
import type { PodSelection } from '../drafts/selectors';
import type { GuardedDemands } from './exposure';

/** Takes out the needs that a promise forbids outright. */
export function withoutConflicts(demands: readonly Demand[], model: Model): GuardedDemands {
  if (!model.config.never) return { demands, notes: [] };
  const notes: string[] = [];
  const kept = demands.flatMap((demand) => {
    const bans = findConflicts(demand, model);
    const ports = demand.ports.subtract(PortSet.union(bans.map(computeBannedPorts)));
    notes.push(...bans.map((ban) => describeConflict(demand, ban, 'It conflicts with')));
    return bans.length === 0 ? demand : ports.isEmpty ? [] : { ...demand, ports };
  });
  return { demands: kept, notes: unique(notes) };
}

/** Narrows policies so that they break no promise. `models` are those of the environments that they will apply in. */
export function keepPromises(
  contents: readonly PolicyContents[],
  models: readonly Model[],
): { contents: readonly PolicyContents[]; notes: string[] } {
  if (!models.some(({ config }) => config.never)) return { contents, notes: [] };
  const notes: string[] = [];
  const kept = contents.flatMap((policy): PolicyContents[] => {
    const { selection } = policy;
    const narrowed = policy.rules.map((rule) =>
      models.reduce<Narrowed>((each, model) => narrowRule(each, selection, model), { rule, excluded: [], notes: [] }),
    );
    notes.push(...narrowed.flatMap((each) => each.notes));
    const rules = narrowed.filter(({ rule }) => !rule.ports.isEmpty);
    const apart = groupBy(
      rules.filter(({ excluded }) => excluded.length > 0),
      ({ excluded }) => JSON.stringify(excluded),
    );
    return [
      // The original policy keeps its selector, so that the pods which the others leave out stay isolated.
      { ...policy, rules: rules.flatMap(({ rule, excluded }) => (excluded.length > 0 ? [] : rule)) },
      ...Array.from(apart.values(), (same) => ({
        selection,
        excluded: same[0].excluded,
        directions: unique(same.map(({ rule }) => rule.direction)),
        rules: same.map(({ rule }) => rule),
      })),
    ];
  });
  return { contents: kept, notes: unique(notes) };
}

interface Narrowed {
  readonly rule: RuleDraft;
  readonly excluded: readonly Exclusion[];
  readonly notes: readonly string[];
}

/** Narrows a rule's peers, or else the pods that it is for. Where neither helps, it loses the ports of the promise. */
function narrowRule(start: Narrowed, { labels, pods }: PodSelection, model: Model): Narrowed {
  return (model.config.never ?? []).reduce(
    (narrowed, ban): Narrowed => {
      const { rule, excluded, notes } = narrowed;
      if (!mayBreak(rule, labels, ban, model)) return narrowed;
      const exclusion = findExclusion(resolveEnds(ban, model.config)[ROLES[rule.direction].own].pods?.labels, pods);
      if (exclusion)
        return { rule, notes, excluded: uniqueBy([...excluded, exclusion], (each) => JSON.stringify(each)) };
      const losses = rule.flows.filter(({ ports }) => ports.overlaps(computeBannedPorts(ban)));
      return {
        rule: { ...rule, ports: rule.ports.subtract(computeBannedPorts(ban)) },
        excluded,
        notes: [...notes, ...losses.map((flow) => describeConflict(flow, ban, 'A rule for it could break'))],
      };
    },
    { ...start, rule: narrowPeers(start.rule, labels, model) },
  );
}

function describeConflict({ from, to, ports }: Demand, ban: Ban, verb: string): string {
  const closed = String(ports.intersect(computeBannedPorts(ban)));
  return `Left closed: ${describeEndpoint(from)} to ${describeEndpoint(to)} on ${closed}. ${verb} ${describeBan(ban)}.`;
}
