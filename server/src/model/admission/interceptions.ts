/** Which workloads of an environment a webhook intercepts. */
import { describeRequirement } from '../../kubernetes/selector';
import { some, type Truth } from '../../kubernetes/truth';
import type { Resource } from '../../manifests/resource';
import { groupBy } from '../../util/collections';
import type { PodGroup } from '../endpoints';
import type { Model } from '../model';
import {
  conditionsHold,
  findUnmetSelectors,
  intercepts,
  makeCreationRequest,
  makePodCreationRequest,
  rulesMatch,
} from './requests';
import type { Request, Webhook } from './webhooks';

export interface Interception {
  readonly workload: Resource;
  readonly verdict: Truth;
  /** For a skipped workload, the requirements of the selectors or the match conditions that it fails. */
  readonly unmet: readonly string[];
}

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE'];

/** The workloads whose objects or pods a webhook's rules name. By default this reads all pods, so no rule calls it. */
export function listInterceptionsBy(
  webhook: Webhook,
  model: Model,
  pods: readonly PodGroup[] = model.listAllPods(),
): Interception[] {
  const { objects } = model;
  const named = webhook.rules.flatMap((rule) => rule.operations);
  const operations = OPERATIONS.filter((operation) => named.includes('*') || named.includes(operation));
  return [...groupBy(pods, ({ resource }) => resource)].flatMap(([workload, groups]) => {
    const own = groups.some(({ template }) => template === workload.root) ? [] : [makeCreationRequest(workload)];
    const requests = [...own, ...groups.map(makePodCreationRequest)]
      .flatMap((request) => operations.map((operation) => ({ ...request, operation })))
      .filter((request) => rulesMatch(webhook, request, objects) !== 'no');
    const [first] = requests;
    if (!first || !objects.areTogether(webhook.resource, workload)) return [];
    const verdict = some(requests, (request) => intercepts(webhook, request, objects));
    return [{ workload, verdict, unmet: verdict === 'no' ? describeUnmetRequirements(webhook, first, model) : [] }];
  });
}

function describeUnmetRequirements(webhook: Webhook, request: Request, { objects }: Model): string[] {
  const { byNamespace, byObject } = findUnmetSelectors(webhook, request, objects);
  const conditions = conditionsHold(webhook, request) === 'no' ? ['matchConditions'] : [];
  return [...[...byNamespace, ...byObject].map(describeRequirement), ...conditions];
}
