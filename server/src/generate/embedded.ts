/** Rules that go into the job's own resource, for its operator to make the policies from. */
import { sameValue } from '../manifests/edits/draft';
import { set, type Edit } from '../manifests/edits/edit';
import type { Embedding } from '../operators/recipes';
import { joinRules } from './joined-rules';
import { merged, orderedRules } from './layout';
import type { Needs } from './needs';
import { withoutRedundancy } from './redundancy';
import { ruleValue, subjectOf, type RuleDraft } from './rule-drafts';
import { keyOfEnd } from './scope';

export interface Embedded {
  /** None if the field says this already. */
  readonly edit: Edit | undefined;
  readonly rules: readonly RuleDraft[];
}

export interface EmbeddingNeeds extends Needs {
  readonly embedding: Embedding | undefined;
}

export function embed(embedding: Embedding, needs: readonly EmbeddingNeeds[]): Embedded {
  const rules: RuleDraft[] = [];
  const egress = needs.some(({ restricted }) => restricted.length > 0);
  const value = embedding.valueOf((group, direction) => {
    const selection = { labels: {}, pods: [group] as const, edits: [] };
    const views = needs.map((view) => {
      const demands = view.own[direction].filter(
        (demand) =>
          keyOfEnd(subjectOf(demand, direction)) === keyOfEnd(group) && !view.embedding?.implies(demand, direction),
      );
      const placed = orderedRules(demands, direction, view.shared).map((rule) => ({ selection, rule }));
      return { environment: view.environment, placed: withoutRedundancy(placed) };
    });
    const needed = merged(joinRules(views).map(({ rule }) => rule));
    rules.push(...needed);
    return needed.map(ruleValue);
  }, egress);
  const isWritten = sameValue(embedding.field.json(), value);
  return { edit: isWritten ? undefined : set(embedding.field, value), rules };
}
