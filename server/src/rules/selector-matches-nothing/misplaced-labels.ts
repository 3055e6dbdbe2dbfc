/** Looks for evidence that a pod selector holds labels that belong to something else. */
import type { Report } from '../../checking/rule';
import { editPodSelector } from '../../checking/selectors/edits';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { describeSelector, isExpression, isPositive, matches, type Selector } from '../../kubernetes/selector';
import { getNameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import { describeEndpoint } from '../../model/flows';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import { getServiceLabels } from '../../model/services';
import { findWriter } from '../../policy/dialects';
import { takesAllPods } from '../../policy/policy';
import { asExpressions, toSelectorSpec } from '../../policy/specs';
import { isDefined } from '../../util/collections';

export interface MisplacedLabels extends Pick<Report, 'related' | 'intent' | 'fixes'> {
  /** The evidence, as full sentences. */
  readonly evidence: string;
}

export type SelectionOfPods = Selection & { readonly podSelector: Selector };

export function findMisplacedLabels(selection: SelectionOfPods, model: Model): MisplacedLabels | undefined {
  if (!selection.policy) return undefined;
  return (
    findLabelsAddedByBuild(selection, model) ??
    findServiceLabels(selection, model) ??
    findNamespaceLabels(selection, model)
  );
}

/** Finds the common labels that Kustomize adds to every peer's `matchLabels`, even for pods that it does not build. */
function findLabelsAddedByBuild(selection: SelectionOfPods, model: Model): MisplacedLabels | undefined {
  const { resource, podSelector, scope, within } = selection;
  if (!within || resource.provenance !== 'kustomize') return undefined;
  const { field, requirements } = podSelector;
  const added = requirements.filter((each) => !isExpression(each) && each.field.keySpan.file !== field.keySpan.file);
  const written = { field, requirements: requirements.filter((each) => !added.includes(each)) };
  const [first] = added;
  if (!first || !written.requirements.some(isPositive)) return undefined;
  const meant = [...model.selectPods({ resource, podSelector: written, scope }), ...model.wellKnownPods].filter(
    (pods) => matches(written, pods.labels) === 'yes' && model.inScope(scope, pods, resource) !== 'no',
  );
  if (!meant[0]) return undefined;
  const labels = describeSelector({ field, requirements: added });
  return {
    evidence: `Kustomize adds ${labels} to this selector, but not to ${describeEndpoint(meant[0])}.`,
    related: [{ at: first.field.fullSpan, message: 'This is added to the selector.' }],
    intent: { selects: (part, pods) => part === podSelector && matches(written, pods.labels) === 'yes' },
    fixes: () => [
      {
        title: 'Use matchExpressions, which Kustomize leaves alone',
        edits: editPodSelector(selection, asExpressions(toSelectorSpec(written))),
      },
    ],
  };
}

function findServiceLabels(selection: SelectionOfPods, model: Model): MisplacedLabels | undefined {
  const { resource, podSelector, scope } = selection;
  if (typeof scope !== 'string') return undefined;
  const [service, ...more] = model
    .listServicesIn([scope], resource)
    .filter((each) => !each.derived && matches(podSelector, getServiceLabels(each)) === 'yes');
  const backends = service ? model.listBackends(service) : [];
  if (!service?.selector || more.length > 0 || backends.length === 0) return undefined;
  // A chart may keep a policy for a workload that its values leave out, and these pods have one of their own.
  const hasOwnPolicy = (group: PodGroup): boolean =>
    model.listPoliciesOn(group).some(({ subject }) => !takesAllPods(subject));
  if (resource.file.template && backends.every(hasOwnPolicy)) return undefined;
  const matchLabels = Object.fromEntries(service.selector.requirements.map(({ key, values }) => [key, values.join()]));
  return {
    evidence: `Service "${service.name}" has these labels, but a policy selects pods, never Services.`,
    related: [{ at: getNameSpan(service.resource), message: 'This Service has the labels.' }],
    intent: { selects: (part, pods) => part === podSelector && backends.some((group) => group === pods) },
    fixes: () => [
      { title: `Select the pods of Service "${service.name}"`, edits: editPodSelector(selection, { matchLabels }) },
    ],
  };
}

function findNamespaceLabels(
  { resource, podSelector, policy, within }: SelectionOfPods,
  model: Model,
): MisplacedLabels | undefined {
  if (!within || typeof within.peer.scope !== 'string') return undefined;
  const isMatched = (name: string): boolean =>
    matches(podSelector, model.objects.getNamespaceLabels(name, resource)) === 'yes';
  const named = podSelector.requirements.flatMap(({ key, values }) => (key === NAMESPACE_NAME_LABEL ? values : []));
  // A namespace often shares its labels with pods in it that are defined elsewhere.
  const declared = model.objects.ofType('Namespace').filter(({ name }) => name !== resource.namespace);
  const name = [...named, ...declared.map((namespace) => namespace.name)].find(isMatched);
  if (name === undefined || (named.length === 0 && isMatched(resource.namespace))) return undefined;
  return {
    evidence: `These are labels of Namespace "${name}", and its pods do not inherit them.`,
    intent: {
      selects: (part, { namespace }) => (part === podSelector || part === within.peer) && isMatched(namespace),
    },
    fixes: () => [findWriter(policy)?.turnIntoNamespaces(within.peer)].filter(isDefined),
  };
}
