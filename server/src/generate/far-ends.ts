/** The rules for pods outside a scope that another policy isolates. */
import { makeSelector } from '../kubernetes/selector';
import { isLiteral } from '../manifests/placeholders';
import type { PodGroup } from '../model/endpoints';
import { formatList } from '../util/words';
import type { Needs } from './demands/needs';
import { joinRules, makeRuleKey } from './drafts/joined-rules';
import { placeRules, splitIntoPolicies, type PolicyContents } from './drafts/policy-contents';
import type { SelectionRule } from './drafts/redundancy';

/** Targets that are generated together, and need not repeat each other's rules. */
export interface Batch {
  readonly covers: (group: PodGroup) => boolean;
  /** Claims a rule for a target. Returns false if another target has claimed it in that environment. */
  readonly claim: (rule: string, environment: string) => boolean;
}

export interface FarEnds {
  readonly contents: readonly PolicyContents[];
  /** The rules that are left out, as sentences. */
  readonly omittedRules: readonly string[];
}

/** @param isConfined The policies will be moved into one namespace. */
export function draftFarEnds(needs: readonly Needs[], batch: Batch | undefined, isConfined: boolean): FarEnds {
  const omittedRules: string[] = [];
  const rules = needs.map((view) => {
    const { environment, surroundings, demands, shared } = view;
    const lacking = surroundings.findDemandsLackingFarRules(demands, batch?.covers ?? (() => false));
    const placed = placeRules(lacking, shared).filter((each) => {
      const obstacle = findObstacleTo(each, view, needs, isConfined);
      if (obstacle === undefined) return batch?.claim(makeRuleKey(each), environment) ?? true;
      const where = needs.length > 1 ? ` in ${environment}` : '';
      omittedRules.push(
        `${each.selection.pods[0].id} needs an ${each.rule.direction} rule${where} too, which is left out because ${obstacle}.`,
      );
      return false;
    });
    return { environment, placed };
  });
  return { contents: splitIntoPolicies(joinRules(rules), { ingress: [], egress: [] }), omittedRules };
}

/** Why a rule cannot be among the policies of the scope, as a clause. */
function findObstacleTo(
  { selection: { pods, labels }, rule }: SelectionRule,
  { scope }: Needs,
  needs: readonly Needs[],
  isConfined: boolean,
): string | undefined {
  const [{ namespace, resource }] = pods;
  const isAway = namespace !== scope.namespace;
  if (isAway && isConfined) return 'the kustomization would move it to another namespace';
  if (needs.length === 1 || !resource) return undefined;
  if (isAway && !isLiteral(namespace)) return 'the namespace of those pods is not known';
  const query = { resource, podSelector: makeSelector(labels, resource.root), scope: namespace };
  const open = needs.filter(({ model, surroundings }) =>
    model.selectPods(query).some((group) => surroundings.listIsolatingPolicies(group, rule.direction).length === 0),
  );
  if (open.length === 0) return undefined;
  return `its policy would isolate such pods in ${formatList(open.map(({ environment }) => environment))}`;
}
