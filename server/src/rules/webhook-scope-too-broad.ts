import { Labels, NAMESPACE_NAME_LABEL } from '../kubernetes/labels';
import { isPositive, type Requirement } from '../kubernetes/selector';
import { set, type Fix } from '../manifests/edits/edit';
import { ANY, isLiteral } from '../manifests/placeholders';
import { describeResource, nameSpan, type Resource } from '../manifests/resource';
import { isServedBy, type WebhookNeed } from '../model/admission/needs';
import { creationOf, podCreationOf, rulesMatch, selectorsMatch, type Request } from '../model/admission/requests';
import { podsBehind } from '../model/admission/servers';
import { describeWebhook, type Webhook } from '../model/admission/webhooks';
import type { PodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { unique } from '../util/collections';
import { capitalised, listed } from '../util/words';
import type { Report, Rule } from './support/rule';
import { addExpression, manageNamespaces, namespaceList, scopeSpan, turnOff } from './support/webhook-edits';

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
    for (const webhook of prediction.webhooks ?? []) {
      const { failsClosed, conditions, namespaceSelector, objectSelector } = webhook;
      const selectors = [...namespaceSelector.requirements, ...objectSelector.requirements];
      if (!failsClosed || conditions.length > 0 || selectors.some(mayLimit)) continue;
      const vital = vitalResources(webhook, model);
      if (vital.length > 0) yield reportOf(webhook, vital, model);
    }
  },
};

function mayLimit(requirement: Requirement): boolean {
  const { key, operator } = requirement;
  return !operator || (isPositive(requirement) && !(key === NAMESPACE_NAME_LABEL && operator === 'Exists'));
}

function vitalResources(webhook: Webhook, model: Model): string[] {
  const anywhere = { version: 'v1', namespace: ANY, labels: Labels.NONE, object: undefined, owner: webhook.resource };
  return Object.entries(VITAL).flatMap(([group, plurals]) =>
    plurals.filter((plural) =>
      ['CREATE', 'UPDATE', 'DELETE'].some(
        (operation) => rulesMatch(webhook, { ...anywhere, group, plural, operation }, model.objects) === 'yes',
      ),
    ),
  );
}

function reportOf(webhook: Webhook, vital: readonly string[], model: Model): Report {
  const ignored = namespaceList(webhook, 'NotIn')?.values ?? [];
  const isUnlimited = webhook.namespaceSelector.requirements.length === 0;
  const exceptions = ignored.length > 0 ? `but ${listed(ignored)}` : 'that does not opt out';
  const bystander = bystanderOf(webhook, model);
  const example = bystander ? `, such as ${describeResource(bystander)}` : '';
  // An objectSelector that only lets objects opt out shows that the wide scope is meant.
  const hasOptOut = webhook.objectSelector.requirements.length > 0;
  return {
    severity: hasOptOut ? 'info' : 'warning',
    message: `${capitalised(describeWebhook(webhook))} fails closed and intercepts ${listed(vital)} in every namespace${isUnlimited ? '' : ` ${exceptions}`}, so while it is down it blocks unrelated applications${example}. List the namespaces that it manages instead.`,
    at: scopeSpan(webhook),
    related: bystander && [{ at: nameSpan(bystander), message: 'An outage of the webhook blocks this too.' }],
    fixes: () => fixesOf(webhook, model),
  };
}

function bystanderOf(webhook: Webhook, model: Model): Resource | undefined {
  const own = podsBehind(webhook, model).map(({ namespace }) => namespace);
  return ['DaemonSet.apps', 'Deployment.apps', 'StatefulSet.apps']
    .flatMap((type) => model.objects.ofType(type))
    .find(
      (resource) =>
        !own.includes(resource.namespace) &&
        !model.predictionOf(resource)?.webhookNeeds?.length &&
        model.podsOf(resource).some((group) => isCaught(webhook, group, model)),
    );
}

function isCaught(webhook: Webhook, group: PodGroup, { objects }: Model): boolean {
  const matchesAll = (request: Request): boolean =>
    rulesMatch(webhook, request, objects) === 'yes' && selectorsMatch(webhook, request, objects) !== 'no';
  const creation = podCreationOf(group);
  const bindings = ['pods/binding', 'bindings'].map((plural) => ({ ...creation, plural, labels: Labels.NONE }));
  const requests = [creation, ...bindings, creationOf(group.resource)];
  return objects.together(webhook.resource, group.resource) && requests.some(matchesAll);
}

function* fixesOf(webhook: Webhook, model: Model): Iterable<Fix> {
  const caught = model.allPods().filter((group) => isCaught(webhook, group, model));
  const predictions = unique(caught.map(({ resource }) => resource)).map((resource) => model.predictionOf(resource));
  const needs = predictions
    .flatMap((prediction) => prediction?.webhookNeeds ?? [])
    .filter(({ server }) => isServedBy(webhook, server, model));
  const jobs = caught.filter((group) => group.runsToCompletion || model.predictionOf(group.resource)?.isJob);
  const relevant = needs.length > 0 ? needs.map(({ request }) => request) : jobs;
  const names = unique(relevant.map(({ namespace }) => namespace)).sort();
  if (names.length > 0 && names.every(isLiteral)) {
    const title = `Use a managed-namespaces list: intercept only ${listed(names.map((name) => `"${name}"`))}`;
    yield { title, edits: manageNamespaces(webhook, names) };
  }
  if (webhook.registration) {
    yield turnOff(webhook.registration);
    return;
  }
  yield* selectJobPods(webhook, needs);
  yield {
    title: 'Fail open',
    edits: [set(webhook.field.get('failurePolicy'), 'Ignore')],
    tradeOff: { cost: 'requests pass unchecked while the webhook is down', isLastResort: true },
  };
}

function selectJobPods(webhook: Webhook, needs: readonly WebhookNeed[]): Fix[] {
  const key = needs.find(({ request }) => request.pods)?.server.jobLabel;
  // The selector would also apply to any other resource that the rules name, and those lack the label.
  const isForPodsOnly = webhook.rules.every(({ resources }) => resources.every((name) => name === 'pods'));
  if (key === undefined || !isForPodsOnly) return [];
  const unlabelled = needs.filter(({ request }) => request.pods && !request.labels.get(key));
  const skipped = unique(unlabelled.map(({ request }) => request.owner)).map(describeResource);
  return [
    {
      title: `Select job pods by ${key}`,
      edits: [addExpression(webhook.objectSelector, key, 'Exists')],
      tradeOff:
        skipped.length > 0
          ? { cost: `breaks ${listed(skipped)}`, isLastResort: true, causes: 'webhook-misses-job' }
          : undefined,
    },
  ];
}
