import { addExpression, excludeNamespace, getScopeSpan, suggestTurningOff } from '../checking/admission/webhook-edits';
import type { Report, Rule } from '../checking/rule';
import { doubtUnwrittenNamespace } from '../checking/selectors/unwritten-namespace';
import { Labels } from '../kubernetes/labels';
import { isPositive, satisfies } from '../kubernetes/selector';
import { some, type Truth } from '../kubernetes/truth';
import type { Fix } from '../manifests/edits/edit';
import { isLiteral } from '../manifests/placeholders';
import { getNameSpan } from '../manifests/resource';
import { conditionsHold, intercepts, makePodCreationRequest, rulesMatch } from '../model/admission/requests';
import { findService, listPodsBehind, listServers } from '../model/admission/servers';
import { describeWebhook, type Request, type Webhook } from '../model/admission/webhooks';
import { describeEndpoint } from '../model/flows';
import type { Model } from '../model/model';
import { capitalise } from '../util/words';

export const webhookSelfDeadlock: Rule = {
  id: 'webhook-self-deadlock',
  concerns: 'webhooks',
  *check({ prediction }, model) {
    for (const webhook of prediction.webhooks ?? []) {
      if (!webhook.failsClosed || webhook.rules.length === 0) continue;
      const own = listOwnCreations(webhook, model);
      const certain = own.find((request) => blocksStart(webhook, request, model) === 'yes');
      const request = certain ?? own.find((each) => onlyOptOutCouldSave(webhook, each, model));
      if (!request) continue;
      // A configuration names the namespace of its Service, and a server that registers itself runs wherever it is put.
      const mayBeExempt = webhook.registration && webhook.namespaceSelector.requirements.length > 0;
      const doubts = mayBeExempt ? doubtUnwrittenNamespace([request.owner], model) : [];
      yield { ...buildReport(webhook, request, certain !== undefined), doubts };
    }
  },
};

/**
 * The requests that create a webhook's own pods. If no file shows those, they are at least in its Service's namespace.
 */
function listOwnCreations(webhook: Webhook, model: Model): Request[] {
  const servers = listServers(webhook, model).map(({ group }) => group);
  const groups = servers.length > 0 ? servers : listPodsBehind(webhook, model);
  if (groups.length > 0 || !webhook.service) return groups.map(makePodCreationRequest);
  const service = findService(webhook, model);
  if (service && !service.selector) return [];
  const pod = { operation: 'CREATE', group: '', version: 'v1', plural: 'pods', object: undefined };
  return [{ ...pod, namespace: webhook.service.namespace, labels: Labels.UNKNOWN, owner: webhook.resource }];
}

/** Whether a webhook intercepts the creation of a pod, or its binding to a node. A binding has no labels. */
function blocksStart(webhook: Webhook, creation: Request, { objects }: Model): Truth {
  const binding = { ...creation, plural: 'pods/binding', labels: Labels.NONE, object: undefined, pods: undefined };
  return some([creation, binding], (request) => intercepts(webhook, request, objects));
}

function onlyOptOutCouldSave(webhook: Webhook, request: Request, { objects }: Model): boolean {
  if (!request.pods || rulesMatch(webhook, request, objects) !== 'yes') return false;
  const labels = objects.getNamespaceLabels(request.namespace, request.owner);
  return (
    intercepts(webhook, request, objects) === 'unknown' &&
    conditionsHold(webhook, request) === 'yes' &&
    webhook.namespaceSelector.requirements.filter(isPositive).every((each) => satisfies(each, labels) === 'yes')
  );
}

function buildReport(webhook: Webhook, request: Request, isCertain: boolean): Report {
  const { pods, namespace } = request;
  const own = pods
    ? `its own pods, those of ${describeEndpoint(pods)}`
    : `all pods in its own namespace "${namespace}"`;
  const doubt = isCertain ? '' : ' The files do not show whether its selectors exempt them.';
  return {
    severity: isCertain ? 'warning' : 'info',
    message: `${capitalise(describeWebhook(webhook))} fails closed and ${isCertain ? 'intercepts' : 'may intercept'} ${own}. Once they are all gone, none can start again until someone deletes the webhook.${doubt}`,
    at: getScopeSpan(webhook),
    related: pods && [{ at: getNameSpan(pods.resource), message: 'These pods serve the webhook.' }],
    fixes: () => suggestFixes(webhook, request),
  };
}

function* suggestFixes(webhook: Webhook, { namespace, pods }: Request): Iterable<Fix> {
  if (isLiteral(namespace)) {
    yield { title: `Exclude the webhook's own namespace "${namespace}"`, edits: excludeNamespace(webhook, namespace) };
  }
  if (webhook.registration) {
    yield suggestTurningOff(webhook.registration);
    return;
  }
  const labels = Object.entries(pods?.identity.owner ?? {});
  const [key, value] = labels.find(([name]) => /(^|[/-])(app|name)$/.test(name)) ?? labels[0] ?? [];
  if (key === undefined || value === undefined) return;
  yield {
    title: `Exclude the webhook's own pods, and any other pod with ${key}=${value}`,
    edits: [addExpression(webhook.objectSelector, key, 'NotIn', [value])],
  };
}
