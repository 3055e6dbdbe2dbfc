import type { Field } from '../../manifests/field';
import { MAX_PORT } from '../ports';
import { celCondition } from './cel';
import { dnsLabel, dnsSubdomain, qualifiedName, unlessEmpty } from './formats';
import { selector } from './labels';
import { objectWith } from './metadata';
import { rejectField, type Check, type Problem } from './problem';
import {
  changeTo,
  describeKind,
  distinct,
  integer,
  isTemplated,
  listOf,
  oneOf,
  struct,
  text,
  withHelp,
  withSchema,
} from './shapes';
import { webhookRule } from './webhook-rules';

const MOST_CONDITIONS = 64;
const REVIEW_VERSIONS = ['v1', 'v1beta1'];

const service = struct(
  {
    name: withHelp('The name of the Service.', text()),
    namespace: withHelp('The namespace of the Service.', text()),
    path: withHelp(
      'The path of the URL that is called.',
      text(servicePath, (field, path) => (servicePath(`/${path}`) ? undefined : changeTo(field, `/${path}`))),
    ),
    port: withHelp('A port of the Service. 443 unless it says otherwise.', integer(1, MAX_PORT)),
  },
  { required: ['name', 'namespace'] },
);

const matchCondition = struct(
  {
    name: withHelp('A name for this condition.', text(unlessEmpty(qualifiedName))),
    expression: withHelp('A CEL expression that must be true of the request.', text(unlessEmpty(celCondition))),
  },
  { required: ['name', 'expression'] },
);

const WEBHOOK_FIELDS = {
  name: withHelp('A name of at least three parts, such as pods.example.com.', text(unlessEmpty(webhookName))),
  clientConfig: withHelp(
    'How the API server reaches the server.',
    struct(
      {
        url: withHelp('An https address, for a server that has no Service.', text(webhookUrl)),
        service: withHelp('The Service in front of the server.', service),
        caBundle: withHelp("The authority that signed the server's certificate, in base64.", text(base64)),
      },
      { whole: checkOneTarget, rivals: [['url', 'service']] },
    ),
  ),
  rules: withHelp('The requests that it intercepts.', listOf(webhookRule)),
  failurePolicy: withHelp(
    'What happens to a request when the server cannot be reached. Fail by default.',
    oneOf('Fail', 'Ignore'),
  ),
  matchPolicy: withHelp(
    'Whether it also intercepts other versions of the same resource.',
    oneOf('Exact', 'Equivalent'),
  ),
  namespaceSelector: withHelp('Limits it to namespaces with these labels.', selector),
  objectSelector: withHelp('Limits it to objects with these labels.', selector),
  sideEffects: withHelp('Whether the server changes anything but the object.', oneOf('None', 'NoneOnDryRun')),
  timeoutSeconds: withHelp('How long the API server waits, from 1 to 30. 10 by default.', integer(1, 30)),
  admissionReviewVersions: withHelp(
    'The versions of AdmissionReview that the server reads.',
    listOf(withSchema({ enum: REVIEW_VERSIONS }, text(reviewVersion)), checkReviewVersions),
  ),
  matchConditions: withHelp(
    'Further tests of a request, which must all hold.',
    listOf(matchCondition, checkConditions),
  ),
};

export const validatingWebhooks = configuration(WEBHOOK_FIELDS);
export const mutatingWebhooks = configuration({
  ...WEBHOOK_FIELDS,
  reinvocationPolicy: withHelp(
    'Whether it is called again after a later webhook changes the object.',
    oneOf('Never', 'IfNeeded'),
  ),
});

const API_VERSION = 'admissionregistration.k8s.io/v1';

export const WEBHOOK_SCHEMAS = [
  describeKind(
    API_VERSION,
    'ValidatingWebhookConfiguration',
    'Has a server accept or refuse objects.',
    validatingWebhooks,
  ),
  describeKind(
    API_VERSION,
    'MutatingWebhookConfiguration',
    'Has a server change objects before they are stored.',
    mutatingWebhooks,
  ),
];

function configuration(fields: Readonly<Record<string, Check>>): Check {
  const webhook = struct(fields, { required: ['name', 'clientConfig', 'sideEffects', 'admissionReviewVersions'] });
  return objectWith(
    {
      webhooks: withHelp(
        'The webhooks, each with its server and the requests that it intercepts.',
        listOf(webhook, distinct('name')),
      ),
    },
    'cluster',
  );
}

function webhookName(name: string): string | undefined {
  const isQualified = name.split('.').length >= 3;
  return dnsSubdomain(name) ?? (isQualified ? undefined : 'must have at least three parts, as in pods.example.com');
}

function webhookUrl(url: string): string | undefined {
  const [, authority, query, fragment] = /^https:\/\/([^/?#]*)[^?#]*(?:\?([^#]*))?(?:#(.*))?$/is.exec(url) ?? [];
  if (authority === undefined) return 'must start with https://';
  if (authority === '') return 'must name a host';
  if (authority.includes('@')) return 'must not hold a user name';
  if (!/^(\[[^\]]*\]|[^\s:[\\^`{|}]*)(:\d*)?$/.test(authority)) return 'has an invalid host or port';
  if (/\p{Cc}|%(?![\da-f]{2})/iu.test(url)) return 'is not a valid URL';
  if (query) return 'must not have a query';
  return fragment ? 'must not have a fragment' : undefined;
}

function servicePath(path: string): string | undefined {
  if (path === '' || path === '/') return undefined;
  if (!path.startsWith('/')) return 'must start with "/"';
  const segments = path.slice(1).replace(/\/$/, '').split('/');
  const fault = segments.map(dnsSubdomain).find(Boolean);
  return fault && `has a segment that ${fault}`;
}

function base64(value: string): string | undefined {
  const digits = value.replace(/[\r\n]/g, '');
  return digits.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(digits) ? undefined : 'is not base64';
}

function reviewVersion(version: string): string | undefined {
  return dnsLabel(version) ?? (/^\d/.test(version) ? 'must start with a letter' : undefined);
}

function checkOneTarget(config: Field, problems: Problem[]): void {
  const targets = [config.get('url'), config.get('service')].filter(({ exists }) => exists);
  if (targets.length !== 1 && !targets.some(isTemplated)) {
    problems.push(rejectField(config, 'it needs exactly one of "url" and "service"'));
  }
}

function checkReviewVersions(list: Field, problems: Problem[]): void {
  distinct()(list, problems);
  const versions = list.items();
  const isUsable = (version: Field): boolean =>
    isTemplated(version) || REVIEW_VERSIONS.includes(version.string() ?? '');
  if (versions.length > 0 && !versions.some(isUsable))
    problems.push(rejectField(list, 'it must include v1 or v1beta1'));
}

function checkConditions(list: Field, problems: Problem[]): void {
  distinct('name')(list, problems);
  if (list.items().length > MOST_CONDITIONS) {
    problems.push(rejectField(list, `it can have at most ${MOST_CONDITIONS} entries`));
  }
}
