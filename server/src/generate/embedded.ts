/** Rules that go into the job's own resource, for its operator to make the policies from. */
import { set, type Edit } from '../manifests/edits/edit';
import { sameValue } from '../manifests/edits/draft';
import type { Model } from '../model/model';
import type { Embedding } from '../operators/recipes';
import { merged, orderedRules } from './layout';
import { withoutRedundancy } from './redundancy';
import { ruleValue, subjectOf, type RuleDraft } from './rule-drafts';
import type { Side } from './surroundings';

export interface Embedded {
  /** None if the field says this already. */
  readonly edit: Edit | undefined;
  readonly rules: readonly RuleDraft[];
}

export function embed(embedding: Embedding, own: Side, egress: boolean, model: Model): Embedded {
  const rules: RuleDraft[] = [];
  const value = embedding.valueOf((group, direction) => {
    const demands = own[direction].filter(
      (demand) => subjectOf(demand, direction) === group && !embedding.implies(demand, direction),
    );
    const selection = { labels: {}, pods: [group] as const, edits: [] };
    const placed = orderedRules(demands, direction, model).map((rule) => ({ selection, rule }));
    const needed = merged(withoutRedundancy(placed).map(({ rule }) => rule));
    rules.push(...needed);
    return needed.map(ruleValue);
  }, egress);
  const isWritten = sameValue(embedding.field.json(), value);
  return { edit: isWritten ? undefined : set(embedding.field, value), rules };
}
