import { Labels } from '../../kubernetes/labels';
import { readSelector, type Selector } from '../../kubernetes/selector';
import type { Edit, Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { dropUnknown } from '../../manifests/unknown';
import type { PodGroup } from '../endpoints';

/** Something that the API server calls: an admission webhook, a conversion webhook or an aggregated API. */
export interface Webhook {
  /** The webhook's configuration, or the workload that registers it. */
  readonly resource: Resource;
  readonly type: 'mutating' | 'validating' | 'conversion' | 'aggregated';
  readonly name: string;
  /** The text that stands for the webhook. */
  readonly field: Field;
  /** The Service that serves the webhook. Undefined when it is called by URL, or the files do not name one. */
  readonly service: ServiceReference | undefined;
  readonly path: string | undefined;
  /** Requests are rejected while the webhook cannot be called. */
  readonly failsClosed: boolean;
  /** The requests that the webhook intercepts. Empty unless it is an admission webhook. */
  readonly rules: readonly WebhookRule[];
  /** A rule for one served version does not catch the others. */
  readonly matchesExactly: boolean;
  readonly namespaceSelector: Selector;
  readonly objectSelector: Selector;
  /** The expressions of `matchConditions`. */
  readonly conditions: readonly Field[];
  /** Set for a webhook that is in no manifest, because its server registers it. */
  readonly registration?: Registration;
}

export interface ServiceReference {
  readonly namespace: string;
  readonly name: string;
  /** The port of the Service. Undefined when it cannot be read. */
  readonly port: number | undefined;
  /** Holds `name`, `namespace` and `port`, unless a server registers the webhook. */
  readonly field: Field;
}

export interface WebhookRule {
  readonly operations: readonly string[];
  readonly groups: readonly string[];
  readonly versions: readonly string[];
  readonly resources: readonly string[];
  readonly scope: string;
}

/** How to change a webhook through the settings of its server. */
export interface Registration {
  readonly listNamespaces: (operator: 'In' | 'NotIn', names: readonly string[]) => Edit[];
  readonly turnOff: () => Fix;
}

/** A flag that gives a server the namespaces to manage or to ignore. */
export interface NamespaceFlag {
  /** The flag's name, with its dashes. */
  readonly name: string;
  /** The arguments that make up the flag. */
  readonly words: readonly [Field, ...Field[]];
  readonly namespaces: readonly string[];
  /** Set if the flag does not work in the server's version. */
  readonly trouble?: { readonly kind: 'rejected' | 'doubtful' | 'ignored'; readonly explanation: string };
}

export function readAdmissionWebhooks(resource: Resource): Webhook[] {
  const isBeta = resource.version === 'v1beta1';
  const type = resource.kind.startsWith('Mutating') ? 'mutating' : 'validating';
  const read = (field: Field): Webhook => ({
    ...makeWebhookCalledThrough(resource, type, field.get('clientConfig', 'service')),
    name: field.get('name').text() ?? resource.name,
    field,
    failsClosed: (field.get('failurePolicy').text() ?? (isBeta ? 'Ignore' : 'Fail')) === 'Fail',
    rules: field.get('rules').items().map(readRule),
    matchesExactly: (field.get('matchPolicy').text() ?? (isBeta ? 'Exact' : 'Equivalent')) === 'Exact',
    namespaceSelector: readScope(field.get('namespaceSelector')),
    objectSelector: readScope(field.get('objectSelector')),
    conditions: field
      .get('matchConditions')
      .items()
      .map((condition) => condition.get('expression')),
  });
  return resource.root.get('webhooks').items().map(read);
}

/** A webhook with no rules and no selectors, behind the Service that a field refers to. */
export function makeWebhookCalledThrough(resource: Resource, type: Webhook['type'], field: Field): Webhook {
  const [name, namespace, port] = [field.get('name').text(), field.get('namespace').text(), field.get('port')];
  const everything = { requirements: [], field };
  return {
    resource,
    type,
    name: resource.name,
    field,
    service:
      name && namespace ? { name, namespace, port: port.exists ? dropUnknown(port.integer()) : 443, field } : undefined,
    path: field.get('path').text(),
    failsClosed: true,
    rules: [],
    matchesExactly: false,
    namespaceSelector: everything,
    objectSelector: everything,
    conditions: [],
  };
}

export function describeWebhook({ type, name }: Webhook): string {
  if (type === 'aggregated') return `APIService "${name}"`;
  return type === 'conversion' ? `the conversion webhook of "${name}"` : `webhook "${name}"`;
}

/** What happens while the API server cannot call a webhook, as a clause. */
export function describeOutage({ type, failsClosed }: Webhook): string {
  if (type === 'aggregated')
    return 'its API is unavailable, which also stalls discovery and the deletion of namespaces';
  if (type === 'conversion') return 'its objects cannot be read or written in another version';
  return failsClosed
    ? 'every request that the webhook intercepts is rejected'
    : 'requests wait for the webhook to time out, and then pass unchecked';
}

function readRule(field: Field): WebhookRule {
  return {
    operations: field.get('operations').texts(),
    groups: field.get('apiGroups').texts(),
    versions: field.get('apiVersions').texts(),
    resources: field.get('resources').texts(),
    scope: field.get('scope').text() ?? '*',
  };
}

/** Reads a selector of a webhook. One that a template has yet to fill in could ask for anything. */
function readScope(field: Field): Selector {
  const parts = [field, field.get('matchLabels'), field.get('matchExpressions')];
  const key = parts.map((part) => part.text() ?? '').find((text) => !isLiteral(text));
  if (key === undefined) return readSelector(field);
  return { requirements: [{ key, operator: 'Exists', values: [], field }], field };
}

export interface Request {
  readonly operation: string;
  readonly group: string;
  readonly version: string;
  /** The resource as rules name it: `pods`, or `pods/binding` for a subresource. */
  readonly plural: string;
  /** The namespace of the request's object. Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly labels: Labels;
  /** The manifest or pod template, where there is one. */
  readonly object: Field | undefined;
  /** What causes the request. */
  readonly owner: Resource;
  readonly pods?: PodGroup;
}
