import type { Rule } from '../checking/rule';
import { changeValue, getRequirementSpan } from '../checking/selectors/edits';
import { Labels, readLabels } from '../kubernetes/labels';
import { describeRequirement, isPositive, satisfies, type Requirement } from '../kubernetes/selector';
import { removeField, setField, type Fix } from '../manifests/edits/edit';
import { describeResource } from '../manifests/resource';
import type { PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { listSelections } from '../model/selections';
import { formatList } from '../util/words';

export const selectorTemplateMismatch: Rule = {
  id: 'selector-template-mismatch',
  concerns: 'ownSelector',
  *check({ resource, prediction: { ownSelector, pods = [] } }, model) {
    const [group] = pods;
    if (!ownSelector || !group?.template.exists || group.labels.open) return;
    // The API server looks at the template alone, before any controller adds its labels.
    const labels = Labels.NONE.with(readLabels(group.template.get('metadata', 'labels')));
    const failing = ownSelector.requirements.filter((requirement) => satisfies(requirement, labels) === 'no');
    const [first] = failing;
    if (!first) return;
    yield {
      severity: 'error',
      message: `The selector of ${describeResource(resource)} asks for ${formatList(failing.map(describeRequirement))}, which its pod template does not match. The API server rejects it.`,
      at: getRequirementSpan(first),
      related: [
        { at: group.template.get('metadata', 'labels').keySpan, message: 'These are the labels of the template.' },
      ],
      fixes() {
        const fixes = [alignSelector(failing, labels), alignTemplate(failing, group)];
        return isTemplateAlone(failing, group, model) ? fixes.reverse() : fixes;
      },
    };
  },
};

/** Whether Services or policies ask for what the selector does, and none for what the template has. */
function isTemplateAlone(failing: readonly Requirement[], group: PodGroup, model: Model): boolean {
  const selectors = [
    ...model.listServicesIn([group.namespace], group.resource).map(({ selector }) => selector),
    ...model
      .listPoliciesIn(group.namespace)
      .flatMap(listSelections)
      .map(({ podSelector }) => podSelector),
  ];
  const asked = selectors
    .flatMap((selector) => selector?.requirements ?? [])
    .filter(({ key }) => failing.some((each) => each.key === key));
  const agrees = (other: Requirement): boolean =>
    failing.some((each) => describeRequirement(each) === describeRequirement(other));
  return asked.some(agrees) && !asked.some((each) => isPositive(each) && satisfies(each, group.labels) === 'yes');
}

/** The fix that changes the selector. It is preferred by default, as it leaves what every policy selects as it is. */
function alignSelector(failing: readonly Requirement[], labels: Labels): Fix {
  const edits = failing.map((requirement) => {
    const value = labels.get(requirement.key)?.value;
    return value === undefined || requirement.operator !== 'In'
      ? []
      : changeValue(requirement, requirement.values[0] ?? '', value);
  });
  return {
    title: 'Make the selector match the template',
    edits: edits.every(({ length }) => length > 0) ? edits.flat() : [],
  };
}

function alignTemplate(failing: readonly Requirement[], { template }: PodGroup): Fix {
  const edits = failing.map((requirement) => {
    const label = template.get('metadata', 'labels', requirement.key);
    return isPositive(requirement) ? setField(label, requirement.values[0] ?? 'true') : removeField(label);
  });
  return { title: 'Make the template match the selector', edits };
}
