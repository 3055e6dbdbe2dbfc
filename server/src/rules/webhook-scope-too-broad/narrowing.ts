/** Which pods a broad webhook catches, and the ways to make it catch fewer. */
import {
  addExpression,
  getScopeSpan,
  manageNamespaces,
  suggestTurningOff,
} from '../../checking/admission/webhook-edits';
import { Labels } from '../../kubernetes/labels';
import { setField, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource } from '../../manifests/resource';
import type { WebhookNeed } from '../../model/admission/needs';
import {
  makeCreationRequest,
  makePodCreationRequest,
  rulesMatch,
  selectorsMatch,
} from '../../model/admission/requests';
import { isServedBy } from '../../model/admission/servers';
import type { Request, Webhook } from '../../model/admission/webhooks';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { unique, uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';

export function isCaught(webhook: Webhook, group: PodGroup, { objects }: Model): boolean {
  const matchesAll = (request: Request): boolean =>
    rulesMatch(webhook, request, objects) === 'yes' && selectorsMatch(webhook, request, objects) !== 'no';
  const creation = makePodCreationRequest(group);
  const bindings = ['pods/binding', 'bindings'].map((plural) => ({ ...creation, plural, labels: Labels.NONE }));
  const requests = [creation, ...bindings, makeCreationRequest(group.resource)].flatMap((request) => [
    request,
    { ...request, operation: 'UPDATE' },
  ]);
  return objects.areTogether(webhook.resource, group.resource) && requests.some(matchesAll);
}

/** @param broad All the broad webhooks of the server, which one fix narrows together. */
export function* suggestNarrowingFixes(webhook: Webhook, broad: readonly Webhook[], model: Model): Iterable<Fix> {
  const caught = model.listAllPods().filter((group) => broad.some((each) => isCaught(each, group, model)));
  // A flag or a patch may give several webhooks their scope, and is edited once.
  const written = uniqueBy(broad, (each) => `${getScopeSpan(each).start} ${getScopeSpan(each).file.path}`);
  const predictions = unique(caught.map(({ resource }) => resource)).map((resource) => model.findPrediction(resource));
  const needs = predictions
    .flatMap((prediction) => prediction?.webhookNeeds ?? [])
    .filter(({ server }) => isServedBy(webhook, server, model));
  const jobs = caught.filter((group) => group.runsToCompletion || model.findPrediction(group.resource)?.isJob);
  const relevant = needs.length > 0 ? needs.map(({ request }) => request) : jobs;
  const names = unique(relevant.map(({ namespace }) => namespace)).sort();
  if (names.length > 0 && names.every(isLiteral)) {
    const title = `Use a managed-namespaces list: intercept only ${formatList(names.map((name) => `"${name}"`))}`;
    yield { title, edits: written.flatMap((each) => manageNamespaces(each, names)) };
  }
  if (webhook.registration) {
    yield suggestTurningOff(webhook.registration);
    return;
  }
  yield* selectJobPods(broad, needs);
  yield {
    title: 'Fail open',
    edits: broad.map(({ field }) => setField(field.get('failurePolicy'), 'Ignore')),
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
          ? { cost: `breaks ${formatList(skipped)}`, isLastResort: true, causes: 'webhook-misses-job' }
          : undefined,
    },
  ];
}
