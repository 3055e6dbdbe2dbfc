/** Changes to what a webhook intercepts, whether a manifest holds it or its server registers it. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isExpression, listValueFields, type Requirement, type Selector } from '../../kubernetes/selector';
import { appendItem, removeField, setField, type Edit, type Fix } from '../../manifests/edits/edit';
import type { Span } from '../../manifests/source-file';
import type { Registration, Webhook } from '../../model/admission/webhooks';

/** Where a webhook's scope is written, or else its name. */
export function getScopeSpan({ namespaceSelector, field, registration }: Webhook): Span {
  if (registration) return field.span;
  return namespaceSelector.field.exists ? namespaceSelector.field.keySpan : field.get('name').span;
}

export function findNamespaceList({ namespaceSelector }: Webhook, operator: 'In' | 'NotIn'): Requirement | undefined {
  return namespaceSelector.requirements.find((each) => each.key === NAMESPACE_NAME_LABEL && each.operator === operator);
}

/** Turns an ignore list into an allow list, or adds one. */
export function manageNamespaces(webhook: Webhook, names: readonly string[]): Edit[] {
  if (webhook.registration) return webhook.registration.listNamespaces('In', names);
  const ignored = findNamespaceList(webhook, 'NotIn');
  if (!ignored) return [addExpression(webhook.namespaceSelector, NAMESPACE_NAME_LABEL, 'In', names)];
  return [setField(ignored.field.get('operator'), 'In'), setField(ignored.field.get('values'), names)];
}

export function excludeNamespace(webhook: Webhook, name: string): Edit[] {
  const managed = findNamespaceList(webhook, 'In');
  if (managed) return managed.values.length > 1 ? withoutValue(webhook, managed, name) : [];
  const ignored = findNamespaceList(webhook, 'NotIn');
  if (ignored) return withSelectorValue(webhook, ignored, name);
  const { registration, namespaceSelector } = webhook;
  return (
    registration?.listNamespaces('NotIn', [name]) ?? [
      addExpression(namespaceSelector, NAMESPACE_NAME_LABEL, 'NotIn', [name]),
    ]
  );
}

export function withSelectorValue(webhook: Webhook, requirement: Requirement, value: string): Edit[] {
  const { key, operator, values, field } = requirement;
  if (webhook.registration) {
    return webhook.registration.listNamespaces(operator === 'In' ? 'In' : 'NotIn', [...values, value]);
  }
  if (isExpression(requirement)) return [appendItem(field.get('values'), value)];
  // An entry of matchLabels has room for one value only.
  const selector = webhook.namespaceSelector;
  const matchExpressions = [{ key, operator: 'In', values: [...values, value] }];
  if (selector.requirements.length === 1) return [setField(selector.field, { matchExpressions })];
  return [removeField(field), addExpression(selector, key, 'In', [...values, value])];
}

export function withoutValue(webhook: Webhook, requirement: Requirement, value: string): Edit[] {
  const others = requirement.values.filter((other) => other !== value);
  if (webhook.registration) {
    return webhook.registration.listNamespaces(requirement.operator === 'In' ? 'In' : 'NotIn', others);
  }
  if (others.length === 0) return [removeField(requirement.field)];
  return listValueFields(requirement)
    .filter((field) => field.text() === value)
    .map(removeField);
}

export function addExpression({ field }: Selector, key: string, operator: string, values?: readonly string[]): Edit {
  return appendItem(field.get('matchExpressions'), { key, operator, values });
}

export function suggestTurningOff(registration: Registration): Fix {
  return { ...registration.turnOff(), tradeOff: { cost: 'no pod passes through them any more' } };
}
