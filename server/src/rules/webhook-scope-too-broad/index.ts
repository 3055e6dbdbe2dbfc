import { noteAt } from '../../checking/admission/sidecars';
import { namespaceList, scopeSpan } from '../../checking/admission/webhook-edits';
import type { Report, Rule } from '../../checking/rule';
import { lacksNamespace } from '../../checking/selectors/unwritten-namespace';
import { Labels, NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPositive, type Requirement } from '../../kubernetes/selector';
import { ANY } from '../../manifests/placeholders';
import { describeResource, nameSpan, type Resource } from '../../manifests/resource';
import { rulesMatch } from '../../model/admission/requests';
import { podsBehind } from '../../model/admission/servers';
import { describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { Model } from '../../model/model';
import { uniqueBy } from '../../util/collections';
import { capitalised, listed, plural } from '../../util/words';
import { isCaught, narrowingFixes } from './narrowing';

/** What every application needs in order to run, by API group. */
const VITAL = {
  '': ['pods', 'pods/binding', 'bindings', 'replicationcontrollers'],
  apps: ['deployments', 'replicasets', 'statefulsets', 'daemonsets'],
  batch: ['jobs', 'cronjobs'],
};

export const webhookScopeTooBroad: Rule = {
  id: 'webhook-scope-too-broad',
  onlyWith: 'webhooks',
  *check({ prediction }, model) {
    const own = (prediction.webhooks ?? []).filter((webhook) => isBroad(webhook, model));
    for (const webhook of uniqueBy(own, serverKeyOf)) {
      const broad = broadWebhooksOfServer(webhook, model);
      const [lead = webhook, bystander] = findLead(broad, model);
      // The configuration that holds the leading webhook reports for all of the server's.
      if (lead.resource === webhook.resource) yield reportOf(lead, broad, bystander, model);
    }
  },
};

function isBroad(webhook: Webhook, model: Model): boolean {
  const { failsClosed, conditions, namespaceSelector, objectSelector } = webhook;
  const selectors = [...namespaceSelector.requirements, ...objectSelector.requirements];
  return (
    failsClosed && conditions.length === 0 && !selectors.some(mayLimit) && vitalResources(webhook, model).length > 0
  );
}

function serverKeyOf({ service, field }: Webhook): string {
  if (service) return `${service.namespace}/${service.name}`;
  return /\/\/[^/]*/.exec(field.get('clientConfig', 'url').text() ?? '')?.[0] ?? '';
}

function broadWebhooksOfServer(webhook: Webhook, model: Model): Webhook[] {
  const { resource, service, registration } = webhook;
  const candidates =
    service && !registration ? model.admission.webhooksCalling(service) : model.admission.webhooksOf(resource);
  return candidates.filter(
    (other) =>
      serverKeyOf(other) === serverKeyOf(webhook) &&
      !other.registration === !registration &&
      model.objects.together(resource, other.resource) &&
      isBroad(other, model),
  );
}

/** The webhook that shows the harm best, and the unrelated workload that it would block. */
function findLead(broad: readonly Webhook[], model: Model): [Webhook | undefined, Resource | undefined] {
  const worstFirst = broad.toSorted((a, b) => Number(hasOptOut(a)) - Number(hasOptOut(b)));
  for (const webhook of worstFirst) {
    const bystander = bystanderOf(webhook, model);
    if (bystander) return [webhook, bystander];
  }
  return [worstFirst[0], undefined];
}

/** An objectSelector that only lets objects opt out shows that the wide scope is meant. */
function hasOptOut({ objectSelector }: Webhook): boolean {
  return objectSelector.requirements.length > 0;
}

function mayLimit(requirement: Requirement): boolean {
  const { key, operator } = requirement;
  return !operator || (isPositive(requirement) && !(key === NAMESPACE_NAME_LABEL && operator === 'Exists'));
}

function vitalResources(webhook: Webhook, model: Model): string[] {
  const anywhere = { version: 'v1', namespace: ANY, labels: Labels.NONE, object: undefined, owner: webhook.resource };
  return Object.entries(VITAL).flatMap(([group, plurals]) =>
    plurals.filter((name) =>
      ['CREATE', 'UPDATE', 'DELETE'].some(
        (operation) => rulesMatch(webhook, { ...anywhere, group, plural: name, operation }, model.objects) === 'yes',
      ),
    ),
  );
}

function reportOf(webhook: Webhook, broad: readonly Webhook[], bystander: Resource | undefined, model: Model): Report {
  const vital = vitalResources(webhook, model);
  const others = broad.filter((other) => other !== webhook);
  const likewise =
    others.length > 0 ? ` The same goes for ${plural(others.length, 'other webhook')} of its server.` : '';
  const ignored = namespaceList(webhook, 'NotIn')?.values ?? [];
  const isUnlimited = webhook.namespaceSelector.requirements.length === 0;
  const exceptions = ignored.length > 0 ? `but ${listed(ignored)}` : 'that does not opt out';
  const example = bystander ? `, such as ${describeResource(bystander)}` : '';
  return {
    severity: bystander && !hasOptOut(webhook) ? 'warning' : 'info',
    message: `${capitalised(describeWebhook(webhook))} fails closed and intercepts ${listed(vital)} in every namespace${isUnlimited ? '' : ` ${exceptions}`}, so while it is down it blocks unrelated applications${example}.${likewise} List the namespaces that it manages instead.`,
    at: scopeSpan(webhook),
    related: [
      ...noteAt(bystander && nameSpan(bystander), 'An outage of the webhook blocks this too.'),
      ...others.map((other) => ({
        at: scopeSpan(other),
        message: `${capitalised(describeWebhook(other))} is as broad.`,
      })),
    ],
    fixes: () => narrowingFixes(webhook, broad, model),
  };
}

function bystanderOf(webhook: Webhook, model: Model): Resource | undefined {
  const { service } = webhook;
  const own = [service?.namespace, ...podsBehind(webhook, model).map(({ namespace }) => namespace)];
  // A Service of that name without a namespace is applied where the webhook calls it, along with its neighbours.
  const unplaced = service && model.service(webhook.resource, 'default', service.name);
  if (lacksNamespace(unplaced?.resource, model)) own.push('default');
  return ['DaemonSet.apps', 'Deployment.apps', 'StatefulSet.apps']
    .flatMap((type) => model.objects.ofType(type))
    .find(
      (resource) =>
        !own.includes(resource.namespace) &&
        !isPartOfJob(resource) &&
        !model.predictionOf(resource)?.webhookNeeds?.length &&
        model.podsOf(resource).some((group) => isCaught(webhook, group, model)),
    );
}

/** A job that wraps a workload holds it as a template, and is what such a webhook is there for. */
function isPartOfJob({ root }: Resource): boolean {
  return root.step === 'template';
}
