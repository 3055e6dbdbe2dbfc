/** Rules that go into the job's own resource, for its operator to make the policies from. */
import { isSameValue } from '../manifests/edits/draft';
import { setField, type Edit } from '../manifests/edits/edit';
import type { Embedding } from '../operators/generation';
import type { Needs } from './demands/needs';
import { joinRules } from './drafts/joined-rules';
import { draftOrderedRules, mergeRules } from './drafts/policy-contents';
import { withoutRedundancy } from './drafts/redundancy';
import { getSubject, toRuleValue, type RuleDraft } from './drafts/rule-drafts';
import { makeEndKey } from './scope';

export interface EmbeddedPolicy {
  /** The edit that writes the rules. Undefined if the field says this already. */
  readonly edit: Edit | undefined;
  readonly rules: readonly RuleDraft[];
}

export interface EmbeddingNeeds extends Needs {
  readonly embedding: Embedding | undefined;
}

export function embedPolicy(embedding: Embedding, needs: readonly EmbeddingNeeds[]): EmbeddedPolicy {
  const rules: RuleDraft[] = [];
  const egress = needs.some(({ restricted }) => restricted.length > 0);
  const value = embedding.valueOf((group, direction) => {
    const selection = { labels: {}, pods: [group] as const, edits: [] };
    const views = needs.map((view) => {
      const demands = view.own[direction].filter(
        (demand) =>
          makeEndKey(getSubject(demand, direction)) === makeEndKey(group) &&
          !view.embedding?.implies(demand, direction),
      );
      const placed = draftOrderedRules(demands, direction, view.shared).map((rule) => ({ selection, rule }));
      return { environment: view.environment, placed: withoutRedundancy(placed) };
    });
    const needed = mergeRules(joinRules(views).map(({ rule }) => rule));
    rules.push(...needed);
    return needed.map(toRuleValue);
  }, egress);
  const isWritten = isSameValue(embedding.field.json(), value);
  return { edit: isWritten ? undefined : setField(embedding.field, value), rules };
}
