import type { Report, Rule } from '../checking/rule';
import { changeKey, changeValue, getRequirementSpan, selectNamespaces } from '../checking/selectors/edits';
import { NAMESPACE_NAME_LABEL, type Label } from '../kubernetes/labels';
import { describeRequirement, isPositive, satisfies, type Requirement, type Selector } from '../kubernetes/selector';
import { setField, type Edit, type Fix } from '../manifests/edits/edit';
import { isLiteral } from '../manifests/placeholders';
import { getNameSpan, type Resource } from '../manifests/resource';
import type { Model } from '../model/model';
import { PLATFORM_NAMESPACE } from '../model/platform';
import type { Selection } from '../model/selections';
import { makeNamespacesSpec } from '../policy/specs';
import type { Blockade } from '../reachability/blockades';
import { groupBy, unique } from '../util/collections';
import { formatList, isTypoOf } from '../util/words';

/** The labels that platforms set on their own namespaces. */
const PLATFORM_LABEL = /(^|\.)openshift\.io\/|^kubernetes\.azure\.com\/|^addonmanager\.kubernetes\.io\//;

interface Unset {
  readonly selection: Selection;
  readonly selector: Selector;
  readonly requirement: Requirement;
}

/** A declared Namespace that the author probably had in mind, and the label that it has instead. */
interface NamespaceNearMiss {
  readonly namespace: Resource;
  readonly label: Label;
  readonly written: string;
}

export const namespaceLabelUnset: Rule = {
  id: 'namespace-label-unset',
  *findMistakes({ resource, selections }, model) {
    const unset = selections.flatMap((selection) => {
      const selector = selection.scope;
      if (typeof selector === 'string' || !selection.policy) return [];
      const requirements = selector.requirements.filter((requirement) => isUnset(requirement, resource, model));
      return requirements.map((requirement) => ({ selection, selector, requirement }));
    });
    for (const [text, uses] of groupBy(unset, ({ requirement }) => describeRequirement(requirement))) {
      const { requirement } = uses[0];
      const near = findNearMiss(requirement, resource, model);
      // Every namespace has its name as a label, so an unknown name is just a namespace with no manifest.
      if (near ?? requirement.key !== NAMESPACE_NAME_LABEL) yield reportMistake(text, uses, near, model);
    }
  },
};

function isUnset(requirement: Requirement, from: Resource, model: Model): boolean {
  const { key, values } = requirement;
  if (!isPositive(requirement) || PLATFORM_LABEL.test(key) || !isLiteral(key + values.join())) return false;
  if (key === NAMESPACE_NAME_LABEL) {
    const isKnown = (name: string): boolean =>
      PLATFORM_NAMESPACE.test(name) ||
      !model.objects.getNamespaceLabels(name, from).open ||
      model.selectsSome({ resource: from, scope: name });
    return values.length > 0 && !values.some(isKnown);
  }
  const { objects, config } = model;
  const lacksIt = (name: string): boolean => satisfies(requirement, objects.getNamespaceLabels(name, from)) === 'no';
  // With a label for each tenant, asking every namespace for each policy would take the square of their number.
  if (!values.every((value) => objects.listNamespacesLabelled(key, value).every(({ name }) => lacksIt(name))))
    return false;
  const declared = objects.ofType('Namespace').map(({ name }) => name);
  return [...declared, ...Object.keys(config.cluster?.namespaces ?? {})].every(lacksIt);
}

function findNearMiss({ key, values }: Requirement, from: Resource, model: Model): NamespaceNearMiss | undefined {
  for (const namespace of model.objects.ofType('Namespace')) {
    for (const label of model.objects.getNamespaceLabels(namespace.name, from).all) {
      const isMeantKey =
        isTypoOf(key, label.key) || (label.key === NAMESPACE_NAME_LABEL && /(^|[/.-])(name|namespace|ns)$/.test(key));
      const written = values.find((value) =>
        key === label.key ? isTypoOf(value, label.value) : isMeantKey && value === label.value,
      );
      if (written !== undefined) return { namespace, label, written };
    }
  }
  return undefined;
}

function reportMistake(
  text: string,
  uses: readonly [Unset, ...Unset[]],
  near: NamespaceNearMiss | undefined,
  model: Model,
): Report {
  const [{ requirement, selection }] = uses;
  const evidence = near
    ? `Namespace "${near.namespace.name}" has ${near.label.key}=${near.label.value}.`
    : 'Unless something else sets it, this selects no namespace.';
  return {
    severity: near ? 'warning' : 'info',
    message: `No Namespace in the workspace has the label ${text}. ${evidence}`,
    at: getRequirementSpan(requirement),
    about: text,
    related: near && [{ at: getNameSpan(near.namespace), message: 'This Namespace lacks the label.' }],
    restsOnAbsence: true,
    intent: {
      selects(part, { namespace }) {
        const use = uses.find(({ selector }) => selector === part);
        if (!use) return false;
        if (near) return namespace === near.namespace.name;
        // A rule for a whole namespace with some label is hardly meant for the pods next door, or for the platform's.
        const isForThesePods = use.selection.podSelector?.requirements.some(isPositive) ?? false;
        return (
          isForThesePods || (namespace !== selection.resource.namespace && !!use.selection.within?.rule.ports.length)
        );
      },
    },
    fixes: (blockades) => suggestFixes(uses, near, blockades, model),
  };
}

function* suggestFixes(
  uses: readonly [Unset, ...Unset[]],
  near: NamespaceNearMiss | undefined,
  blockades: readonly Blockade[],
  model: Model,
): Iterable<Fix> {
  const [{ requirement, selection }] = uses;
  const replaceSelectors = (names: readonly string[]): Edit[] =>
    uses.flatMap((use) => selectNamespaces(use.selection, makeNamespacesSpec(names)));
  if (near) {
    const { label, written } = near;
    const isKey = label.key !== requirement.key;
    const edits = uses.flatMap((use) =>
      isKey ? changeKey(use.requirement, label.key) : changeValue(use.requirement, written, label.value),
    );
    yield { title: `Change to "${isKey ? label.key : label.value}"`, edits };
  }
  const blocked = blockades.flatMap(({ gate: { other } }) => (other.kind === 'pods' ? [other.namespace] : []));
  const names = unique([...(near ? [near.namespace.name] : []), ...blocked]).filter(isLiteral);
  const quoted = formatList(names.map((name) => `"${name}"`));
  if (names.length > 0 && requirement.key !== NAMESPACE_NAME_LABEL) {
    const edits = names.flatMap((name) => {
      const namespace = model.objects.resolve(selection.resource, 'Namespace', '', name);
      return namespace
        ? [setField(namespace.root.get('metadata', 'labels', requirement.key), requirement.values[0] ?? 'true')]
        : [];
    });
    yield { title: `Label the Namespace ${quoted}`, edits };
    if (!near) yield { title: `Select ${quoted} by ${NAMESPACE_NAME_LABEL}`, edits: replaceSelectors(names) };
  }
  if (uses.every((use) => use.selection.podSelector?.requirements.some(isPositive))) {
    yield { title: 'Match these pods in all namespaces', edits: replaceSelectors([]) };
  }
}
