/** Makes one list of the rules that the views of a scope need. */
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { withoutRedundancy, type SelectionRule } from './redundancy';

export interface RulesOfView {
  readonly environment: string;
  readonly placed: readonly SelectionRule[];
}

/** Joins the rules of all views. A reason that holds in some environments only names them, as findings do. */
export function joinRules(views: readonly RulesOfView[]): readonly SelectionRule[] {
  if (views.length === 1) return views.flatMap(({ placed }) => placed);
  const all = views.flatMap(({ environment, placed }) => placed.map((each) => ({ ...each, environment })));
  const joined = [...groupBy(all, makeRuleKey).values()].map((same): SelectionRule => {
    const byReason = groupBy(
      same.flatMap(({ rule, environment }) => rule.flows.map((flow) => ({ flow, environment }))),
      ({ flow }) => flow.need.reason,
    );
    const flows = [...byReason].flatMap(([reason, alike]) => {
      const environments = unique(alike.map(({ environment }) => environment));
      const where = environments.length < views.length ? ` (In ${formatList(environments)}.)` : '';
      return alike.map(({ flow }) => ({ ...flow, need: { ...flow.need, reason: reason + where } }));
    });
    const [{ selection, rule }] = same;
    const assumptions = unique(same.flatMap((each) => each.rule.assumptions));
    return { selection, rule: { ...rule, flows, assumptions, edits: same.flatMap((each) => each.rule.edits) } };
  });
  return withoutRedundancy(joined);
}

export function makeRuleKey({ selection: { pods, labels }, rule: { direction, peers, ports } }: SelectionRule): string {
  return JSON.stringify([pods[0].namespace, labels, direction, peers, ports]);
}
