import { withoutValue, withSelectorValue } from '../../checking/admission/webhook-edits';
import type { Report, Rule } from '../../checking/rule';
import { getRequirementSpan } from '../../checking/selectors/edits';
import { doubtUnwrittenNamespace } from '../../checking/selectors/unwritten-namespace';
import { sanitiseName } from '../../generate/names';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { describeRequirement, isPositive, matches, type Requirement } from '../../kubernetes/selector';
import { appendItem, removeField, setField, type Fix } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource, getIdentity, getNameSpan } from '../../manifests/resource';
import type { WebhookNeed } from '../../model/admission/needs';
import {
  conditionsHold,
  findUnmetSelectors,
  intercepts,
  makeCreationRequest,
  makePodCreationRequest,
  rulesMatch,
  selectorsMatch,
  type UnmetSelectors,
} from '../../model/admission/requests';
import { isServedBy } from '../../model/admission/servers';
import { describeWebhook, type Request, type Webhook } from '../../model/admission/webhooks';
import type { Model, Subject } from '../../model/model';
import { isDefined, uniqueBy } from '../../util/collections';
import { capitalise, formatList } from '../../util/words';
import { reportUnlabelledRequests } from './unlabelled-requests';

/** A request that the rules of a webhook name, and the requirements of its selectors that it fails. */
interface Miss extends UnmetSelectors {
  readonly webhook: Webhook;
  readonly request: Request;
}

type MissedNeed = Pick<WebhookNeed, 'severity' | 'evidence' | 'consequence' | 'condition'>;

export const webhookMissesJob: Rule = {
  id: 'webhook-misses-job',
  *check(subject, model) {
    const { resource, prediction } = subject;
    for (const webhook of prediction.webhooks ?? []) yield* reportUnlabelledRequests(webhook, model);
    if (!prediction.pods?.length && !prediction.gap?.unfamiliar) return;
    const own = resource.group === '' && resource.kind === 'Pod' ? [] : [makeCreationRequest(resource)];
    for (const request of [...own, ...(prediction.pods ?? []).map(makePodCreationRequest)]) {
      for (const webhook of model.admission.listWebhooksOn(request)) {
        const miss = findMiss(webhook, request, model);
        const need = miss && (findStatedNeed(miss, subject, model) ?? findImpliedNeed(miss, subject, model));
        if (need && !isLeftToTwin(miss, model)) yield buildReport(miss, need, model);
      }
    }
  },
};

function findMiss(webhook: Webhook, request: Request, { objects }: Model): Miss | undefined {
  if (rulesMatch(webhook, request, objects) === 'no' || selectorsMatch(webhook, request, objects) !== 'no') return;
  if (conditionsHold(webhook, request) === 'no') return;
  return { webhook, request, ...findUnmetSelectors(webhook, request, objects) };
}

function findStatedNeed({ webhook, request }: Miss, { prediction }: Subject, model: Model): MissedNeed | undefined {
  return prediction.webhookNeeds?.find(
    (need) => need.request.pods === request.pods && isServedBy(webhook, need.server, model),
  );
}

/**
 * A need for a webhook that no system states. The evidence is a label that opts in, or a rule for this very resource.
 */
function findImpliedNeed(miss: Miss, { resource, prediction }: Subject, model: Model): MissedNeed | undefined {
  const { webhook, request, byNamespace, byObject } = miss;
  // Someone wrote an exclusion for the request, or it never opted in to an optional webhook.
  if (!byNamespace.every(isPositive) || byObject.length > 0) return undefined;
  const { objectSelector, rules } = webhook;
  const optsIn = objectSelector.requirements.some(isPositive) && matches(objectSelector, request.labels) === 'yes';
  const isNamed = request.group.includes('.') && rules.some(({ groups }) => groups.includes(request.group));
  if (!optsIn && !isNamed) return undefined;
  const isJob = prediction.isJob ?? request.pods?.runsToCompletion ?? false;
  return {
    severity: isJob && (optsIn || isDedicatedTo(request.group, webhook, model)) ? 'warning' : 'info',
    evidence: getNameSpan(resource),
    consequence: webhook.type === 'mutating' ? 'it misses what the webhook would add' : 'it goes unchecked',
  };
}

/**
 * Whether a configuration names no custom resources but one group's, as an operator's does and a policy engine's not.
 */
function isDedicatedTo(group: string, { resource }: Webhook, model: Model): boolean {
  const groups = model.admission.listWebhooks(resource).flatMap(({ rules }) => rules.flatMap((rule) => rule.groups));
  return groups.every((other) => other === group || !other.includes('.'));
}

