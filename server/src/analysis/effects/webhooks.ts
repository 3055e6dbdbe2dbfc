/** Compares what each webhook intercepts before and after an edit. */
import type { Requirement, Selector } from '../../kubernetes/selector';
import type { Truth } from '../../kubernetes/truth';
import { describeResource, getIdentity, type Resource } from '../../manifests/resource';
import { listInterceptionsBy, type Interception } from '../../model/admission/interceptions';
import { isServedBy } from '../../model/admission/servers';
import { describeWebhook, type Webhook } from '../../model/admission/webhooks';
import type { PodGroup } from '../../model/endpoints';
import { serializeMeaning } from '../../model/meaning';
import type { Model } from '../../model/model';
import type { Cost, Observation } from './cost';
import type { Change, Revision } from './revision';

const RANK: Readonly<Record<Truth, number>> = { no: 0, unknown: 1, yes: 2 };

export function observeWebhooks({ environment, webhooks, relabelled }: Revision): Observation {
  const { model } = environment;
  const changed = new Set(webhooks.map(({ after }) => after));
  const others =
    relabelled.length > 0 ? environment.listSubjects().flatMap((each) => each.prediction.webhooks ?? []) : [];
  const observations = [
    ...webhooks.map((change) => observeWebhook(change, model, () => model.listAllPods())),
    ...others
      .filter((webhook) => !changed.has(webhook))
      .map((webhook) =>
        observeWebhook({ before: webhook, after: webhook }, model, (side) =>
          relabelled.map((versions) => versions[side]),
        ),
      ),
  ];
  return () => observations.flatMap((compare) => compare());
}

function observeWebhook(
  { before, after }: Change<Webhook>,
  model: Model,
  groupsOn: (side: 'before' | 'after') => readonly PodGroup[],
): Observation {
  const now = after ? listInterceptionsBy(after, model, groupsOn('after')) : [];
  const bystanders = now.filter(({ workload }) => after && !needsWebhook(workload, after, model));
  return () => {
    const earlier = before ? listInterceptionsBy(before, model, groupsOn('before')) : [];
    const named = before ?? after;
    if (!named) return [];
    const name = describeWebhook(named);
    const texts = {
      skips: [
        ...listMoreSurelyIntercepted(earlier, now).map(
          (workload) => `lets ${describeResource(workload)} bypass ${name}`,
        ),
        ...(before && mayCheckLess(before, after) ? [`narrows what ${name} checks`] : []),
      ],
      intercepts: listMoreSurelyIntercepted(bystanders, earlier).map(
        (workload) => `puts ${describeResource(workload)} behind ${name}`,
      ),
    };
    return (['skips', 'intercepts'] as const).flatMap((kind) => texts[kind].map((text): Cost => ({ kind, text })));
  };
}

function listMoreSurelyIntercepted(ours: readonly Interception[], theirs: readonly Interception[]): Resource[] {
  const verdicts = new Map(theirs.map(({ workload, verdict }) => [getIdentity(workload), verdict]));
  return ours
    .filter(({ workload, verdict }) => RANK[verdict] > RANK[verdicts.get(getIdentity(workload)) ?? 'no'])
    .map(({ workload }) => workload);
}

function needsWebhook(workload: Resource, webhook: Webhook, model: Model): boolean {
  return (
    model.findPrediction(workload)?.webhookNeeds?.some(({ server }) => isServedBy(webhook, server, model)) ?? false
  );
}

/**
 * Whether a webhook may intercept less. Its rules and selectors are compared, as most of its objects are in no file.
 */
function mayCheckLess(before: Webhook, after: Webhook | undefined): boolean {
  if (!after || (before.failsClosed && !after.failsClosed)) return true;
  const lacks = (ours: readonly unknown[], theirs: readonly unknown[]): boolean =>
    ours.some((each) => !theirs.map(serializeMeaning).includes(serializeMeaning(each)));
  return (
    lacks(before.rules, after.rules) ||
    lacks(after.conditions, before.conditions) ||
    !implies(before.namespaceSelector, after.namespaceSelector) ||
    !implies(before.objectSelector, after.objectSelector)
  );
}

function implies(given: Selector, wanted: Selector): boolean {
  return wanted.requirements.every((requirement) => given.requirements.some((each) => isWithin(each, requirement)));
}

function isWithin(narrow: Requirement, wide: Requirement): boolean {
  if (narrow.key !== wide.key || narrow.operator !== wide.operator) return false;
  const [fewer, more] = narrow.operator === 'NotIn' ? [wide, narrow] : [narrow, wide];
  return fewer.values.every((value) => more.values.includes(value));
}
