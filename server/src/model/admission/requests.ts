/** The requests that create a workload and its pods, and whether the API server sends them to a webhook. */
import { Labels, readLabels } from '../../kubernetes/labels';
import { matches, satisfies, type Requirement, type Selector } from '../../kubernetes/selector';
import { and, isSameText, some, toTruth, type Truth } from '../../kubernetes/truth';
import type { Resource } from '../../manifests/resource';
import type { PodGroup } from '../endpoints';
import type { Objects } from '../objects';
import { evaluateConditions } from './conditions';
import type { Request, Webhook, WebhookRule } from './webhooks';

export interface UnmetSelectors {
  readonly byNamespace: readonly Requirement[];
  readonly byObject: readonly Requirement[];
}

export function makeCreationRequest(owner: Resource): Request {
  const { group, version, kind, namespace, root } = owner;
  const labels = Labels.NONE.with(readLabels(root.get('metadata', 'labels')));
  return { operation: 'CREATE', group, version, plural: toPlural(kind), namespace, labels, object: root, owner };
}

export function makePodCreationRequest(pods: PodGroup): Request {
  const { namespace, labels, template: object, resource: owner } = pods;
  return { operation: 'CREATE', group: '', version: 'v1', plural: 'pods', namespace, labels, object, owner, pods };
}

export function intercepts(webhook: Webhook, request: Request, objects: Objects): Truth {
  const byRules = rulesMatch(webhook, request, objects);
  if (byRules === 'no') return 'no';
  return and(and(byRules, selectorsMatch(webhook, request, objects)), conditionsHold(webhook, request));
}

export function rulesMatch(webhook: Webhook, request: Request, objects: Objects): Truth {
  return some(webhook.rules, (rule) => {
    if (!namesResource(rule, request)) return 'no';
    if (allows(rule.versions, request.version)) return 'yes';
    return webhook.matchesExactly ? 'no' : namesServedVersion(rule, request, objects);
  });
}

/**
 * Whether a request meets both selectors of a webhook. A namespace selector lets every cluster-scoped object through.
 */
export function selectorsMatch(webhook: Webhook, { namespace, labels, owner }: Request, objects: Objects): Truth {
  const byObject = matches(webhook.objectSelector, labels);
  if (byObject === 'no' || namespace === '' || webhook.namespaceSelector.requirements.length === 0) return byObject;
  return and(byObject, matches(webhook.namespaceSelector, objects.getNamespaceLabels(namespace, owner)));
}

/** The requirements of each selector that a request is sure to fail. */
export function findUnmetSelectors(
  webhook: Webhook,
  { namespace, labels, owner }: Request,
  objects: Objects,
): UnmetSelectors {
  const failing = ({ requirements }: Selector, actual: Labels): Requirement[] =>
    requirements.filter((requirement) => satisfies(requirement, actual) === 'no');
  return {
    byNamespace:
      namespace === '' ? [] : failing(webhook.namespaceSelector, objects.getNamespaceLabels(namespace, owner)),
    byObject: failing(webhook.objectSelector, labels),
  };
}

export function conditionsHold(webhook: Webhook, request: Request): Truth {
  const isNamedAsItIs = (rule: WebhookRule): boolean =>
    namesResource(rule, request) && allows(rule.versions, request.version);
  return webhook.conditions.length === 0
    ? 'yes'
    : evaluateConditions(webhook, request, !webhook.rules.some(isNamedAsItIs));
}

/** Whether a rule names the request, in whatever version. */
function namesResource(rule: WebhookRule, request: Request): boolean {
  return (
    allows(rule.operations, request.operation) &&
    allows(rule.groups, request.group) &&
    ['*', request.namespace === '' ? 'Cluster' : 'Namespaced'].includes(rule.scope) &&
    rule.resources.some((pattern) => coversResource(pattern, request.plural))
  );
}

function allows(list: readonly string[], value: string): boolean {
  return list.includes('*') || list.includes(value);
}

/**
 * Whether an entry of `resources` covers a resource. `*` leaves out subresources, while `pods/*` covers plain `pods`.
 */
function coversResource(pattern: string, plural: string): boolean {
  const [[name = '', subresource = ''], [wanted = '', wantedSubresource = '']] = [
    pattern.split('/'),
    plural.split('/'),
  ];
  return allows([name], wanted) && allows([subresource], wantedSubresource);
}

/** Whether a rule names a served version. The API server converts a request only to another version that is served. */
function namesServedVersion({ versions }: WebhookRule, { group, plural, owner }: Request, objects: Objects): Truth {
  if (group === '') return some(versions, (version) => isSameText(version, 'v1'));
  const definition = objects.resolve(owner, 'CustomResourceDefinition.apiextensions.k8s.io', '', `${plural}.${group}`);
  const defined = definition?.root.get('spec', 'versions');
  if (!defined?.exists) return 'unknown';
  return some(versions, (version) => toTruth(defined.named(version)?.get('served').boolean() ?? false));
}

/** The plural of a kind, as Kubernetes' own clients guess it. */
function toPlural(kind: string): string {
  const name = kind.toLowerCase();
  if (/[^aeiou]y$/.test(name)) return `${name.slice(0, -1)}ies`;
  return name.endsWith('s') ? `${name}es` : `${name}s`;
}
