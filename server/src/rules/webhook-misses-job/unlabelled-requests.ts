/** An `objectSelector` sees the object of the request, which for some subresources of a pod is not the pod. */
import { manageNamespaces } from '../../checking/admission/webhook-edits';
import type { Report } from '../../checking/rule';
import { describeRequirement, isPositive, type Requirement } from '../../kubernetes/selector';
import { removeField, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { Model } from '../../model/model';
import { unique } from '../../util/collections';
import { formatList } from '../../util/words';

/** The kind of object that each request carries. */
const UNLABELLED = new Map([
  ['pods/binding', 'Binding'],
  ['bindings', 'Binding'],
  ['pods/eviction', 'Eviction'],
  ['pods/exec', 'PodExecOptions'],
  ['pods/attach', 'PodAttachOptions'],
  ['pods/portforward', 'PodPortForwardOptions'],
]);

export function reportUnlabelledRequests(webhook: Webhook, model: Model): Report[] {
  const { objectSelector, rules, registration } = webhook;
  const needed = objectSelector.requirements.find(isForPods);
  const resources = unique(rules.flatMap((rule) => rule.resources));
  const missed = resources.filter((name) => UNLABELLED.has(name));
  if (!needed || missed.length === 0 || registration) return [];
  const kinds = formatList(unique(missed.flatMap((name) => UNLABELLED.get(name) ?? [])), 'or');
  return [
    {
      severity: 'warning',
      message: `A request for ${formatList(missed, 'or')} carries a ${kinds} object, which does not have the labels of its pod. It never meets ${describeRequirement(needed)}, so ${describeWebhook(webhook)} is not called for it.`,
      at: objectSelector.field.keySpan,
      // The selector may be right for the other resources that the rules name.
      fixes: () => (missed.length === resources.length ? selectByNamespace(webhook, model) : []),
    },
  ];
}

/**
 * Whether a requirement asks for a pod's label. Topology labels do not count, as a Binding may get those of its node.
 */
function isForPods(requirement: Requirement): boolean {
  return isPositive(requirement) && isLiteral(requirement.key) && !requirement.key.startsWith('topology.');
}

function selectByNamespace(webhook: Webhook, model: Model): Fix[] {
  const { resource, objectSelector: podSelector } = webhook;
  const meant = model.selectPods({ resource, podSelector });
  const names = unique(meant.map(({ namespace }) => namespace)).sort();
  if (names.length === 0 || !names.every(isLiteral)) return [];
  return [
    {
      title: `Intercept the pods of ${formatList(names.map((name) => `"${name}"`))} by namespace`,
      edits: [removeField(podSelector.field), ...manageNamespaces(webhook, names)],
      tradeOff: { cost: 'the webhook is called for every pod there' },
    },
  ];
}
