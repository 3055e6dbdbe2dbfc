import { isPositive, satisfies, type Requirement } from '../../kubernetes/selector';
import type { LostLabel, PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import { unique } from '../../util/collections';

/** A pod group that a selector would match if some labels written near it reached its pods. */
export interface NearlySelected {
  readonly group: PodGroup;
  readonly lost: readonly { readonly requirement: Requirement; readonly label: LostLabel }[];
}

export function nearlySelected({ resource, podSelector, scope }: Selection, model: Model): NearlySelected[] {
  const requirements = podSelector?.requirements ?? [];
  const groups = unique(requirements.filter(isPositive).flatMap(({ key }) => model.podsLosingLabel(key)));
  return groups.flatMap((group) => {
    const failing = requirements.filter((requirement) => satisfies(requirement, group.labels) === 'no');
    const lost = failing.flatMap((requirement) => {
      const label = group.lostLabels.find(
        (candidate) => isPositive(requirement) && satisfies(requirement, group.labels.with([candidate])) === 'yes',
      );
      return label ? [{ requirement, label }] : [];
    });
    if (lost.length === 0 || lost.length < failing.length) return [];
    // A namespace selector may have a mistake of its own, so only a plain namespace narrows the search.
    const isInScope = typeof scope !== 'string' || model.inScope(scope, group, resource) !== 'no';
    return isInScope && model.objects.together(resource, group.resource) ? [{ group, lost }] : [];
  });
}

/** A value that the operator overwrites is on the pod template already, which is another mistake. */
export function stopsAtParent({ lost }: NearlySelected): boolean {
  return lost.every(({ label }) => label.staysOn !== undefined);
}
