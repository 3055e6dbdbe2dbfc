import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { listInterceptionsBy } from '../../model/admission/interceptions';
import type { Subject } from '../../model/model';
import { describePolicy, type Policy } from '../../policy/policy';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { pluralise } from '../../util/words';
import { listGovernedGroups } from '../selectors/policy-rules';
import { listPolicies } from '../selectors/written';
import type { FileView } from '../view';
import type { Lens, LensRow } from './lens';

/** The lens on a job: "2 policies", or "unprotected: generate". */
export function listJobLenses({ resource, prediction: { isJob, pods = [] } }: Subject, view: FileView): Lens[] {
  if (!isJob) return [];
  const { model, environment } = view;
  const at = resource.root.span;
  const covered = pods.map((group) => ({ group, policies: model.listPoliciesOn(group) }));
  // One object may be lowered to several policies, and an operator derives several of other names.
  const byResource = groupBy(
    covered.flatMap(({ policies }) => policies),
    (policy) => policy.resource,
  );
  const all = [...byResource.values()].flatMap((policies) => uniqueBy(policies, ({ name }) => name));
  const bare = covered.filter(({ group, policies }) => policies.length === 0 && !group.identity.incidental);
  const title = pluralise(all.length, 'policy', 'policies');
  const which = all.length > 0 ? `${pluralise(bare.length, 'pod group')} ` : '';
  return [
    ...(all.length > 0 ? [{ at, title, shows: all.map(toPolicyRow) }] : []),
    ...(bare.length > 0 ? [{ at, title: `${which}unprotected`, generates: { environment, resource } }] : []),
  ];
}

function toPolicyRow(policy: Policy): LensRow {
  return { name: describePolicy(policy), at: getNameSpan(policy.resource) };
}

/** The lens on a policy: "selects 3 pod groups". */
export function listPolicyLenses(subject: Subject, { model }: FileView): Lens[] {
  const { resource } = subject;
  if (resource.incomplete) return [];
  // An object may hold several policies, and gets one lens for all.
  const policies = listPolicies(subject).filter((policy) => policy.createdBy === undefined);
  if (policies.length === 0) return [];
  const matched = policies.flatMap((policy) =>
    // Of a kind that is not evaluated, the selector is only known to be no narrower than the real one.
    listGovernedGroups(policy, model).map(({ target, isSure }) => ({ target, isSure: isSure && !policy.doubt })),
  );
  const groups = unique(matched.map(({ target }) => target));
  const sure = new Set(matched.filter(({ isSure }) => isSure).map(({ target }) => target));
  const shows = groups.map((group) => ({
    name: sure.has(group) ? group.id : `${group.id} (perhaps)`,
    at: group.role === undefined ? getNameSpan(group.resource) : group.template.keySpan,
  }));
  return [{ at: resource.root.span, title: describeSelectedCount(sure.size, groups.length - sure.size), shows }];
}

function describeSelectedCount(sure: number, unsure: number): string {
  if (sure === 0) return unsure === 0 ? 'selects no known pods' : `may select ${pluralise(unsure, 'pod group')}`;
  return `selects ${pluralise(sure, 'pod group')}${unsure > 0 ? `, and perhaps ${unsure} more` : ''}`;
}

/** The lenses on a webhook: "intercepts 3 workloads", then "skips 1 workload". */
export function listWebhookLenses({ prediction }: Subject, { model }: FileView): Lens[] {
  const webhooks = prediction.webhooks?.filter(({ rules }) => rules.length > 0) ?? [];
  return webhooks.flatMap((webhook) => {
    const found = listInterceptionsBy(webhook, model);
    // The webhooks that a server registers share one place, so each is named and only the relevant ones are shown.
    if (webhook.registration && found.length === 0) return [];
    const prefix = webhook.registration ? `${webhook.name} ` : '';
    return (['yes', 'unknown', 'no'] as const).flatMap((verdict) => {
      const shows = found.filter((each) => each.verdict === verdict).map(({ workload }) => toWorkloadRow(workload));
      if (shows.length === 0 && verdict !== 'yes') return [];
      const verb = { yes: `${prefix}intercepts`, unknown: 'may intercept', no: 'skips' }[verdict];
      const count = shows.length > 0 ? pluralise(shows.length, 'workload') : 'no known workload';
      return [{ at: webhook.field.span, title: `${verb} ${count}`, shows }];
    });
  });
}

function toWorkloadRow(workload: Resource): LensRow {
  return { name: `${describeResource(workload)} in ${workload.namespace}`, at: getNameSpan(workload) };
}
