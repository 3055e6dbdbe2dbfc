import { makeNoteAt } from '../../checking/admission/sidecars';
import { findNamespaceList, getScopeSpan } from '../../checking/admission/webhook-edits';
import type { Report, Rule } from '../../checking/rule';
import { lacksNamespace } from '../../checking/selectors/unwritten-namespace';
import { Labels, NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPositive, type Requirement } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { rulesMatch } from '../../model/admission/requests';
import { listPodsBehind } from '../../model/admission/servers';
import { describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { Model } from '../../model/model';
import { uniqueBy } from '../../util/collections';
import { capitalise, formatList, pluralise } from '../../util/words';
import { isCaught, suggestNarrowingFixes } from './narrowing';

/** The resources that every application needs in order to run, by API group. */
const VITAL = {
  '': ['pods', 'pods/binding', 'bindings', 'replicationcontrollers'],
  apps: ['deployments', 'replicasets', 'statefulsets', 'daemonsets'],
  batch: ['jobs', 'cronjobs'],
};

export const webhookScopeTooBroad: Rule = {
  id: 'webhook-scope-too-broad',
  concerns: 'webhooks',
  *check({ prediction }, model) {
    const own = (prediction.webhooks ?? []).filter((webhook) => isBroad(webhook, model));
    for (const webhook of uniqueBy(own, makeServerKey)) {
      const broad = listBroadWebhooksOfServer(webhook, model);
      const [lead = webhook, bystander] = findLead(broad, model);
      // The configuration that holds the leading webhook reports for all the webhooks of its server.
      if (lead.resource === webhook.resource) yield buildReport(lead, broad, bystander, model);
    }
  },
};

function isBroad(webhook: Webhook, model: Model): boolean {
  const { failsClosed, conditions, namespaceSelector, objectSelector } = webhook;
  const selectors = [...namespaceSelector.requirements, ...objectSelector.requirements];
  return (
    failsClosed && conditions.length === 0 && !selectors.some(mayLimit) && listVitalResources(webhook, model).length > 0
  );
}

function makeServerKey({ service, field }: Webhook): string {
  if (service) return `${service.namespace}/${service.name}`;
  return /\/\/[^/]*/.exec(field.get('clientConfig', 'url').text() ?? '')?.[0] ?? '';
}

function listBroadWebhooksOfServer(webhook: Webhook, model: Model): Webhook[] {
  const { resource, service, registration } = webhook;
  const candidates =
    service && !registration ? model.admission.listWebhooksCalling(service) : model.admission.listWebhooks(resource);
  return candidates.filter(
    (other) =>
      makeServerKey(other) === makeServerKey(webhook) &&
      !other.registration === !registration &&
      model.objects.areTogether(resource, other.resource) &&
      isBroad(other, model),
  );
}

/** The webhook that shows the harm best, and the unrelated workload that it would block. */
function findLead(broad: readonly Webhook[], model: Model): [Webhook | undefined, Resource | undefined] {
  const worstFirst = broad.toSorted((a, b) => Number(hasOptOut(a)) - Number(hasOptOut(b)));
  for (const webhook of worstFirst) {
    const bystander = findBystander(webhook, model);
    if (bystander) return [webhook, bystander];
  }
  return [worstFirst[0], undefined];
}

/** Whether a webhook has an objectSelector. One that only lets objects opt out shows that the wide scope is meant. */
function hasOptOut({ objectSelector }: Webhook): boolean {
  return objectSelector.requirements.length > 0;
}

function mayLimit(requirement: Requirement): boolean {
  const { key, operator } = requirement;
  return !operator || (isPositive(requirement) && !(key === NAMESPACE_NAME_LABEL && operator === 'Exists'));
}

function listVitalResources(webhook: Webhook, model: Model): string[] {
  const anywhere = { version: 'v1', namespace: ANY, labels: Labels.NONE, object: undefined, owner: webhook.resource };
  return Object.entries(VITAL).flatMap(([group, plurals]) =>
    plurals.filter((name) =>
      ['CREATE', 'UPDATE', 'DELETE'].some(
        (operation) => rulesMatch(webhook, { ...anywhere, group, plural: name, operation }, model.objects) === 'yes',
      ),
    ),
  );
}

function buildReport(
  webhook: Webhook,
  broad: readonly Webhook[],
  bystander: Resource | undefined,
  model: Model,
): Report {
  const vital = listVitalResources(webhook, model);
  const others = broad.filter((other) => other !== webhook);
  const likewise =
    others.length > 0 ? ` The same goes for ${pluralise(others.length, 'other webhook')} of its server.` : '';
  const ignored = findNamespaceList(webhook, 'NotIn')?.values ?? [];
  const isUnlimited = webhook.namespaceSelector.requirements.length === 0;
  const exceptions = ignored.length > 0 ? `but ${formatList(ignored)}` : 'that does not opt out';
  const example = bystander ? `, such as ${describeResource(bystander)}` : '';
  return {
    severity: bystander && !hasOptOut(webhook) ? 'warning' : 'info',
    message: `${capitalise(describeWebhook(webhook))} fails closed and intercepts ${formatList(vital)} in every namespace${isUnlimited ? '' : ` ${exceptions}`}, so while it is down it blocks unrelated applications${example}.${likewise} List the namespaces that it manages instead.`,
    at: getScopeSpan(webhook),
    related: [
      ...makeNoteAt(bystander && getNameSpan(bystander), 'An outage of the webhook blocks this too.'),
      ...others.map((other) => ({
        at: getScopeSpan(other),
        message: `${capitalise(describeWebhook(other))} is as broad.`,
      })),
    ],
    fixes: () => suggestNarrowingFixes(webhook, broad, model),
  };
}

function findBystander(webhook: Webhook, model: Model): Resource | undefined {
  const { service } = webhook;
  const own = [service?.namespace, ...listPodsBehind(webhook, model).map(({ namespace }) => namespace)];
  // A Service of that name without a namespace is applied where the webhook calls it, along with its neighbours.
  const unplaced = service && model.service(webhook.resource, 'default', service.name);
  if (lacksNamespace(unplaced?.resource, model)) own.push('default');
  return ['DaemonSet.apps', 'Deployment.apps', 'StatefulSet.apps']
    .flatMap((type) => model.objects.ofType(type))
    .find(
      (resource) =>
        !own.includes(resource.namespace) &&
        !isPartOfJob(resource) &&
        !model.findPrediction(resource)?.webhookNeeds?.length &&
        model.listPods(resource).some((group) => isCaught(webhook, group, model)),
    );
}

/** Whether a workload is the template of a job that wraps it, which is what such a webhook is there for. */
function isPartOfJob({ root }: Resource): boolean {
  return root.step === 'template';
}
