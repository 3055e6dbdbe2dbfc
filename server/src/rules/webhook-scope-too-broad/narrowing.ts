/** Which pods a broad webhook catches, and the ways to make it catch fewer. */
import { addExpression, manageNamespaces, scopeSpan, turnOff } from '../../checking/admission/webhook-edits';
import { Labels } from '../../kubernetes/labels';
import { set, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource } from '../../manifests/resource';
import type { WebhookNeed } from '../../model/admission/needs';
import { creationOf, podCreationOf, rulesMatch, selectorsMatch } from '../../model/admission/requests';
import { isServedBy } from '../../model/admission/servers';
import type { Request, Webhook } from '../../model/admission/webhooks';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { unique, uniqueBy } from '../../util/collections';
import { listed } from '../../util/words';

export function isCaught(webhook: Webhook, group: PodGroup, { objects }: Model): boolean {
  const matchesAll = (request: Request): boolean =>
    rulesMatch(webhook, request, objects) === 'yes' && selectorsMatch(webhook, request, objects) !== 'no';
  const creation = podCreationOf(group);
  const bindings = ['pods/binding', 'bindings'].map((plural) => ({ ...creation, plural, labels: Labels.NONE }));
  const requests = [creation, ...bindings, creationOf(group.resource)].flatMap((request) => [
    request,
    { ...request, operation: 'UPDATE' },
  ]);
  return objects.together(webhook.resource, group.resource) && requests.some(matchesAll);
}

/** @param broad All the broad webhooks of the server, which one fix narrows together. */
export function* narrowingFixes(webhook: Webhook, broad: readonly Webhook[], model: Model): Iterable<Fix> {
  const caught = model.allPods().filter((group) => broad.some((each) => isCaught(each, group, model)));
  // A flag or a patch may give several webhooks their scope, and is edited once.
  const written = uniqueBy(broad, (each) => `${scopeSpan(each).start} ${scopeSpan(each).file.path}`);
  const predictions = unique(caught.map(({ resource }) => resource)).map((resource) => model.predictionOf(resource));
  const needs = predictions
    .flatMap((prediction) => prediction?.webhookNeeds ?? [])
    .filter(({ server }) => isServedBy(webhook, server, model));
  const jobs = caught.filter((group) => group.runsToCompletion || model.predictionOf(group.resource)?.isJob);
  const relevant = needs.length > 0 ? needs.map(({ request }) => request) : jobs;
  const names = unique(relevant.map(({ namespace }) => namespace)).sort();
  if (names.length > 0 && names.every(isLiteral)) {
    const title = `Use a managed-namespaces list: intercept only ${listed(names.map((name) => `"${name}"`))}`;
    yield { title, edits: written.flatMap((each) => manageNamespaces(each, names)) };
  }
  if (webhook.registration) {
    yield turnOff(webhook.registration);
    return;
  }
  yield* selectJobPods(broad, needs);
  yield {
    title: 'Fail open',
    edits: broad.map(({ field }) => set(field.get('failurePolicy'), 'Ignore')),
    tradeOff: { cost: 'requests pass unchecked while the webhook is down', isLastResort: true },
  };
}

function selectJobPods(broad: readonly Webhook[], needs: readonly WebhookNeed[]): Fix[] {
  const key = needs.find(({ request }) => request.pods)?.server.jobLabel;
  // The selector would also apply to any other resource that the rules name, and those lack the label.
  const isForPodsOnly = broad
    .flatMap(({ rules }) => rules)
    .every(({ resources }) => resources.every((name) => name === 'pods'));
  if (key === undefined || !isForPodsOnly) return [];
  const unlabelled = needs.filter(({ request }) => request.pods && !request.labels.get(key));
  const skipped = unique(unlabelled.map(({ request }) => request.owner)).map(describeResource);
  return [
    {
      title: `Select job pods by ${key}`,
      edits: broad.map(({ objectSelector }) => addExpression(objectSelector, key, 'Exists')),
      tradeOff:
        skipped.length > 0
          ? { cost: `breaks ${listed(skipped)}`, isLastResort: true, causes: 'webhook-misses-job' }
          : undefined,
    },
  ];
}