/** Whether a twin webhook takes a request: one job can be split among complementary selectors, or installations. */
function isLeftToTwin({ webhook, request }: Miss, model: Model): boolean {
  const isTwin = ({ type, name, path, service }: Webhook): boolean =>
    type === webhook.type &&
    (name === webhook.name ||
      (path === webhook.path && (path !== undefined || service?.name === webhook.service?.name)));
  return model.admission
    .listWebhooksOn(request)
    .some((other) => isTwin(other) && intercepts(other, request, model.objects) !== 'no');
}

function buildReport(miss: Miss, need: MissedNeed, model: Model): Report {
  const { webhook, request, byNamespace, byObject } = miss;
  const { owner, namespace, pods } = request;
  const what = `${pods && owner.kind !== 'Pod' ? 'the pods of ' : ''}${describeResource(owner)}`;
  const clause = (selector: string, requirements: readonly Requirement[]): string[] =>
    requirements.length > 0 ? [`${selector} asks for ${requirements.map(describeRequirement).join(', ')}`] : [];
  const reasons = [
    ...clause(webhook.registration ? 'its scope' : 'its namespaceSelector', byNamespace),
    ...clause('its objectSelector', byObject),
  ];
  const [first] = [...byNamespace, ...byObject];
  return {
    severity: need.severity,
    message: `${capitalise(describeWebhook(webhook))} skips ${what} in namespace "${namespace}", because ${formatList(reasons)}. As a result, ${need.consequence}.`,
    at: first && !webhook.registration ? getRequirementSpan(first) : webhook.field.span,
    about: byObject.length > 0 ? getIdentity(owner) : namespace,
    related: [{ at: need.evidence, message: `${describeResource(owner)} needs the webhook.` }],
    doubts: byObject.length > 0 ? [] : doubtUnwrittenNamespace([owner], model),
    fixes: () => suggestFixes(miss, need, model),
  };
}

function* suggestFixes(miss: Miss, { condition }: MissedNeed, model: Model): Iterable<Fix> {
  const { webhook, request, byNamespace, byObject } = miss;
  if (!isLiteral(request.namespace) && byNamespace.length > 0) return;
  const forNamespace = byNamespace.map((requirement) => admitNamespace(miss, requirement, model));
  if (condition && byObject.length > 0) {
    const { title, name, expression } = condition;
    const edits = [
      removeField(webhook.objectSelector.field),
      appendItem(webhook.field.get('matchConditions'), { name, expression }),
    ];
    yield combineFixes([...forNamespace, { title, edits }]);
  }
  yield combineFixes([...forNamespace, ...byObject.map((requirement) => admitObject(request, requirement, model))]);
}

function admitObject({ owner, pods }: Request, requirement: Requirement, model: Model): Fix {
  const {
    key,
    values: [value = sanitiseName(owner.name, 63)],
  } = requirement;
  const maps = pods ? model.listPods(owner).map(({ labelsAt }) => labelsAt) : [owner.root.get('metadata', 'labels')];
  const labels = uniqueBy(maps.filter(isDefined), ({ path }) => path).map((map) => map.get(key));
  return isPositive(requirement)
    ? { title: `Add the label ${key}=${value}`, edits: labels.map((label) => setField(label, value)) }
    : { title: `Remove the label ${key}`, edits: labels.filter(({ exists }) => exists).map(removeField) };
}

function admitNamespace({ webhook, request }: Miss, requirement: Requirement, model: Model): Fix {
  const { namespace, owner } = request;
  const { key, operator, values } = requirement;
  if (key === NAMESPACE_NAME_LABEL) {
    return operator === 'In'
      ? {
          title: `Add "${namespace}" to the managed namespaces`,
          edits: withSelectorValue(webhook, requirement, namespace),
        }
      : { title: `Stop ignoring namespace "${namespace}"`, edits: withoutValue(webhook, requirement, namespace) };
  }
  const label = model.objects.resolve(owner, 'Namespace', '', namespace)?.root.get('metadata', 'labels', key);
  const value = values[0] ?? 'true';
  return {
    title: isPositive(requirement)
      ? `Label the Namespace "${namespace}" with ${key}=${value}`
      : `Remove the label ${key} from the Namespace "${namespace}"`,
    edits: label ? [isPositive(requirement) ? setField(label, value) : removeField(label)] : [],
  };
}

function combineFixes(fixes: readonly Fix[]): Fix {
  const titles = fixes.map(({ title }, at) => (at === 0 ? title : title.charAt(0).toLowerCase() + title.slice(1)));
  return { title: titles.join(', and '), edits: fixes.flatMap(({ edits }) => edits) };
}
