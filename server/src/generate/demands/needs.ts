/** What the policies of a scope have to admit, in each view of it. */
import type { Choices } from '../../config/generate';
import { makeSelector, matches } from '../../kubernetes/selector';
import { isLiteral } from '../../manifests/placeholders';
import { isPodGroup, type Endpoint, type Listening } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import type { Profile } from '../../operators/generation';
import { listSystemsFor } from '../../operators/systems';
import type { PolicyPrinter } from '../../policy/dialect';
import { DIRECTIONS, type Direction } from '../../policy/policy';
import { groupBy } from '../../util/collections';
import { getSubject } from '../drafts/rule-drafts';
import { chooseSelectors } from '../drafts/selectors';
import { makeEndKey, shareModels, type ScopeView, type ScopeViews, type SharedModel } from '../scope';
import { Surroundings, type DemandsByDirection } from '../surroundings';
import { listChosenDemands } from './chosen';
import { withoutExposure } from './exposure';
import { nameEnds } from './named-ends';
import { withoutConflicts } from './promises';

export interface Needs extends ScopeView {
  readonly shared: SharedModel;
  readonly surroundings: Surroundings;
  /** Every demand that may be admitted, at either end. */
  readonly demands: readonly Demand[];
  /** What the policies on the subjects admit. */
  readonly own: DemandsByDirection;
  /** The subjects whose egress is limited. */
  readonly restricted: readonly Listening[];
  /** What is left closed or is dangerous, as sentences. */
  readonly exposures: readonly string[];
}

export function listNeeds(
  views: ScopeViews,
  choices: Choices,
  profile: Profile | undefined,
  printer: PolicyPrinter,
): Needs[] {
  const sharedModelOf = shareModels(views);
  const isShownElsewhere = makeShownTest(views);
  // Pods that another policy isolates for egress need their rules, whatever was chosen.
  const isolated = new Set(views.flatMap(listPodsIsolatedForEgress).map(makeEndKey));
  return views.map((view) => {
    const { scope, model } = view;
    const [shared, surroundings] = [sharedModelOf(model), new Surroundings(scope, model)];
    const wanted = [
      ...listChosenDemands(scope, choices, model),
      ...((scope.resource && profile?.demands?.(scope.resource, model)) ?? []),
    ].filter((demand) => !isShownElsewhere(demand, view));
    const carried = listSystemsFor(model.config).reduce(
      (all, { carryAssumed }) => carryAssumed?.(all, scope, model) ?? all,
      wanted,
    );
    const permitted = withoutConflicts(nameEnds(carried, printer, choices), model);
    const { demands, notes } = withoutExposure(permitted.demands, scope.subjects, shared);
    const exposures = [...permitted.notes, ...notes];
    const restricted = scope.subjects.filter((pods) => choices.egress === true || isolated.has(makeEndKey(pods)));
    const sideOf = (direction: Direction, subjects: readonly Endpoint[]): Demand[] => {
      const selected = new Set(subjects);
      return demands
        .filter((demand) => selected.has(getSubject(demand, direction)))
        .filter((demand) => scope.target !== 'namespace' || !surroundings.isGeneratedElsewhere(demand, direction));
    };
    const own = { ingress: sideOf('ingress', scope.subjects), egress: sideOf('egress', restricted) };
    return { ...view, shared, surroundings, demands, own, restricted, exposures };
  });
}

export function listPodsIsolatedForEgress({ scope, model }: ScopeView): Listening[] {
  const surroundings = new Surroundings(scope, model);
  return scope.subjects.filter((pods) => surroundings.listIsolatingPolicies(pods, 'egress').length > 0);
}

/** Makes a test for a demand whose operator or proxy is only assumed, while another environment holds the real one. */
function makeShownTest(views: ScopeViews): (demand: Demand, view: ScopeView) => boolean {
  const keyOf = (demand: Demand, direction: Direction): string =>
    JSON.stringify([direction, makeEndKey(getSubject(demand, direction)), demand.need.consequence, demand.ports]);
  const otherOf = ({ from, to }: Demand, direction: Direction): Endpoint => (direction === 'ingress' ? from : to);
  const shown = groupBy(
    (views.length > 1 ? views : []).flatMap((view) =>
      view.scope.demands.flatMap((demand) =>
        DIRECTIONS.flatMap((direction) => {
          const group = otherOf(demand, direction);
          return isPodGroup(group) ? { key: keyOf(demand, direction), group, view } : [];
        }),
      ),
    ),
    ({ key }) => key,
  );
  return (demand, own) =>
    DIRECTIONS.some((direction) => {
      const assumed = otherOf(demand, direction);
      if (assumed.kind === 'address' || assumed.resource || isLiteral(assumed.namespace)) return false;
      return (shown.get(keyOf(demand, direction)) ?? []).some(({ group, view }) => {
        if (view === own) return false;
        if (!assumed.installation) return true;
        // An operator with labels of its own is another install than the usual one.
        return chooseSelectors([group], view.model).some(
          ({ labels }) => matches(makeSelector(labels, group.resource.root), assumed.labels) !== 'no',
        );
      });
    });
}
