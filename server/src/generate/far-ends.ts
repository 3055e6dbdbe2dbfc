/** The rules for pods outside a scope that another policy isolates. */
import { selectorOf } from '../kubernetes/selector';
import { isLiteral } from '../manifests/placeholders';
import type { PodGroup } from '../model/endpoints';
import { listed } from '../util/words';
import { joinRules, keyOfRule } from './joined-rules';
import { placeRules, sectionsOf, type Section } from './layout';
import type { Needs } from './needs';
import type { PlacedRule } from './redundancy';

/** Targets that are generated together, and need not repeat each other's rules. */
export interface Batch {
  readonly covers: (group: PodGroup) => boolean;
  /** False if another target has claimed the same in that environment. */
  readonly claim: (rule: string, environment: string) => boolean;
}

export interface FarEnds {
  readonly sections: readonly Section[];
  /** The rules that are left out, as sentences. */
  readonly omissions: readonly string[];
}

/** @param isConfined The policies will be moved into one namespace. */
export function farEndsOf(needs: readonly Needs[], batch: Batch | undefined, isConfined: boolean): FarEnds {
  const omissions: string[] = [];
  const rules = needs.map((view) => {
    const { environment, surroundings, demands, shared } = view;
    const lacking = surroundings.lackingAtFarEnds(demands, batch?.covers ?? (() => false));
    const placed = placeRules(lacking, shared).filter((each) => {
      const obstacle = obstacleTo(each, view, needs, isConfined);
      if (obstacle === undefined) return batch?.claim(keyOfRule(each), environment) ?? true;
      const where = needs.length > 1 ? ` in ${environment}` : '';
      omissions.push(
        `${each.selection.pods[0].id} needs an ${each.rule.direction} rule${where} too, which is left out because ${obstacle}.`,
      );
      return false;
    });
    return { environment, placed };
  });
  return { sections: sectionsOf(joinRules(rules), { ingress: [], egress: [] }), omissions };
}

/** Why a rule cannot be among the policies of the scope, as a clause. */
function obstacleTo(
  { selection: { pods, labels }, rule }: PlacedRule,
  { scope }: Needs,
  needs: readonly Needs[],
  isConfined: boolean,
): string | undefined {
  const [{ namespace, resource }] = pods;
  const isAway = namespace !== scope.namespace;
  if (isAway && isConfined) return 'the kustomization would move it to another namespace';
  if (needs.length === 1 || !resource) return undefined;
  if (isAway && !isLiteral(namespace)) return 'the namespace of those pods is not known';
  const query = { resource, podSelector: selectorOf(labels, resource.root), scope: namespace };
  const open = needs.filter(({ model, surroundings }) =>
    model.podsSelected(query).some((group) => surroundings.isolating(group, rule.direction).length === 0),
  );
  if (open.length === 0) return undefined;
  return `its policy would isolate such pods in ${listed(open.map(({ environment }) => environment))}`;
}
